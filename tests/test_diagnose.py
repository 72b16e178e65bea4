"""`diagnose`: pairing mapped files with inputs, the threshold, and the report."""

import os
import pty
import subprocess
import time
import zipfile

import pytest
from support import toolchain
from support.recording import Recording
from support.stacks import CHAIN, DEVICE_PATH, Program, culprit, diagnose, diagnose_stack, functions
from support.tool import STACKREADY, stackready, write
from support.toolchain import NO_TABLES, OMIT_FRAMES

APK = "/data/app/~~x/com.example.game-1/base.apk"
MEMBER = "lib/arm64-v8a/libgame.so"


def pairing(report):
    (library,) = report["profile"]["libraries"]
    return library["pairing"], library["path"]


def write_apk(program):
    """With a decoy first. Returns the offset of the program in it."""
    decoy = Program(middle=["-O0"]).path
    with zipfile.ZipFile("app.apk", "w") as apk:
        for name, path in {"lib/arm64-v8a/libdecoy.so": decoy, MEMBER: program.path}.items():
            entry = zipfile.ZipInfo(name)
            entry.extra = bytes(-(apk.fp.tell() + 30 + len(name)) % 4096)
            start = apk.fp.tell() + 30 + len(name) + len(entry.extra)
            apk.writestr(entry, path.read_bytes())
    return start


def write_tombstone(addresses, place):
    pcs = [addresses[0], *(address - 4 for address in addresses[1:])]
    frames = "".join(f"    #{index:02} pc {pc:016x}  {place}\n" for index, pc in enumerate(pcs))
    return write("tombstone", f"backtrace:\n{frames}")


def test_build_id_counts_before_the_name():
    program = Program()
    write("out/game", Program(middle=["-O0"]).path.read_bytes())
    write("out/renamed", program.path.read_bytes())
    recording = program.recording()
    recording.sample(program.stack())
    report = diagnose(recording, "out")
    assert pairing(report) == ("build_id", "out/renamed")
    assert report["profile"]["whole_share"] == 1


def test_unstripped_file_serves_without_the_shipped_one():
    program = Program()
    recording = program.recording()
    recording.sample(program.stack())
    assert functions(diagnose(recording, "--symbols", program.path.parent)) == CHAIN


@pytest.mark.parametrize("by_offset", [False, True], ids=["by-name", "by-offset"])
def test_library_mapped_from_inside_an_apk(by_offset):
    program = Program()
    start = write_apk(program)
    recording = Recording(simpleperf=not by_offset)
    place = (APK, start) if by_offset else (f"{APK}!/{MEMBER}", 0)
    recording.map_elf(program.path, 0, *place)
    recording.sample(program.stack())
    report = diagnose(recording, "app.apk")
    assert pairing(report) == ("name", f"app.apk!/{MEMBER}")
    assert functions(report) == CHAIN


@pytest.mark.parametrize("same_build", [True, False])
def test_file_at_the_recorded_path_is_used_only_if_it_is_that_build(same_build):
    program = Program()
    recording = Recording()
    recording.map_elf(program.path, 0, build_id=program.build_id if same_build else "ab" * 20)
    recording.sample(program.stack())
    assert pairing(diagnose(recording))[0] == ("local" if same_build else "none")


def test_names_in_the_recording_are_enough_for_stacks_unwound_with_tables():
    recording = Recording(call_graph="dwarf", simpleperf=True)
    recording.map("/system/lib64/libx.so", 0x10000, 0x1000)
    names = ["work", "run", "__start_thread"]
    symbols = [(0x100 * (index + 1), 0x100, name) for index, name in enumerate(names)]
    recording.embed_symbols("/system/lib64/libx.so", symbols)
    recording.sample([0x10110, 0x10210, 0x10310], count=3)
    recording.sample([0x10110, 0x10210], unwinding_error=2)
    report = diagnose(recording)
    assert report["profile"]["whole_share"] == 0.75
    assert (report["profile"]["causes"][0]["rule"], culprit(report)) == (
        "profile-no-unwind-entry",
        "run",
    )


def mixed_recording():
    """Of 100 stacks, 12 stop at a function without an entry and 3 lie outside the code."""
    program = Program(middle=NO_TABLES)
    recording = program.recording(simpleperf=True, call_graph="dwarf")
    stack = program.stack()
    recording.sample([1 << 40], count=3)
    recording.sample(stack[:2], count=12)
    recording.sample(stack[2:], count=85)
    recording.sample(kernel_depth=2, count=7)
    return recording.write("perf.data"), program.path


@pytest.mark.parametrize("least, status", [(None, 1), ("0.86", 1), ("0.85", 0), ("0", 0)])
def test_a_finding_is_an_error_exactly_under_the_threshold(least, status):
    report = diagnose(*mixed_recording(), *(["--min-whole", least] if least else []))
    profile = report["profile"]
    assert (profile["samples"], profile["whole_share"]) == (107, 0.85)
    assert [(cause["rule"], cause["share"]) for cause in profile["causes"]] == [
        ("profile-no-unwind-entry", 0.12),
        ("profile-unmapped-code", 0.03),
    ]
    errors = [finding["rule"] for finding in report["findings"] if finding["severity"] == "error"]
    assert errors == ["profile-no-unwind-entry"] * status
    assert report.status == status


