"""Compile units, against the compiler's flags and the symbol table."""

import os

import pytest
from support.inspection import copy, functions, inspect, patched, readelf, section
from support.tool import run, write
from support.toolchain import (
    CLANG_TARGETS,
    COMPILERS,
    LLVM,
    compile_object,
    library,
    link,
    source_file,
)

OTHER = "int other(int x) { return x * 3; }\nint unused(int x) { return x * x + other(x); }\n"


def covered(unit, addresses):
    return {
        name
        for name, address in addresses.items()
        if any(start <= address < end for start, end in unit["ranges"])
    }


def only_unit(path):
    seen = inspect(path)
    assert seen["damage"] is None
    (unit,) = seen["units"]
    return unit


@pytest.mark.parametrize(
    "version", ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-gdwarf64"]
)
@pytest.mark.parametrize("compiler", ["arm64", "gcc-arm64"])
def test_each_function_belongs_to_its_unit(compiler, version):
    flags = ["-g", version, "-ffunction-sections"]
    other = compile_object(compiler, *flags, source=source_file(OTHER, "other.c"))
    path = link(compiler, [compile_object(compiler, *flags), other])
    engine, second = inspect(path)["units"]
    assert engine["name"].endswith("engine.c") and second["name"].endswith("other.c")
    assert engine["level"] == second["level"] == "full"
    assert ("GNU C" if compiler.startswith("gcc") else "clang") in engine["producer"]
    assert covered(second, functions(path)) == {"other", "unused"}
    assert covered(engine, functions(path)) == set(functions(path)) - {"other", "unused"}


@pytest.mark.parametrize("compiler", CLANG_TARGETS + ["gcc-thumb"])
def test_object(compiler):
    path = compile_object(compiler, "-g", "-gz", "-ffunction-sections")
    starts = {start: start for start, _ in inspect(path)["code"]}
    unit = only_unit(path)
    assert unit["name"].endswith("engine.c")
    assert covered(unit, starts) == set(starts)


@pytest.mark.parametrize(
    "compiler, flag, source, level",
    [
        ("arm64", "-gline-tables-only", OTHER, "lines"),
        ("arm64", "-gline-tables-only", "int far(int); int f(int x) { return far(x); }", "lines"),
        ("gcc-arm64", "-g1", OTHER + "int visible = 1;", "lines"),
        ("gcc-arm64", "-g", "void nothing(void) {}", "full"),
        ("arm64", "-g", "void nothing(void) {}", "full"),
    ],
)
def test_level(compiler, flag, source, level):
    assert only_unit(library(compiler, flag, source=source_file(source)))["level"] == level


def test_assembly_has_lines_but_no_types():
    source = source_file(".globl f\n.type f,%function\nf: ret\n.size f,4\n", "f.s")
    assert only_unit(library("gcc-arm64", "-g", source=source))["level"] == "lines"


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed(method):
    path = library("arm64", "-g", "-ffunction-sections")
    run("aarch64-linux-gnu-objcopy", f"--compress-debug-sections={method}", path, "small.so")
    assert os.path.getsize("small.so") < os.path.getsize(path)
    assert only_unit("small.so") == only_unit(path)


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_dropped_code_covers_nothing(version):
    """The dead function is long enough to reach from address 0 into the live code."""
    dead = 'void dead(void) { __asm__(".fill 4000, 4, 0xd503201f"); }'
    dead += '__attribute__((visibility("default"))) int live(void) { return 1; }'
    flags = ["-g", version, "-ffunction-sections", "-fvisibility=hidden"]
    objects = [compile_object("arm64"), compile_object("arm64", *flags, source=source_file(dead))]
    path = link("arm64", objects, "-Wl,--gc-sections")
    assert covered(only_unit(path), functions(path)) == {"live"}


def split_library(compiler, *flags):
    for name in ("one", "two"):
        write(f"{name}.c", f"int {name}(int x) {{ return x + 1; }}")
        run(*COMPILERS[compiler], "-O2", "-fPIC", *flags, "-gsplit-dwarf", "-c", f"{name}.c")
    run(f"ld.lld{LLVM}", "-shared", "one.o", "two.o", "-o", "split.so")
    assert ".debug_addr" in readelf("-S", "split.so")


def split_facts():
    units = inspect("split.so")["units"]
    return [(unit["name"], unit["level"], unit["split_missing"]) for unit in units]


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["arm64", "gcc-arm64"])
def test_split_dwarf(compiler, version):
    found = [("one.c", "full", False), ("two.c", "full", False)]
    split_library(compiler, "-g", version)
    assert split_facts() == found
    run(f"llvm-dwp{LLVM}", "one.dwo", "two.dwo", "-o", "package")
    os.remove("two.dwo")
    write("one.c", "long one(long x) { return x + 2; }")  # which makes one.dwo stale
    run(*COMPILERS[compiler], "-g", version, "-gsplit-dwarf", "-c", "one.c")
    assert split_facts() == [("one.dwo", "lines", True), ("two.dwo", "lines", True)]
    os.replace("package", "split.so.dwp")
    assert split_facts() == found


def test_damage_is_reported_and_spares_earlier_units():
    objects = [
        compile_object("arm64", "-g"),
        compile_object("arm64", "-g", source=source_file(OTHER)),
    ]
    path = link("arm64", objects)
    second = section(objects[0], ".debug_info")[2]
    seen = inspect(patched(path, "bad.so", section(path, ".debug_info")[1] + second + 4, "<H", 77))
    assert seen["damage"] == f"the unit at offset {second:#x} of .debug_info has a damaged header"
    assert [unit["level"] for unit in seen["units"]] == ["full"]


