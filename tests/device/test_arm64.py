"""`probe` over adb, on an arm64 kernel that also runs 32-bit programs."""

import re
import signal
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from device.guest import SERIAL, wait_for
from device.predictions import BUILDS, assert_agreement
from support.probing import (
    SOURCES,
    assert_walks,
    fails,
    outcome,
    probe,
    threaded_program,
    work_library,
)
from support.tool import STACKREADY, ask, run, stackready
from support.toolchain import KEEP_FRAMES, manifest

ARCHITECTURE = "arm64"
pytestmark = [pytest.mark.device, pytest.mark.xdist_group(ARCHITECTURE)]

GCC = "aarch64-linux-gnu-gcc"
PACKAGE = "com.example.game"
APP_USER = "u0_a100"
INSTALLED = f"/data/app/{PACKAGE}"
PAGE_SIZE = 16384
AWKWARD = "it's $(a) `b`; c*"


@contextmanager
def running(guest, command, user="shell"):
    """Gives the pid of a program that prints "started"."""
    adb = [guest.directory / "adb", "shell", f"su {user} -c 'echo $$; exec {command}'"]
    with subprocess.Popen(adb, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        try:
            assert process.stdout.readline() == b"started\n"
            yield pid
        finally:
            guest.shell(f"kill -9 {pid} || true", user="root")


def make_game(path, *flags):
    """An APK with a page-aligned library of one segment, and the arguments that run it there."""
    single_segment = ["-nostdlib", "-Wl,-N", "-Wl,--build-id"]
    library = work_library(GCC, f"{path}.d/libgame.so", *KEEP_FRAMES, *single_segment, *flags)
    member = zipfile.ZipInfo("lib/arm64-v8a/libgame.so")
    member.extra = bytes(PAGE_SIZE - zipfile.sizeFileHeader - len(member.filename))
    with zipfile.ZipFile(path, "w") as apk:
        apk.writestr(member, library.read_bytes() + bytes(PAGE_SIZE))
        apk.writestr("AndroidManifest.xml", manifest(application='android:debuggable="true"'))
    code = run("aarch64-linux-gnu-objdump", "-dF", library)
    entry = re.search(r"<good_work> \(File Offset: (\w+)\):", code)[1]
    return f"{PAGE_SIZE} {library.stat().st_size} {int(entry, 16)}"


def install(guest, debuggable=True):
    """Gives the command that starts the app."""
    Path(PACKAGE).mkdir()
    arguments = make_game("base.apk")
    run(GCC, "-O2", *KEEP_FRAMES, SOURCES / "app.c", "-o", f"{PACKAGE}/{PACKAGE}")
    guest.adb("push", "base.apk", f"{PACKAGE}/{PACKAGE}", "/data/local/tmp")
    data = f"/data/data/{PACKAGE}"
    guest.shell(
        f"mkdir -p {INSTALLED} {data} && chown {APP_USER} {data} && chmod 700 {data} && "
        f"mv /data/local/tmp/base.apk /data/local/tmp/{PACKAGE} {INSTALLED} && "
        f"echo {PACKAGE} 10100 {debuggable:d} {data} >/data/system/packages.list",
        user="root",
    )
    return f"{INSTALLED}/{PACKAGE} {INSTALLED}/base.apk {arguments}"


@contextmanager
def long_probe(guest):
    """A probe whose sampler has started its command."""
    with subprocess.Popen(
        [STACKREADY, "probe", "--duration", "600", "--", "sleep", "987"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_for("the command", lambda: guest.shell("pidof sleep || true"))
            yield process
        finally:
            process.kill()
    wait_for("the command to end", lambda: not guest.shell("pidof sleep || true"))


def test_built_in_workloads(guest):
    report = probe()
    device = report["device"]
    assert (report.status, device["serial"], device["model"]) == (0, SERIAL, "QEMU virt")
    assert device["kernel"] == guest.shell("uname -r").strip()
    assert (device["page_size"], device["perf_event_paranoid"]) == (4096, 1)
    assert device["abis"] == ["arm64-v8a", "armeabi-v7a"]
    for abi in device["abis"]:
        assert_walks(report, abi)


def test_hardened_device_is_left_as_it_is(guest):
    remedy = f"adb -s {SERIAL} shell setprop security.perf_harden 0"
    with guest.hardened():
        report = probe("--duration", 0.02, "--abi", "arm64-v8a")
        assert remedy in fails("--", "true")
        assert guest.shell("cat /proc/sys/kernel/perf_event_paranoid") == "3\n"
    assert report.finding("probe-perf-denied")["fix"] == remedy
    assert_walks(report, "arm64-v8a", methods=["fp-user", "dwarf"])


@pytest.mark.parametrize("build", BUILDS[ARCHITECTURE], ids=str)
def test_prediction_meets_measurement(build):
    assert_agreement(build, ARCHITECTURE)


def test_bad_library_of_a_threaded_process_is_named(guest):
    assert guest.shell("id -u") == "2000\n"
    threaded_program(GCC, "game")
    guest.adb("push", "game", "/data/local/tmp")
    with running(guest, "/data/local/tmp/game/threads") as pid:
        reports = [probe("--pid", pid, "--duration", 2, "--for", way) for way in ("fp", "dwarf")]
    for report in reports:
        assert report.status == 1 and 0.3 < report["profile"]["whole_share"] < 0.85
        blamed = {
            cause["library"] for cause in report["profile"]["causes"] if cause["share"] > 0.05
        }
        assert blamed == {"/data/local/tmp/game/libbad.so"}


def test_process_of_another_user():
    assert "permission denied to sample process 1" in fails("--pid", 1)


def test_words_reach_the_device_as_they_are(guest):
    script = 'printf "%s|" "$@" >/data/local/tmp/words'
    stackready("probe", "--", "sh", "-c", script, "sh", AWKWARD, "", "~", "a\nb")
    assert guest.shell("cat /data/local/tmp/words") == f"{AWKWARD}||~|a\nb|"


def test_app_is_sampled_inside_its_apk(guest):
    start = install(guest)
    make_game("rebuilt.apk", "-DROUNDS=7")
    with running(guest, start, user=APP_USER) as pid:
        assert "reach an app with --app" in fails("--pid", pid)
        same = probe("--app", PACKAGE, "base.apk", "--duration", 1, "--record", "perf.data")
        other = probe("--app", PACKAGE, "rebuilt.apk", "--duration", 1)
    assert same.status == 0 and "probe-other-build" not in same.rules
    for measured in outcome(same, "libgame.so").values():
        assert measured["predicted"] == "ready" and measured["whole_share"] >= 0.9
    assert (
        "rebuilt.apk!/lib/arm64-v8a/libgame.so" in other.finding("probe-other-build")["details"][0]
    )
    assert (
        ask("diagnose", "perf.data", "base.apk")["profile"]["samples"] == same["profile"]["samples"]
    )


@pytest.mark.parametrize(
    "package, debuggable, message",
    [
        ("com.example.other", True, "com.example.other is not installed"),
        (PACKAGE, True, f"{PACKAGE} is not running"),
        (PACKAGE, False, f"simpleperf record --app {PACKAGE} .* stackready diagnose perf.data"),
    ],
)
def test_app_out_of_reach(guest, package, debuggable, message):
    install(guest, debuggable)
    assert re.search(message, fails("--app", package))


def test_full_disk(guest):
    guest.shell("mount -t tmpfs -o size=4k,mode=777 tmpfs /data/local/tmp", user="root")
    try:
        assert f"the disk of {SERIAL} is full" in fails()
        assert guest.leftovers() == []
    finally:
        guest.shell("umount /data/local/tmp", user="root")


def test_two_probes_at_once():
    with ThreadPoolExecutor() as pool:
        for report in pool.map(lambda _: probe("--abi", "arm64-v8a", "--duration", 0.05), range(2)):
            assert_walks(report, "arm64-v8a")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_after_a_signal(guest, ending, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    with long_probe(guest) as process:
        assert guest.leftovers()
        process.send_signal(ending)
        assert process.wait(100) == -ending
    wait_for("the device to tidy up", lambda: not guest.leftovers())


def test_cable_pulled(guest):
    with long_probe(guest) as process:
        guest.adb("disconnect", SERIAL)
        try:
            assert f"lost the connection to {SERIAL}" in process.communicate(timeout=100)[1]
        finally:
            guest.connect()
        assert process.returncode == 2
    wait_for("the device to tidy up", lambda: not guest.leftovers())
