"""Runs of each command that between them fill every part of a report."""

from support.samples import android_mk, app, frameless, good, hopeless
from support.stacks import Program
from support.toolchain import OMIT_FRAMES

QUICK_PROBE = ["probe", "--local", "--duration", "0.05"]


def checking():
    """An app with good and bad libraries, symbols, a build file and an unreadable input."""
    libraries = [good(), frameless(name="libui.so"), hopeless(name="libold.so")]
    makefile = android_mk("jni/Android.mk", "ui")
    apk = app("app.apk", "arm64-v8a", *libraries)
    return ["check", apk, good("thumb"), makefile, "missing.so", "--symbols", libraries[0]]


def diagnosing():
    """Of 40 stacks, 30 lose `outer` because `middle` keeps no record; the rest end in `outer`."""
    program = Program(middle=OMIT_FRAMES)
    recording = program.recording()
    recording.sample(program.stack(without=["outer"]), count=30)
    recording.sample(program.stack()[2:], count=10)
    return ["diagnose", recording.write("perf.data"), program.path]


def probing_device():
    return QUICK_PROBE


def probing_flags():
    return [*QUICK_PROBE, "--for", "fp", "--cc", "gcc -O2 -fomit-frame-pointer"]


RUNS = [checking, diagnosing, probing_device, probing_flags]
