"""Manifests as aapt2 compiles them for an APK or a bundle, and as an AAR keeps them."""

import random
import struct
import zipfile

import pytest
from support.tool import check, run, write
from support.toolchain import FRAMEWORK, library, make_zip, manifest

GAME = "lib/arm64-v8a/libgame.so"
SOURCE = """<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="com.example.game">
  <uses-sdk android:minSdkVersion="{min_sdk}" android:targetSdkVersion="33"/>
  <application {application}>
    <activity android:name=".Main" android:enabled="false"/>{children}
  </application>
</manifest>"""
RESOURCES = {
    "values/all.xml": """<resources><bool name="no">false</bool><bool name="yes">true</bool>
        <bool name="alias">@bool/yes</bool><bool name="varies">true</bool>
        <integer name="level">27</integer></resources>""",
    "values-v31/all.xml": '<resources><bool name="varies">false</bool></resources>',
}
UNSTATED = {
    "package": "com.example.game",
    "min_sdk": 26,
    "target_sdk": 33,
    "debuggable": False,
    "profileable": False,
    "extract_native_libs": True,
}


def source(application="", children="", min_sdk=26):
    return SOURCE.format(application=application, children=children, min_sdk=min_sdk)


def linked(directory, text, *flags):
    for name, content in RESOURCES.items():
        write(directory / "res" / name, content)
    resources, result = directory / "res.zip", directory / "linked.zip"
    run("aapt2", "compile", "--dir", directory / "res", "-o", resources)
    text = write(directory / "AndroidManifest.xml", text)
    run("aapt2", "link", *flags, "-I", FRAMEWORK, "--manifest", text, resources, "-o", result)
    with zipfile.ZipFile(result) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def members_of(kind, directory, text):
    if kind == "aar":
        return {"AndroidManifest.xml": text.encode(), "jni/arm64-v8a/libgame.so": library("arm64")}
    if kind == "apk":
        return {**linked(directory, text), GAME: library("arm64")}
    parts = linked(directory, text, "--proto-format")
    return {
        "base/manifest/AndroidManifest.xml": parts["AndroidManifest.xml"],
        "base/resources.pb": parts["resources.pb"],
        f"base/{GAME}": library("arm64"),
    }


def package_of(directory, members):
    (package,) = check(make_zip(directory / "unnamed", members))["packages"]
    return package


@pytest.mark.parametrize("kind", ["apk", "aab", "aar"])
@pytest.mark.parametrize(
    "parts, expected",
    [
        ({}, {}),
        (
            {"application": 'android:debuggable="true" android:extractNativeLibs="false"'},
            {"debuggable": True, "extract_native_libs": False},
        ),
        ({"children": '<profileable android:shell="true"/>'}, {"profileable": True}),
    ],
)
def test_each_form(kind, parts, expected, tmp_path):
    package = package_of(tmp_path, members_of(kind, tmp_path, source(**parts)))
    assert package["kind"].lower() == kind
    assert package["manifest"] == {**UNSTATED, **expected}


def test_profileable_can_be_disabled(tmp_path):
    text = source(children='<profileable android:shell="true" android:enabled="false"/>')
    assert package_of(tmp_path, members_of("apk", tmp_path, text))["manifest"] == UNSTATED


@pytest.mark.parametrize("kind", ["apk", "aab"])
def test_references_resolve_where_all_configurations_agree(kind, tmp_path):
    text = source(
        'android:debuggable="@bool/alias" android:extractNativeLibs="@bool/no"',
        '<profileable android:shell="@bool/varies"/>',
        "@integer/level",
    )
    expected = {"debuggable": True, "extract_native_libs": False, "profileable": None}
    found = package_of(tmp_path, members_of(kind, tmp_path, text))["manifest"]
    assert found == {**UNSTATED, **expected, "min_sdk": 27}


def test_placeholder_is_unresolved(tmp_path):
    members = members_of("aar", tmp_path, source('android:debuggable="${debug}"'))
    assert package_of(tmp_path, members)["manifest"]["debuggable"] is None


def with_utf8_pool(document, rename):
    """aapt2 always gives a manifest a UTF-16 pool; tools that repackage an APK do not."""
    size, count, _, _, start = struct.unpack_from("<5I", document, 12)
    offsets, data = b"", b""
    for offset in struct.unpack_from(f"<{count}I", document, 36):
        at = 8 + start + offset
        (length,) = struct.unpack_from("<H", document, at)
        text = rename(document[at + 2 : at + 2 + 2 * length].decode("utf-16-le")).encode()
        offsets += struct.pack("<I", len(data))
        data += bytes([len(text), len(text)]) + text + b"\0"
    body = offsets + data + bytes(-len(data) % 4)
    pool = struct.pack("<HH6I", 1, 28, 28 + len(body), count, 0, 0x100, 28 + len(offsets), 0) + body
    rest = document[8 + size :]
    return struct.pack("<HHI", 3, 8, 8 + len(pool) + len(rest)) + pool + rest


def test_obfuscated_attributes_go_by_resource_id(tmp_path):
    members = members_of("apk", tmp_path, source('android:debuggable="true"'))
    names = {"debuggable": "", "minSdkVersion": "targetSdkVersion", "targetSdkVersion": "x"}
    members["AndroidManifest.xml"] = with_utf8_pool(
        members["AndroidManifest.xml"], lambda name: names.get(name, name)
    )
    assert package_of(tmp_path, members)["manifest"] == {**UNSTATED, "debuggable": True}


def test_damaged_manifest_hides_no_library(tmp_path):
    members = {"AndroidManifest.xml": manifest()[:200], GAME: library("arm64")}
    report = check(make_zip(tmp_path / "app.apk", members))
    assert report.status == 2 and len(report["libraries"]) == 1
    assert "app.apk!/AndroidManifest.xml: truncated manifest" in report.err


@pytest.mark.parametrize("kind", ["apk", "aab"])
def test_damaged_manifests_and_resources_never_crash(kind, tmp_path):
    members = members_of(kind, tmp_path, source('android:debuggable="@bool/alias"'))
    generator = random.Random(2)
    for number in range(150):
        name = generator.choice([name for name in members if not name.endswith(".so")])
        data = bytearray(members[name])
        for _ in range(4):
            data[generator.randrange(len(data))] = generator.choice([0, 255, number])
        make_zip(tmp_path / "damaged" / f"{number}.{kind}", {**members, name: bytes(data)})
    assert len(check(tmp_path / "damaged")["packages"]) == 150
