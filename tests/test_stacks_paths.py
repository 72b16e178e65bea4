"""Recordings by Linux perf of a program that reaches its hot leaf in unusual ways."""

import re
from pathlib import Path

import pytest
from support.rule_case import rule_case
from support.stacks import culprit, diagnose, host_program, perf_record, perf_script
from support.tool import run, stackready, write
from support.toolchain import KEEP_FRAMES, OMIT_FRAMES


def build(*flags):
    return host_program("paths.c", "gcc", *flags).resolve()


def record(way, call_graph, flags=KEEP_FRAMES):
    return perf_record(call_graph, build(*flags), way)


def script(recording):
    return perf_script(recording, "--no-inline")


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_coroutine_starts_where_makecontext_put_it(call_graph):
    assert diagnose(record("coroutine", call_graph))["profile"]["whole_share"] > 0.9


@rule_case("profile-report-depth")
def test_stack_copy_that_holds_more_frames_than_perf_shows(faulty):
    recording = record("recursion" if faulty else "plain", "dwarf")
    report = diagnose(recording)
    assert report["profile"]["whole_share"] > 0.9
    # The kernel's own walk would stop at the same depth.
    assert (report["profile"]["alternatives"]["fp"]["whole_share"] < 0.1) == faulty
    if faulty:
        assert "--max-stack" in diagnose(script(recording)).finding("profile-depth-limit")["fix"]
    return report


@rule_case("profile-absent-stack-page")
def test_largest_copy_stops_at_a_page_that_was_never_touched(faulty):
    report = diagnose(record("array-unused" if faulty else "array-filled", "dwarf,32768"))
    profile = report["profile"]
    assert round(profile["whole_share"]) == (not faulty)
    assert profile["alternatives"]["fp"]["broken_share"] < 0.1
    report["findings"] = [item for item in report["findings"] if item["severity"] == "error"]
    return report


def test_caller_that_never_ran_is_not_blamed():
    assert culprit(diagnose(record("plain", "fp", OMIT_FRAMES))) in ("leaf", "work")


def test_callback_from_the_c_library_is_blamed_on_the_system():
    """Debian's qsort keeps no frame records."""
    recording = record("sort", "fp")
    cause = diagnose(recording)["profile"]["causes"][0]
    assert (cause["rule"], Path(cause["library"]).name) == ("profile-no-frame-record", "libc.so.6")
    assert "break in the system's libraries" in stackready("diagnose", recording).out


def test_leaf_behind_a_frameless_wrapper_loses_two_callers():
    """Debian's pow keeps no record, and calls the function that does the work through an IFUNC."""
    profile = diagnose(record("pow", "fp"))["profile"]
    assert profile["whole_share"] < 0.4
    assert Path(profile["causes"][0]["library"]).name == "libm.so.6"
    # Its log jumps there instead, so only the one caller is lost.
    assert diagnose(record("log", "fp"))["profile"]["whole_share"] > 0.6


@pytest.mark.parametrize("call_graph", ["fp", "dwarf"])
def test_text_shows_its_method_and_finds_its_binary(call_graph):
    """Only a walk of records loses the function that a signal interrupted."""
    text = script(record("signal", call_graph))
    # As without libc's debug symbols. Then only its code shows that a signal came.
    write(text, re.sub(r"\S+( \(\S*/libc\.so\.6\))", r"[unknown]\1", text.read_text()))
    libc = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    for inputs, fate in ([libc], "broken"), ([], "unjudged"):
        profile = diagnose(text, *inputs)["profile"]
        assert profile["method"] == call_graph
        assert profile["whole_share" if call_graph == "dwarf" else f"{fate}_share"] > 0.9
    if call_graph == "fp":
        cause = profile["causes"][0]
        assert (cause["rule"], Path(cause["library"]).name) == (
            "profile-binary-missing",
            "libc.so.6",
        )


def test_text_is_not_judged_by_another_build_of_its_binary():
    text = script(record("plain", "fp"))
    report = diagnose(text, build("-O0"))
    assert "profile-symbols-stale" in report.rules
    assert report["profile"]["unjudged_share"] > 0.9


def test_recording_without_its_closing_part_finds_its_files_by_inode():
    content = record("sort", "dwarf").read_bytes()
    profile = diagnose(write("cut.data", content[: len(content) // 2]))["profile"]
    assert {library["pairing"] for library in profile["libraries"]} == {"local"}
    assert profile["whole_share"] > 0.9
