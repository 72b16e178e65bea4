"""How a library is stripped, packed or listed changes nothing, except through what was removed."""

import random
import zipfile

import pytest

from support.programs import program
from support.samples import copy
from support.tool import check
from support.toolchain import (
    ABI_OF,
    NO_TABLES,
    OMIT_FRAMES,
    compile_object,
    link,
    make_apk,
    make_zip,
    source_file,
    stripped,
)

SHARE_TOLERANCE = 0.03
KEEP = ["-fno-omit-frame-pointer"]
STACK_METHODS = ["fp", "fp-user", "dwarf"]


def random_library(compiler, seed, *flags):
    """Two parts, each with its own choice of optimisation, frame records and unwind tables."""
    chance = random.Random(f"{compiler} {seed}")
    objects = []
    for part in range(2):
        choices = [[["-O1"], ["-O2"], ["-Os"]], [KEEP, KEEP, OMIT_FRAMES], [[], [], NO_TABLES]]
        chosen = [flag for choice in choices for flag in chance.choice(choice)]
        names = [f"-Dtable=table{part}", f"-Dcaller_entry=entry{part}"]
        source = source_file(program(chance.randrange(1000)))
        objects.append(compile_object(compiler, *chosen, *names, *flags, source=source))
    return link(compiler, objects, name=f"lib{compiler}.so")


def libraries_by_entry():
    paths = {compiler: stripped(random_library(compiler, 0)) for compiler in ABI_OF}
    return {f"{ABI_OF[compiler]}/{path.name}": path for compiler, path in paths.items()}


def judgements(*inputs):
    """By library, all that does not depend on where it lies."""
    keys = ["abi", "build_id", "frame_pointers", "thumb_share", "unwind_tables", "verdicts"]
    report = check(*inputs, "--min-sdk", 24)
    assert report.status != 2, report.err
    return {
        each["path"].rpartition("/")[2]: {key: each[key] for key in keys}
        for each in report["libraries"]
    }


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("compiler", ABI_OF)
def test_stripping_keeps_the_share_and_the_verdicts(compiler, seed):
    path = random_library(compiler, seed)
    whole = check(path).library
    for how in ("--strip-unneeded", "--strip-sections"):
        bare = check(stripped(path, how)).library
        share = pytest.approx(whole["frame_pointers"]["share"], abs=SHARE_TOLERANCE)
        assert bare["frame_pointers"]["share"] == share, how
        assert bare["frame_pointers"]["layouts"] == whole["frame_pointers"]["layouts"], how
        assert bare["unwind_tables"] == whole["unwind_tables"], how
        for method in STACK_METHODS:
            assert bare["verdicts"][method] == whole["verdicts"][method], (how, method)


@pytest.mark.parametrize("compiler", ["thumb", "arm64", "x86_64"])
def test_losing_debug_frame_costs_only_the_dwarf_verdict(compiler):
    path = random_library(compiler, 0, "-g", *NO_TABLES)
    whole, bare = check(path).library, check(stripped(path)).library
    assert (whole["unwind_tables"], bare["unwind_tables"]) == (["debug_frame"], [])
    assert (whole["verdicts"]["dwarf"], bare["verdicts"]["dwarf"]) == ("ready", "not_ready")
    for method in ("fp", "fp-user"):
        assert bare["verdicts"][method] == whole["verdicts"][method]


def under(folder, members):
    return {f"{folder}/{entry}": path for entry, path in members.items()}


def as_directory(members):
    for entry, path in under("tree", members).items():
        copy(path, entry)
    return ["tree"]


def as_splits(members):
    splits = [make_apk("base.apk", {})]
    for abi in sorted(set(ABI_OF.values())):
        name = "config." + abi.replace("-", "_")
        part = {entry: path for entry, path in members.items() if entry.startswith(abi + "/")}
        splits.append(make_apk(f"{name}.apk", under("lib", part), split=name))
    return splits


PACKINGS = {
    "stored": lambda members: [make_apk("a.apk", under("lib", members), zipfile.ZIP_STORED)],
    "deflated": lambda members: [make_apk("a.apk", under("lib", members))],
    "aar": lambda members: [make_zip("a.aar", under("jni", members))],
    "directory": as_directory,
    "splits": as_splits,
    "split set": lambda members: [make_zip("a.apks", {p.name: p for p in as_splits(members)})],
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_repackaging_changes_nothing(packing):
    members = libraries_by_entry()
    loose = judgements(*members.values())
    assert len(loose) == len(members)
    assert judgements(*PACKINGS[packing](members)) == loose


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_inputs_changes_no_verdict_or_finding(seed):
    members = libraries_by_entry()
    inputs = [*as_splits(members), *members.values(), *PACKINGS["aar"](members)]

    def outcome(paths):
        report = check(*paths)
        findings = sorted((each["rule"], each["severity"]) for each in report["findings"])
        return report.status, findings, sorted(report["libraries"], key=lambda each: each["path"])

    assert outcome(random.Random(seed).sample(inputs, len(inputs))) == outcome(inputs)
