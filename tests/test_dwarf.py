"""Compile units, against the compiler's flags and the symbol table."""

import os

import pytest
from support.inspection import TARGETS, functions, inspect, patched, readelf, section
from support.tool import run, write
from support.toolchain import COMPILERS, LLVM, compile_object, library, link, source_file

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


@pytest.mark.parametrize("compiler", TARGETS + ["gcc-thumb"])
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