@pytest.mark.parametrize(
    "compiler, flags",
    [("arm64", ["-gdwarf-5"]), ("thumb", ["-gdwarf-4"]), ("gcc-arm64", ["-gdwarf-5"])],
)
def test_survives_random_damage(compiler, flags):
    path = library(compiler, *flags, "-ffunction-sections")
    assert 0 < inspect(path, ".debug_", 2000)["damaged"] < 2000


def test_a_root_whose_strings_have_three_byte_indexes():
    """Under LTO all units share one table, so those after a large unit have such indexes."""
    names = ",".join(f"e{number}" for number in range(66000))
    large = source_file(f"enum {{ {names} }} kind; int one(void) {{ return kind; }}", "large.c")
    small = source_file("int factor; int two(int x) { return x * factor; }", "small.c")
    objects = [compile_object("arm64", "-gdwarf-5", "-flto", source=c) for c in (large, small)]
    path = link("arm64", objects, "-flto")
    roots = run(f"llvm-dwarfdump{LLVM}", "-v", "--debug-info", "-r", "0", path)
    assert "DW_AT_name [DW_FORM_strx3]" in roots
    seen = inspect(path)
    assert seen["damage"] is None
    assert seen["units"][1]["name"] == str(small)
    assert covered(seen["units"][1], functions(path)) == {"two"}


def assembled(attributes, values, tables, ending="", copies=1):
    """A library of DWARF 5 units with only a root. `ending` is ".dwo" for split ones."""
    kind = ".byte 5, 8; .long 0; .quad 7" if ending else ".byte 1, 8; .long 0"
    text = f"""f: ret
        .section .debug_abbrev{ending}; .byte 1, 0x11, 0, {attributes}, 0, 0, 0
        .section .debug_info{ending}
        .rept {copies}; .long 2f - 1f; 1: .short 5; {kind}; .byte 1; {values}; 2:; .endr
        """
    text += "".join(f".section .debug_{name}{ending}; {body}\n" for name, body in tables.items())
    return compile_object("arm64", source=source_file(text, "units.s"))


# The numbers are those of the DWARF 5 standard: an attribute, then its form.
NAME_INDEX, NAME_OFFSET, STRINGS_BASE = "0x03, 0x1a", "0x03, 0x0e", "0x72, 0x17"
START_INDEX, ADDRESS_BASE = "0x11, 0x1b, ", "0x73, 0x17"
STRINGS = {"str": '.asciz "a.c"', "str_offsets": ".long 8, 5, 0"}
FAR_BELOW = ".uleb128 0x1ffffffff0000000; .long 0"  # times 8, it wraps round to -2 GB
DAMAGED_ROOTS = {
    "address": (START_INDEX + ADDRESS_BASE, FAR_BELOW, {"addr": ".long 0"}),
    "address base": (START_INDEX + ADDRESS_BASE, ".byte 0; .long -1", {"addr": ".quad 0"}),
    "string": (f"{NAME_INDEX}, {STRINGS_BASE}", ".uleb128 0x3ffffffffffffffd; .long 8", STRINGS),
    "block": (f"0x02, 0x18, {NAME_OFFSET}", ".uleb128 0xfffffffffffffff0; .long 0", STRINGS),
    "indirect": ("0x03, 0x16", ".byte 0x16, 0x16", STRINGS),
    "cut short": (NAME_OFFSET, ".byte 0", STRINGS),
}


@pytest.mark.parametrize("fault", DAMAGED_ROOTS)
def test_a_damaged_root_is_kept_from_libdwarf(fault):
    seen = inspect(assembled(*DAMAGED_ROOTS[fault]))
    assert seen["damage"] == "the unit at offset 0x0 of .debug_info has a damaged root entry"

    split_library("arm64", "-g")
    copy(assembled(*DAMAGED_ROOTS[fault], ending=".dwo"), "two.dwo")
    assert split_facts() == [("one.c", "full", False), ("two.dwo", "lines", True)]


def test_rare_forms_of_a_root():
    """An indirect name, a constant in the abbreviation, and a last value that takes no bytes."""
    path = assembled("0x13, 0x21, 12, 0x03, 0x16, 0x3f, 0x19", '.byte 0x08; .asciz "a.c"', {})
    assert '("a.c")' in run(f"llvm-dwarfdump{LLVM}", "--debug-info", path)
    assert only_unit(path)["name"] == "a.c"


def test_a_string_in_a_supplementary_file_is_unknown():
    unit = only_unit(assembled(f"0x25, 0x1d, {NAME_OFFSET}", ".long 77, 0", STRINGS))
    assert (unit["producer"], unit["name"]) == (None, "a.c")


def test_a_name_outside_the_strings_is_damage():
    assert "0x0 of .debug_info" in inspect(assembled(NAME_OFFSET, ".long 99", STRINGS))["damage"]


def test_units_cannot_all_share_one_huge_string():
    strings = {"str": ".fill 1000000, 1, 65; .byte 0"}
    seen = inspect(assembled(NAME_OFFSET, ".long 0", strings, copies=20000))
    assert seen["damage"] and len(seen["units"]) < 100
