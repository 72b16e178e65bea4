"""Settings, and `init`, which writes the first."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from support.samples import (
    CODEC,
    android_mk,
    app,
    clobbering,
    combined,
    copy,
    frameless,
    good,
    hopeless,
)
from support.tool import check, stackready, write
from support.toolchain import NO_TABLES, OMIT_FRAMES


def settings(text):
    return write(".stackready.yaml", text)


@pytest.mark.parametrize("folder", [".", "jni"])
def test_ignored_paths_do_not_depend_on_the_working_directory(folder):
    app("out/app.apk", "arm64-v8a", frameless())
    android_mk("jni/Android.mk", "codec")
    settings(
        "inputs: [.]\nmethods: fp\nabis: arm64-v8a\nignore:\n"
        "- {library: ^out/, reason: r}\n- {source: ^jni/Android, reason: r}"
    )
    report = check(cwd=folder)
    assert report.status == 0 and not any("unused" in line for line in report["notices"])
    assert check("..", "--no-settings", "--for", "fp", cwd="jni").status == 1


def test_ignoring_a_library_does_not_ignore_an_app_of_that_name():
    settings("ignore: [{library: game, reason: r}]")
    report = check(app("game.apk", "arm64-v8a", frameless(), application=""))
    assert report.rules == {"app-not-profileable"}


def test_settings_are_found_upward_and_flags_override_them():
    app("out/app.apk", "arm64-v8a", frameless())
    copy(frameless(), "out/obj/libgame.so")
    settings("inputs: out/app.apk\nsymbols: [out/obj]\nmethods: [fp]")
    os.makedirs("src/deep")
    report = check(cwd="src/deep")
    assert (report.status, report.library["symbols"]["relation"]) == (1, "match")
    assert check("--for", "dwarf", cwd="src/deep").status == 0
    assert check("--fail-on", "never").status == 0
    assert check("out/app.apk", "--no-settings").library["symbols"] is None


@pytest.mark.parametrize(
    "text, status",
    [
        ("", 1),
        ("fail_on: never", 0),
        ("severities: {frame-pointer-missing: warning}", 0),
        ("severities: {frame-pointer-missing: off}", 0),
        ("thresholds: {frame-pointer-missing: 50}", 0),
        ("thresholds: {frame-pointer-missing: 20}", 1),
        ("ignore: [{rule: frame-pointer-missing, reason: r}]", 0),
        ("ignore: [{library: '^libgame', reason: r}]", 0),
        ("ignore: [{library: '^libgame', abi: x86, reason: r}]", 1),
        ("ignore: [{library: 'lib/arm64-v8a/', reason: r}]", 0),
        ("ignore: [{library: 'app', reason: r}]", 1),
        ("ignore: [{source: 'codec\\.c$', reason: r}]", 0),
        ("ignore: [{source: 'codec\\.c$', rule: unwind-tables-missing, reason: r}]", 1),
        ("ignore: [{function: 'decode|coefficient', reason: r}]", 0),
        ("ignore: [{function: '^decode_block$', reason: r}]", 1),
    ],
)
def test_settings_change_the_gate_but_never_the_verdict(text, status):
    built = combined("arm64", (CODEC, *OMIT_FRAMES))
    settings(text)
    report = check(app("app.apk", "arm64-v8a", built), "--symbols", built, "--for", "fp")
    assert report.status == status
    assert report.library["verdicts"]["fp"] == "not_ready"


@pytest.mark.parametrize(
    "text, lesser",
    [
        ("", "note"),
        ("severities: {frame-pointer-missing: warning}", "note"),
        ("severities: {frame-pointer-missing: note}", "warning"),
        ("severities: {frame-pointer-missing: off}", "warning"),
        ("thresholds: {frame-pointer-missing: 50}", "warning"),
        ("ignore: [{rule: frame-pointer-missing, reason: r}]", "warning"),
        ("ignore: [{function: 'decode|coefficient', reason: r}]", "warning"),
        ("severities: {frame-pointer-missing: off, frame-register-clobbered: note}", "note"),
    ],
)
def test_a_finding_that_is_set_aside_mutes_no_lesser_one(text, lesser):
    settings(text)
    report = check(combined("arm64", (CODEC, *OMIT_FRAMES), clobbering()), "--for", "fp")
    assert report.finding("frame-register-clobbered")["severity"] == lesser


def test_ignoring_a_module_does_not_ignore_one_that_shares_its_finding():
    gate = [android_mk("jni/Android.mk", "audio", "game", for_all=True), "--for", "fp"]
    gate += ["--abi", "arm64-v8a"]
    for ignored, failing in [("audio", ["game"]), ("game", ["audio"]), ("audio|game", [])]:
        settings(f"ignore: [{{library: '{ignored}', reason: r}}]")
        result = stackready("check", *gate, "--format", "junit")
        cases = ElementTree.fromstring(result.out).findall("*/testcase[failure]")
        assert [case.get("name").split()[-1] for case in cases] == failing
        assert result.status == bool(failing)


def test_a_severity_can_be_raised():
    settings("severities: {build-id-missing: error}")
    assert check(good(ldflags=["-Wl,--build-id=none"])).status == 1


def test_an_unused_ignore_is_reported():
    settings("ignore:\n- {library: game, reason: used}\n- {library: gone, reason: was a prebuilt}")
    out = stackready("check", frameless()).out
    assert ".stackready.yaml:3: unused ignore (was a prebuilt)" in out
    assert out.count("unused") == 1


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("method: [fp]", ":1: unknown key 'method'; did you mean 'methods'?"),
        ("\nmethods: [dwraf]", ":2: unknown value 'dwraf'; did you mean 'dwarf'?"),
        ("severities:\n  thumb-frame: off", ":2: unknown rule 'thumb-frame'; did you mean"),
        ("thresholds: {build-id-missing: 3}", "measures nothing"),
        ("ignore:\n- library: x", ":2: an ignore needs a 'reason'"),
        ("ignore:\n- reason: x", ":2: an ignore needs a rule"),
        ("ignore:\n- {libary: x, reason: y}", "did you mean 'library'?"),
        ("ignore:\n- {library: x, reason: ' '}", ":2: an ignore needs a 'reason'"),
        ("ignore:\n- {library: '', reason: y}", ":2: an empty 'library' would ignore everything"),
        ("ignore:\n- {library: '*.so', reason: y}", "a regular expression"),
        ("ignore:\n- libvendor.so", ":2: write an ignore as"),
        ("inputs: [out/*.apk]", ":1: wildcards are not expanded in 'out/*.apk'"),
        ("symbols: ['']", ":1: 'symbols' has an empty path"),
        ("baseline: ''", ":1: 'baseline' has an empty path"),
        ("thresholds: {frame-pointer-missing: 500}", "give 0 to 100"),
        ("ignore:\n- {library: x, rule: [], reason: y}", ":2: an empty 'rule' would match"),
        ("ignore:\n\t- library: x", ":2: not valid YAML: a tab in the indentation"),
        ("severities:\n  a: off\n  \tb: off", ":3: not valid YAML: a tab in the indentation"),
        ("# é\nmethods: @fp\t", ":2: not valid YAML: found character"),
        ("min_whole: 90", "from 0 to 1"),
        ("version: 7\nfuture: key", "newer stackready"),
    ],
)
def test_bad_settings_are_refused_with_their_line(text, complaint):
    settings(text)
    result = stackready("check", good())
    assert (result.status, result.out) == (2, "")
    assert complaint in result.err


def test_init_writes_settings_that_a_bare_check_uses():
    app("app/build/outputs/apk/release/app.apk", "arm64-v8a", frameless())
    assert stackready("init").status == 0
    assert yaml.safe_load(Path(".stackready.yaml").read_text())["methods"] == ["dwarf"]
    assert check().status == 0
    app("app/build/outputs/apk/release/app.apk", "arm64-v8a", good("arm64", *NO_TABLES))
    assert check().status == 1
    assert "already here" in stackready("init").err


@pytest.mark.parametrize("flags", [[], ["--for", "fp", "--abi", "arm64-v8a"]])
def test_init_with_a_baseline_passes_until_something_new_breaks(flags):
    legacy = [good(name="libui.so"), good(name="libnet.so"), hopeless(name="libvendor.so")]
    app("out/app-1.apk", "arm64-v8a", *legacy)
    assert stackready("init", "out", "--write-baseline", "known.yaml", *flags).status == 0
    assert check()["findings"] == []
    assert check("out", "--no-settings").status == 1
    os.remove("out/app-1.apk")
    app("out/app-2.apk", "arm64-v8a", hopeless(name="libui.so"), *legacy[1:])
    report = check()
    assert report.status == 1
    assert {finding["subject"]["name"] for finding in report["findings"]} == {"libui.so"}


def test_init_neither_replaces_a_baseline_nor_writes_a_partial_one():
    write("known.yaml", "precious")
    assert stackready("init", good(), "--write-baseline", "known.yaml").status == 2
    assert stackready("init", good(), "missing.so", "--write-baseline", "new.yaml").status == 2
    assert os.listdir() == ["known.yaml"] and Path("known.yaml").read_text() == "precious"


def test_a_project_that_was_built_at_init_does_not_pass_unbuilt():
    android_mk("jni/Android.mk", "codec")
    app("out/app.apk", "arm64-v8a", frameless())
    assert "Only dwarf is required" in stackready("init", "--abi", "arm64-v8a").out
    assert check().status == 0
    shutil.rmtree("out")
    report = check()
    assert report.status == 2 and "no built library; build first" in report.err
    assert check("jni").status == 0


def test_init_writes_paths_that_another_checkout_has():
    app("one/app.apk", "arm64-v8a", good())
    copy(good(), "one/obj/libgame.so")
    here = Path("one").resolve()
    paths = [here / "app.apk", "--symbols", here / "obj", "--write-baseline", here / "known.yaml"]
    assert stackready("init", *paths, cwd="one").status == 0
    os.rename("one", "two")
    assert check(cwd="two").status == 0


@pytest.mark.parametrize("more", [["typo.apk"], ["--write-baseline", "./.stackready.yaml"]])
def test_init_writes_no_settings_that_check_would_refuse(more):
    assert stackready("init", good(), *more).status == 2
    assert os.listdir() == []


def test_init_in_an_empty_folder_writes_nothing():
    assert stackready("init").status == 2
    assert os.listdir() == []
