"""Unwinding real registers and stacks, taken under QEMU, on every instruction set."""

import pytest
from support.stacks import CHAIN, PRINTER, Program, diagnose, functions
from support.tool import run
from support.toolchain import CLANG_TARGETS, GCC_TARGETS, KEEP_FRAMES, NO_TABLES, OMIT_FRAMES


def unwound(program):
    report = diagnose(program.snapshot(), program.path)
    assert report["profile"]["whole_share"] == 1, report["findings"]
    return report


@pytest.mark.parametrize("compiler", [*CLANG_TARGETS, *GCC_TARGETS])
def test_tables_get_through_a_realigned_frame(compiler):
    program = Program(compiler, OMIT_FRAMES, middle=["-DALIGNMENT=128", "-DLOCALS=300"])
    assert functions(unwound(program))[:4] == CHAIN


@pytest.mark.parametrize("compiler", CLANG_TARGETS)
def test_tables_get_through_a_leaf_and_a_signal_frame(compiler):
    found = functions(unwound(Program(compiler, [*OMIT_FRAMES, "-DLEAF", "-DNESTED"])))
    assert found[:2] == ["inner", "handler"]
    assert found[3:7] == CHAIN


@pytest.mark.parametrize("protection", ["pac-ret", "pac-ret+leaf+b-key"])
def test_signed_return_addresses_are_stripped(protection):
    report = unwound(Program("arm64", [*KEEP_FRAMES, f"-mbranch-protection={protection}"]))
    assert functions(report)[:4] == CHAIN
    assert report["profile"]["alternatives"]["fp"]["whole_share"] == 1


@pytest.mark.parametrize("compiler", ["thumb", "arm64"])
def test_debug_frame_serves_without_the_other_tables(compiler):
    assert functions(unwound(Program(compiler, ["-g", *NO_TABLES])))[:4] == CHAIN


@pytest.mark.parametrize(
    "compiler, flags, kernel_walks",
    [
        ("arm64", KEEP_FRAMES, True),
        ("x86", KEEP_FRAMES, True),
        ("x86_64", KEEP_FRAMES, True),
        ("riscv64", KEEP_FRAMES, True),
        ("arm", KEEP_FRAMES, False),
        ("thumb", KEEP_FRAMES, False),
        ("gcc-arm", ["-fno-omit-frame-pointer"], False),
        ("gcc-arm", ["-fno-omit-frame-pointer", "-mapcs-frame"], True),
    ],
)
def test_each_layout_is_walked(compiler, flags, kernel_walks):
    program = Program(compiler, flags)
    alternatives = unwound(program)["profile"]["alternatives"]
    assert alternatives["fp"]["whole_share"] == kernel_walks
    assert alternatives.get("fp-user", alternatives["fp"])["whole_share"] == 1
    walked = run(PRINTER, "fp-user", "perf.data", program.path).split()[2:6]
    pc, *returns = program.stack()
    assert [int(offset, 16) - int(walked[0], 16) for offset in walked[1:]] == [
        address - pc for address in returns
    ]


def test_a_function_without_a_record_spoils_only_the_walk_of_records():
    report = unwound(Program("arm64", middle=OMIT_FRAMES))
    assert report["profile"]["alternatives"]["fp"]["broken_share"] == 1
