"""Bazel's .bazelrc."""

import pytest
from support.configs import config, configs, project, refusal, remarks, where, written

RC = """build --cxxopt=-fcxx --copt=-fbuild --config=inner --copt -fafter  # a comment
common --copt=-fcommon
import %workspace%/tools/more.rc
try-import %workspace%/absent.rc
test --copt=-ftest
build:android -c opt --fat_apk_cpu=armeabi-v7a,x86_64
build:frames --copt=-fno-omit-frame-pointer --strip=always
build:codec --per_file_copt=//codec/.*@-O3,-fomit-frame-pointer
"""
FILES = {".bazelrc": RC, "tools/more.rc": "build:inner \\\n  --copt='-finner'\n"}


def test_options_come_in_bazels_order(tmp_path):
    flags = config(project(tmp_path, FILES), "--abi", "x86")["units"][0]["flags"]
    assert written(flags) == ["-fcommon", "-fbuild", "-finner", "-fafter", "-fcxx"]
    assert where(flags, "-finner") == ("more.rc", 2)


def test_configs_choose_the_abis_and_the_mode(tmp_path):
    path = project(tmp_path, FILES)
    found = {
        c["abi"]: (c["frame_pointers"], c["encoding"])
        for c in configs(path, "--variant", "android")
    }
    assert found == {"armeabi-v7a": ("omitted", "thumb"), "x86_64": ("omitted", None)}
    both = config(path, "--variant", "android,frames,codec", "--abi", "x86_64")
    last = [written(unit["flags"])[-1] for unit in both["units"]]
    assert last == ["-fcxx", "-fomit-frame-pointer"]
    assert written(both["link_flags"]) == ["-Wl,-S"]
    assert "android, frames, codec" in refusal(path, "--variant", "absent")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("build:a --config=a\nbuild --config=a", "config cycle"),
        ("import %workspace%/.bazelrc", "import cycle"),
        ("build --copt", "needs a value"),
        ("build -c fast", "compilation mode"),
    ],
)
def test_bad_input_names_its_line(tmp_path, text, cause):
    message = refusal(project(tmp_path, {".bazelrc": f"\n{text}\n"}))
    assert ".bazelrc:2: " in message and cause in message


@pytest.mark.parametrize("value, expected", [("", "omitted"), ("=false", "kept")])
def test_the_hosts_config_stands_where_it_is_enabled(tmp_path, value, expected):
    text = f"""build --copt=-fno-omit-frame-pointer --enable_platform_specific_config{value}
build:linux --copt=-fomit-frame-pointer
build:macos --copt=-fno-omit-frame-pointer
"""
    found = config(project(tmp_path, {".bazelrc": text}), "--abi", "x86")
    assert found["frame_pointers"] == expected


def test_two_flags_in_one_copt_are_not_split(tmp_path):
    text = "build -c opt --fat_apk_cpu=x86\nbuild --copt='-g -fno-omit-frame-pointer'\n"
    path = project(tmp_path, {".bazelrc": text})
    assert config(path)["frame_pointers"] == "unknown"
    assert remarks(path)["args-no-effect"] == [(".bazelrc", 2)]


def test_frames_for_cxx_alone_get_a_remark(tmp_path):
    path = project(tmp_path, {".bazelrc": "build -c opt --cxxopt=-fno-omit-frame-pointer\n"})
    assert remarks(path)["args-not-read"] == [(".bazelrc", 1)]
