"""mozconfig and GYP_DEFINES, which share a reader of shell scripts."""

from pathlib import Path

import pytest
from support.configs import audit, compile_flags, config_of, link_flags, origin_of, project, refusal
from support.tool import run

TARGET = "ac_add_options --target=x86_64-linux-android\n"


def test_shell_against_sh():
    script = r"""ac_add_options --disable-tests
    A="-Da -Db"; B='-Dc'  # a comment
    . ./more.sh
    if [ "$A" = x ]; then B=-Dno; elif test -z "$UNSET"; then B="$B ${UNSET:--Dd}"; else B=; fi
    case "$B" in x|y) C=-Dno ;; -Dc*) C=-De ;; *) C=-Dno ;; esac
    [ -n "$C" ] && C="$C -Df" || C=-Dno
    export CPPFLAGS="$A \
        $B $C ${D}"
    """
    config = config_of(audit(project({"mozconfig": script, "more.sh": "D=-Dg\n"})))
    real = run("sh", "-c", "ac_add_options() { :; }; . ./mozconfig; echo $CPPFLAGS").split()
    assert [flag for flag in compile_flags(config) if flag.startswith("-D")] == real
    assert origin_of(config, "-Dg") == ("more.sh", 1)


@pytest.mark.parametrize(
    "lines, frames",
    [
        ("ac_add_options --enable-profiling", "kept"),
        ("ac_add_options --enable-profiling\nac_add_options --disable-profiling", "omitted"),
        ("ac_add_options --disable-profiling --enable-debug", "kept"),
        ("ac_add_options --disable-profiling --enable-frame-pointers", "kept"),
        ("ac_add_options --disable-profiling\nexport CFLAGS=-fno-omit-frame-pointer", "omitted"),
        ("", "unknown"),
        ("ac_add_options --enable-profiling\n. $topsrcdir/absent", "unknown"),
        (
            'ac_add_options --disable-profiling\nif [ "$(touch ran)" ]; then\n'
            "ac_add_options --enable-profiling\nfi",
            "unknown",
        ),
    ],
)
def test_mozilla_frame_pointers(lines, frames):
    config = config_of(audit(project({"mozconfig": TARGET + lines})))
    assert (config["abi"], config["frame_pointers"]) == ("x86_64", frames)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "lines, milestone, expected",
    [
        ("", "140.0a1", "-Wl,--build-id=uuid"),
        ("", "140.0", "-Wl,--icf=safe -Wl,--build-id=sha1"),
        ("export MOZILLA_OFFICIAL=1", "140.0a1", "-Wl,--icf=safe -Wl,--build-id=sha1"),
        ("ac_add_options --enable-release --disable-icf", "140.0a1", "-Wl,--build-id=sha1"),
        ("ac_add_options --enable-linker=gold", "140.0a1", "-Wl,--build-id=uuid -fuse-ld=gold"),
        ("LDFLAGS=-Wl,--build-id=none", "140.0a1", "-Wl,--build-id=none -Wl,--build-id=uuid"),
    ],
)
def test_mozilla_link_flags(lines, milestone, expected):
    """As flags.configure and finalize-flags.configure have them."""
    config = config_of(
        audit(project({"mozconfig": TARGET + lines, "config/milestone.txt": milestone}))
    )
    assert link_flags(config) == ["-Wl,--no-rosegment", *expected.split()]


def test_mozilla_takes_debug_flags_from_the_environment():
    config = config_of(audit(project({"mozconfig": TARGET + "export MOZ_DEBUG_FLAGS=-g1"})))
    assert config["debug_info"] == "lines"


def test_mozilla_arm_options():
    text = (
        "ac_add_options --enable-project=mobile/android --target=arm --with-thumb=no\n"
        'ac_add_options --enable-optimize="-O1 -fno-inline" --disable-debug-symbols\n'
    )
    config = config_of(audit(project({".mozconfig": text})))
    assert (config["abi"], config["encoding"], config["debug_info"]) == (
        "armeabi-v7a",
        "arm",
        "none",
    )
    assert origin_of(config, "-fno-inline") == (".mozconfig", 2)


@pytest.mark.parametrize(
    "name, text",
    [
        ("chromium.gyp_env", "{ 'GYP_DEFINES': 'OS=android '\n 'profiling=1', }"),
        ("include.gypi", "{'variables': {'OS': 'android', # arm\n 'profiling%': 1}}"),
        ("env.sh", 'export GYP_DEFINES="OS=android"\nGYP_DEFINES="$GYP_DEFINES profiling=1" gyp'),
    ],
)
def test_gyp_profiling(name, text):
    config = config_of(audit(project({name: text})))
    assert (config["frame_pointers"], config["encoding"]) == ("kept", "arm")
    assert origin_of(config, "-mapcs-frame") == (name, 2)


def test_gyp_defaults():
    config = config_of(
        audit(project({"chromium.gyp_env": "{'GYP_DEFINES': 'OS=android fastbuild=1'}"}))
    )
    found = [config[key] for key in ("abi", "frame_pointers", "encoding", "debug_info")]
    assert found == ["armeabi-v7a", "omitted", "thumb", "none"]


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("mozconfig", TARGET + 'CFLAGS="-g\n', "mozconfig:2: this quote is not closed"),
        ("mozconfig", TARGET + "if true; then\n:\n", "mozconfig:2: this command lacks its 'fi'"),
        ("mozconfig", TARGET + "fi\n", "mozconfig:2: unexpected 'fi'"),
        ("mozconfig", TARGET + ". ./mozconfig\n", "mozconfig:2: include cycle"),
        ("chromium.gyp_env", "{\n'GYP_DEFINES' = 'a'}", "chromium.gyp_env:2: expected ':'"),
    ],
)
def test_bad_scripts_are_refused(name, text, message):
    assert message in refusal(project({name: text}))