def test_text_gives_the_answer_then_the_causes_then_the_fix():
    text = stackready("diagnose", *mixed_recording()).out
    assert text.startswith("perf.data: 85% of 100 stacks are whole (90% wanted)\n")
    parts = ["profile-no-unwind-entry", "profile-unmapped-code", "at middle in game", "-funwind"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_build_files_lead_to_the_line():
    program = Program(middle=OMIT_FRAMES)
    write("libgame.so", program.path.read_bytes())
    write("jni/Application.mk", "APP_ABI := arm64-v8a\n")
    write(
        "jni/Android.mk",
        "LOCAL_PATH := $(call my-dir)\ninclude $(CLEAR_VARS)\nLOCAL_MODULE := game\n"
        "LOCAL_CFLAGS := -fomit-frame-pointer\nLOCAL_SRC_FILES := game.c\n"
        "include $(BUILD_SHARED_LIBRARY)\n",
    )
    recording = program.recording()
    recording.sample(program.stack(without=["outer"]))
    finding = diagnose(recording, "libgame.so", "jni/Android.mk").finding("profile-no-frame-record")
    assert finding["location"] == {"path": "jni/Android.mk", "line": 4}
    assert "LOCAL_CFLAGS" in finding["fix"]


def test_tombstone_that_stops_short():
    program = Program(middle=NO_TABLES)
    report = diagnose(write_tombstone(program.stack()[:2], DEVICE_PATH), program.path)
    assert (functions(report), culprit(report)) == (CHAIN[:2], "middle")
    assert "profile-no-unwind-entry" in report.rules


def test_recording_cut_short_is_graded_as_far_as_it_goes():
    program = Program()
    recording = program.recording()
    recording.sample(program.stack(), count=100)
    content = recording.content()
    report = diagnose(write("cut.data", content[: len(content) // 2]), program.path)
    assert 30 < report["profile"]["samples"] < 70
    assert report["profile"]["whole_share"] == 1
    assert "warning: cut.data" in report.err


def test_unreadable_input_is_trouble():
    program = Program()
    assert diagnose_stack(program, program.stack(), "absent.apk").status == 2
    result = stackready("diagnose", toolchain.stripped(program.path))
    assert (result.status, result.out) == (2, "")
    assert "game" in result.err


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(is_terminal):
    line = b"main;" + b"work;" * 200 + b"leaf 1\n"
    screen, terminal = pty.openpty() if is_terminal else os.pipe()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": terminal}
    with subprocess.Popen([STACKREADY, "diagnose", "-"], env={}, **streams) as process:
        process.stdin.write(line * 4000)
        time.sleep(1.2)  # Quick work shows none.
        process.stdin.write(line * 4000)
    os.write(terminal, b"end")
    shown = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert shown.startswith(b"\rGrading stacks" if is_terminal else b"end")


@pytest.mark.parametrize(
    "place, how",
    [
        (" (offset {offset:#x})", "name"),
        (" (offset {offset:#x}) (BuildId: {build_id})", "build_id"),
        (" (offset 0x7000000) (BuildId: {build_id})", "build_id"),
        ("!libgame.so (offset {offset:#x})", "name"),
        ("!libgame.so", "name"),
    ],
)
def test_tombstone_frame_inside_an_apk(place, how):
    program = Program()
    place = APK + place.format(offset=write_apk(program), build_id=program.build_id)
    report = diagnose(write_tombstone(program.stack(), place), "app.apk")
    assert pairing(report) == (how, f"app.apk!/{MEMBER}")
    assert (functions(report), report["profile"]["whole_share"]) == (CHAIN, 1)


def test_offset_does_not_pair_a_library_with_another_build_id():
    program = Program()
    place = f"{APK} (offset {write_apk(program):#x}) (BuildId: {'ab' * 20})"
    assert pairing(diagnose(write_tombstone(program.stack(), place), "app.apk"))[0] == "none"


def test_tombstone_of_a_stack_overflow_is_cut_at_its_limit():
    frames = "".join(f"#{n:02} pc 0000000000001234  /data/libx.so (spin+8)\n" for n in range(256))
    report = diagnose(write("tombstone", frames))
    assert culprit(report) == "spin"
    assert "recursion" in report.finding("profile-depth-limit")["fix"]


def test_without_binaries_the_text_says_what_the_recording_shows():
    recording = Recording(simpleperf=True)
    recording.map("/data/libx.so", 0x10000, 0x1000)
    recording.embed_symbols("/data/libx.so", [(0x100, 0x100, "work"), (0x200, 0x100, "main")])
    recording.sample([0x10110, 0x10120, 0x10210], count=4)
    assert culprit(diagnose(recording)) is None
    result = stackready("diagnose", "perf.data")
    assert "3 frames deep on average, and 100% reach a root" in result.out
    assert result.status == 1
