"""gmon.out from real runs under glibc, and in android-ndk-profiler's 32-bit form."""

import functools
import hashlib
import re
import struct
import tempfile
from pathlib import Path

import pytest
from support.rule_case import rule_case
from support.tool import FIXTURES, ask, run, stackready, write
from support.toolchain import LLVM, cached, library, source_file

SPIN = FIXTURES / "recordings" / "spin.c"
HEADER = b"gmon" + struct.pack("<I12x", 1)


def program(*flags, source=SPIN):
    return cached("spin", ["gcc", "-O1", "-pg", *flags, source], source)


@functools.cache
def profiled(binary):
    """The gmon.out of one run."""
    with tempfile.TemporaryDirectory() as directory:
        run(binary, cwd=directory)
        content = Path(directory, "gmon.out").read_bytes()
    return write(binary.parent / f"gmon-{hashlib.sha1(content).hexdigest()[:8]}.out", content)


def diagnose(binary, *inputs):
    return ask("diagnose", profiled(binary), *inputs)


@pytest.mark.parametrize("position", ["-pie", "-no-pie"])
def test_real_run_agrees_with_gprof(position):
    binary = program(position)
    report = diagnose(binary, binary)
    summary = run("gprof", "--file-info", binary, profiled(binary))
    arcs = re.search(r"(\d+) call-graph record", summary)[1]
    seconds = re.findall(
        r"^\s*[\d.]+\s+([\d.]+)", run("gprof", "-bp", binary, profiled(binary)), re.M
    )
    ticks = round(float(seconds[-1]) * 100)
    assert report.status == 0 and report.rules == {"gmon-usable"}
    message = report.finding("gmon-usable")["message"]
    assert re.search(f" {ticks} ticks? and {arcs} call arcs", message)


@rule_case("gmon-usable")
def test_usable(faulty):
    return diagnose(program(), program() if faulty else program("-O0"))


@rule_case("gmon-unchecked")
def test_unchecked(faulty):
    return diagnose(program(), *([] if faulty else [program()]))


@rule_case("gmon-wrong-binary")
def test_wrong_binary(faulty):
    return diagnose(program(), program("-O0"), *([] if faulty else [program()]))


@rule_case("gmon-no-arcs")
def test_no_arcs(faulty):
    unhooked = cached("spin.o", ["gcc", "-O1", "-c", SPIN], SPIN)
    binary = program(source=unhooked) if faulty else program()
    report = diagnose(binary, binary)
    assert report.rules == {"gmon-no-arcs" if faulty else "gmon-usable"}
    return report


@rule_case("gmon-no-time")
def test_no_time(faulty):
    sleeper = source_file("#include <unistd.h>\nint main(void) { return usleep(50000); }")
    binary = program(source=sleeper) if faulty else program()
    return diagnose(binary, binary)


def android_gmon(game):
    """As android-ndk-profiler writes it: addresses count from the code's mapping."""
    segment = re.search(r"LOAD +\S+ (\S+) \S+ \S+ (\S+) R E", run("readelf", "-lW", game))
    start, size = (int(number, 16) for number in segment.groups())
    base = start - start % 4096
    length = (start + size - base + 4095) // 4096 * 4096
    listing = run(f"llvm-objdump{LLVM}", "-d", "--no-show-raw-insn", game)
    hooks = [int(at, 16) + 4 - base for at in re.findall(r"sp!, \{lr\}\n +(\w+):\s+bl", listing)]
    assert hooks
    histogram = struct.pack("<B4I15sc", 0, 0, length, length // 4, 100, b"seconds", b"s")
    arcs = b"".join(struct.pack("<B3I", 1, hooks[0], hook, 5) for hook in hooks)
    return HEADER + histogram + struct.pack("<H", 9).ljust(length // 2, b"\0") + arcs


@rule_case("gmon-address-range")
def test_address_range(faulty):
    game = library("arm", "-pg", "-meabi", "gnu", ldflags=["-Wl,--rosegment"] if faulty else [])
    report = ask("diagnose", write(game.parent / "gmon.out", android_gmon(game)), game)
    assert report.rules == {"gmon-address-range" if faulty else "gmon-usable"}
    assert not faulty or "--no-rosegment" in report.finding("gmon-address-range")["fix"]
    return report


def test_cut_and_damaged_files(tmp_path):
    content = profiled(program()).read_bytes()
    cut = stackready("diagnose", write(tmp_path / "cut.out", content[:-3]), program())
    assert cut.status == 0 and f"cut short in the record at offset {len(content) - 21}" in cut.err
    damaged = stackready("diagnose", write(tmp_path / "bad.out", content + b"\x09"))
    assert damaged.status == 2 and f"bad.out: damaged at offset {len(content)}" in damaged.err
