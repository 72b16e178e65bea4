"""The index of .eh_frame, .debug_frame and .ARM.exidx, against binutils and LLVM."""

import random
import re
import subprocess
from collections import namedtuple

import pytest
from support import toolchain
from support.stacks import symbol_addresses
from support.tool import BUILD, run, write
from support.toolchain import KEEP_FRAMES, NO_TABLES, OMIT_FRAMES, library

PRINTER = BUILD / "tests" / "stacks" / "print_tables"
Entry = namedtuple("Entry", "start end usable cfa_registers")


def entries(path, table):
    rows = [line.split() for line in run(PRINTER, path).splitlines()]
    return [Entry(*(int(field, 16) for field in row[1:])) for row in rows if row[0] == table]


def ranges(path, table):
    return [(entry.start, entry.end) for entry in entries(path, table) if entry.usable]


def readelf_ranges(path):
    found = re.findall(r"FDE cie=\w+ pc=(\w+)\.\.(\w+)", run("readelf", "-wf", path))
    pairs = sorted((int(start, 16), int(end, 16)) for start, end in found)
    return [(start, end) for start, end in pairs if 0 < start < end]


def assembled(compiler, text, *ldflags):
    return library(compiler, source=toolchain.source_file(text, "source.s"), ldflags=ldflags)


def without_sections(path):
    return toolchain.stripped(path, "--strip-sections")


@pytest.mark.parametrize(
    "compiler", ["arm64", "x86", "x86_64", "riscv64", "gcc-arm64", "gcc-x86_64"]
)
def test_eh_frame_is_found_with_and_without_section_headers(compiler):
    path = library(compiler, ldflags=["-Wl,--eh-frame-hdr"])
    expected = readelf_ranges(path)
    assert len(expected) > 3
    assert ranges(path, "eh_frame") == expected
    assert ranges(without_sections(path), "eh_frame") == expected


@pytest.mark.parametrize(
    "compiler, flags, ldflags",
    [
        ("thumb", [], []),
        ("gcc-thumb", [], []),
        ("arm64", ["-gdwarf-5"], ["-Wl,--compress-debug-sections=zlib"]),
        ("x86_64", ["-gdwarf64"], ["-Wl,--compress-debug-sections=zstd"]),
        ("x86", ["-gdwarf-2"], []),
    ],
)
def test_debug_frame(compiler, flags, ldflags):
    plain = library(compiler, "-g", *NO_TABLES, *flags)
    expected = readelf_ranges(plain)
    assert len(expected) > 3
    packed = library(compiler, "-g", *NO_TABLES, *flags, ldflags=ldflags)
    assert ranges(packed, "debug_frame") == expected


def test_entries_of_discarded_functions_are_left_out():
    source = toolchain.source_file(
        '__attribute__((visibility("hidden"))) int dead(int x) { return x * 3; }\n'
        "int live(int x) { return x + 1; }\n"
    )
    flags = ["-g", "-ffunction-sections", *NO_TABLES]
    path = library("arm64", *flags, source=source, ldflags=["-Wl,--gc-sections"])
    assert run("readelf", "-wf", path).count(" FDE ") == 2
    assert [start for start, _ in ranges(path, "debug_frame")] == [symbol_addresses(path)["live"]]


def test_augmentations_of_arm64():
    directives = {
        "signs": ".cfi_b_key_frame\n.cfi_negate_ra_state",
        "tags": ".cfi_mte_tagged_frame",
        "signal": ".cfi_signal_frame",
        "throws": ".cfi_personality 0x1b, signs\n.cfi_lsda 0x1c, tags",
    }
    text = "".join(
        f"{name}:\n.cfi_startproc\n{directive}\nnop\nret\n.cfi_endproc\n"
        for name, directive in directives.items()
    )
    path = assembled("arm64", text)
    starts = [symbol_addresses(path)[name] for name in directives]
    assert ranges(path, "eh_frame") == [(start, start + 8) for start in starts]


@pytest.mark.parametrize(
    "compiler, frame_register", [("x86_64", 6), ("x86", 5), ("riscv64", 8), ("arm64", 29)]
)
def test_summary_shows_the_frame_register(compiler, frame_register):
    def framed(flags):
        found = entries(library(compiler, *flags), "eh_frame")
        return sum(entry.cfa_registers >> frame_register & 1 for entry in found) / len(found)

    assert framed(KEEP_FRAMES) > 0.8
    assert framed(OMIT_FRAMES) < 0.2


# What Android's unwinder makes of each, by the EHABI's table of opcodes.
EXIDX_CASES = {
    "inline": (".save {r4, lr}", True),
    "cannot": (".cantunwind", False),
    "long_form": (".save {r4-r11, lr}\n.vsave {d8-d15}\n.pad #4096", True),
    "refuses": (".unwind_raw 0, 0x80, 0x00", False),
    "generic": (".personality inline\n.save {r4, r7, lr}\n.setfp r7, sp, #4\n.pad #8", True),
    "spare": (".unwind_raw 0, 0xb1, 0x10", False),
    "leaf": ("", True),
    "generic_refuses": (".personality inline\n.unwind_raw 0, 0x80, 0x00", False),
    "last": (".save {r4, r5, lr}", True),
}


@pytest.mark.parametrize("strip", [lambda path: path, without_sections], ids=["named", "bare"])
def test_exidx_is_usable_only_where_it_unwinds(strip):
    text = ".thumb\n.globl __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1\n" + "".join(
        f".thumb_func\n{name}:\n.fnstart\n{directives}\nnop\nbx lr\n.fnend\n"
        for name, (directives, _) in EXIDX_CASES.items()
    )
    path = assembled("thumb", text)
    expected = [
        (symbol_addresses(path)[name], symbol_addresses(path)[name] + 4, usable)
        for name, (_, usable) in EXIDX_CASES.items()
    ]
    assert [entry[:3] for entry in entries(strip(path), "arm_exidx")] == expected


@pytest.mark.parametrize("compiler, table", [("x86_64", "eh_frame"), ("thumb", "ARM.exidx")])
def test_damage_costs_entries_and_nothing_else(compiler, table):
    path = library(compiler)
    header = re.search(rf"\.{table} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", path))
    start, size = (int(field, 16) for field in header.groups())
    chance = random.Random(4)
    complaints = 0
    for _ in range(40):
        content = bytearray(path.read_bytes())
        for _ in range(8):
            content[start + chance.randrange(size)] = chance.choice([0xFF, chance.randrange(256)])
        done = subprocess.run([PRINTER, write("damaged.so", bytes(content))], capture_output=True)
        assert done.returncode == 0, done.stderr
        complaints += done.stderr.startswith(f".{table}: the entry".encode())
    assert complaints > 5
