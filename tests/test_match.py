"""`match`: each relation, and the search for the right symbol file."""

import os
from pathlib import Path

import pytest
from support.inspection import (
    NO_ID,
    SPLITTERS,
    build_id,
    copy,
    debug_only,
    patched,
    readelf,
    section,
    without_sections,
)
from support.packing import pack_after_link, packable_library
from support.tool import ask, check, run, stackready, write
from support.toolchain import (
    CLANG_TARGETS,
    LLVM,
    compile_object,
    library,
    make_apk,
    make_zip,
    source_file,
    stripped,
)

MEMBER = "lib/arm64-v8a/libgame.so"


def game(*flags, **options):
    return library("arm64", "-g", *flags, **options)


def match(shipped, symbols, relation):
    answer = ask("match", shipped, symbols)
    assert answer["relation"] == relation, answer["reason"]
    assert answer.status == (relation != "match")
    return answer


@pytest.mark.parametrize("strip", [stripped, without_sections])
@pytest.mark.parametrize("compiler", CLANG_TARGETS + ["gcc-arm64"])
def test_stripping_changes_nothing(compiler, strip):
    path = library(compiler)
    answer = match(strip(path), path, "match")
    assert answer["shipped"]["build_id"] == answer["symbols"]["build_id"] == build_id(path)
    assert (answer["shipped"]["code_address"], answer["shipped"]["code_offset"]) == section(
        path, ".text"
    )[:2]


@pytest.mark.parametrize("strip", [stripped, without_sections])
@pytest.mark.parametrize("ldflags", [[], NO_ID])
def test_one_changed_bit_is_found(strip, ldflags):
    path = game(ldflags=ldflags)
    address, offset, size = section(path, ".text")
    flipped = path.read_bytes()[offset + size - 1] ^ 1
    answer = match(
        patched(strip(path), "bad.so", offset + size - 1, "B", flipped), path, "mismatch"
    )
    assert answer["first_difference"] == address + size - 1


def test_without_build_ids():
    path = game(ldflags=NO_ID)
    assert "--build-id" in match(stripped(path), path, "match")["advice"]
    match(stripped(path), game("-O0", ldflags=NO_ID), "mismatch")
    match(stripped(path), game("-Dengine_run=engine_fun", ldflags=NO_ID), "mismatch")
    run(f"llvm-objcopy{LLVM}", "-R", ".note.gnu.build-id", game(), "anonymous.so")
    match(stripped(game()), "anonymous.so", "same_code")


DATA = """
#define HIDDEN __attribute__((visibility("hidden")))
HIDDEN int first(void) { return 1; } HIDDEN int second(void) { return 2; }
const char greeting[] = TEXT; int counter = COUNT; int (*const table[])(void) = {ORDER};
int pick(int i) { return greeting[i] + counter + table[i](); }
"""


def with_data(compiler="arm64", text='"hello"', count=1, order="first,second", ldflags=NO_ID):
    flags = ["-O0", f"-DTEXT={text}", f"-DCOUNT={count}", f"-DORDER={order}"]
    return library(compiler, *flags, source=source_file(DATA), ldflags=ldflags)


def dump(path, name):
    return readelf("-x", name, path)


@pytest.mark.parametrize("strip", [stripped, without_sections])
@pytest.mark.parametrize(
    "compiler, change, part",
    [
        ("arm64", {"text": '"jello"'}, ".rodata"),
        ("gcc-x86_64", {"count": 2}, ".data"),
        ("arm64", {"order": "second,first"}, ".rela.dyn"),
        ("thumb", {"order": "second,first"}, ".data.rel.ro"),
    ],
)
def test_without_build_ids_other_data_shows_another_build(compiler, change, part, strip):
    ours, theirs = with_data(compiler), with_data(compiler, **change)
    assert dump(ours, ".text") == dump(theirs, ".text") and dump(ours, part) != dump(theirs, part)
    match(strip(ours), ours, "match")
    assert f" {part} " in match(strip(ours), theirs, "same_code")["reason"]
    match(ours, strip(theirs), "same_code")


def test_data_is_compared_when_neither_file_has_sections():
    ours = without_sections(with_data())
    match(ours, copy(ours, "copy.so"), "match")
    match(ours, without_sections(with_data(count=2)), "same_code")


def test_edits_after_the_link_make_no_other_build():
    path = with_data()
    run(f"llvm-objcopy{LLVM}", "-R", ".eh_frame_hdr", "-R", ".eh_frame", stripped(path), "a.so")
    write("renamed.so", Path("a.so").read_bytes().replace(b"libgame.so", b"libname.so"))
    match("renamed.so", path, "match")

    path = with_data(ldflags=[])  # here the id vouches for a file whose text was stamped
    match(patched(stripped(path), "b.so", section(path, ".rodata")[1], "c", b"j"), path, "match")


def test_same_code_from_another_link():
    match(stripped(game()), library("arm64"), "same_code")


def test_other_abi():
    assert "x86_64" in match(stripped(game()), library("x86_64"), "mismatch")["reason"]


@pytest.mark.parametrize("strip", [stripped, without_sections])
def test_other_address(strip):
    same_id = f"-Wl,--build-id=0x{build_id(game())}"
    moved = game(ldflags=[same_id, "-Wl,--image-base=0x20000"])
    assert match(strip(moved), game(), "shifted")["address_shift"] == -0x20000
    match(strip(moved), debug_only(game(), "game.debug"), "shifted")


@pytest.mark.parametrize("compiler", ["thumb", "gcc-arm", "arm64", "gcc-x86_64"])
def test_packed_after_linking(compiler):
    path = packable_library(compiler, "-g")
    packed = pack_after_link(stripped(path), "packed.so")
    answer = match(packed, path, "shifted")
    assert answer["address_shift"] == 0
    assert answer["offset_shift"] == section(path, ".text")[1] - section(packed, ".text")[1] > 0
    assert answer["repair"].startswith("stackready symfs packed.so --symbols ")
    match(without_sections(packed), path, "shifted")
    match(packed, debug_only(path, "game.debug"), "shifted")


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_debug_only(splitter):
    match(stripped(game()), debug_only(game(), "right.debug", splitter), "match")
    match(without_sections(game()), "right.debug", "match")
    match(stripped(game()), debug_only(game("-g1"), "other.debug", splitter), "mismatch")


def test_rewritten_offsets_are_pointed_out():
    big = source_file("const char filler[40000] = {1}; int f(int i) { return filler[i]; }")
    path = library("arm64", "-g", source=big, ldflags=["-Wl,--rosegment"])
    assert match(stripped(path), debug_only(path, "b.debug"), "match")["offsets_rewritten"]
    kept = debug_only(path, "c.debug", "elfutils")
    assert not match(stripped(path), kept, "match")["offsets_rewritten"]


def test_debug_link_checksum():
    path = game(ldflags=NO_ID)
    debug_only(path, "lib/.debug/names")
    match(stripped(path), "lib/.debug/names", "unverified")
    run(f"llvm-objcopy{LLVM}", "--add-gnu-debuglink=lib/.debug/names", stripped(path), "lib/a.so")
    match("lib/a.so", "lib/.debug/names", "match")
    match("lib/a.so", debug_only(game("-g1", ldflags=NO_ID), "other"), "mismatch")
    assert check("lib/a.so").library["symbols"]["path"] == "lib/.debug/names"


def test_libraries_without_code():
    def data(value, **options):
        return library("arm64", source=source_file(f"int value = {value};"), **options)

    match(stripped(data(1)), data(1), "match")
    match(stripped(data(1)), data(2), "mismatch")
    match(stripped(data(1, ldflags=NO_ID)), data(2, ldflags=NO_ID), "unverified")
    match(stripped(game()), data(1), "mismatch")


def test_ndk_stub():
    stub = library("arm64", source=source_file("void engine_run(void) {}"), name="libc.so")
    assert "NDK stub" in match(stripped(game(name="libc.so")), stub, "mismatch")["reason"]
    assert "stub" not in match(stub, game(name="libc.so"), "mismatch")["reason"]


@pytest.mark.parametrize(
    "place",
    [
        "lib.unstripped/libgame.so",
        "obj/local/arm64-v8a/libgame.so",
        "aarch64-linux-android/release/deps/libgame-1f2e.so",
        "symbols/libgame.so.sym",
        ".build-id/ab/cdef.debug",
    ],
)
@pytest.mark.parametrize("ldflags", [[], NO_ID])
def test_search_passes_over_decoys(place, ldflags):
    path = game(ldflags=ldflags)
    apk = make_apk("tree/outputs/app.apk", {MEMBER: stripped(path)})
    copy(stripped(path), "tree/a/stripped_native_libs/libgame.so")
    copy(game("-O0", ldflags=ldflags), "tree/a/old/libgame.so")
    copy(library("x86_64"), "tree/a/x86_64/libgame.so")
    copy(compile_object("arm64", "-g"), "tree/a/libgame.so.o")
    write("tree/a/broken.zip", "PK\3\4 cut short")
    copy(path, f"tree/{place}")
    answer = match(f"{apk}!/{MEMBER}", "tree", "match")
    assert answer["symbols"]["path"] == f"tree/{place}"
    assert (answer["stale"], answer.err) == (["tree/a/old/libgame.so"], "")


def test_a_stripped_copy_is_the_last_resort():
    copy(stripped(game()), "tree/stripped/libgame.so")
    copy(game("-O0"), "tree/old/libgame.so")
    answer = match(stripped(game()), "tree", "match")
    assert answer["symbols"]["contents"] == "stripped"
    assert answer["stale"] == ["tree/old/libgame.so"]


def test_a_shifted_original_beats_the_packed_copy():
    path = packable_library("thumb", "-g")
    packed = pack_after_link(stripped(path), "libgame.so")
    copy(packed, "out/libgame.so")
    copy(path, "out/lib.unstripped/libgame.so")
    assert match(packed, "out", "shifted")["symbols"]["path"] == "out/lib.unstripped/libgame.so"


def test_most_debug_info_wins():
    copy(stripped(game(), "--strip-debug"), "tree/a/libgame.so")
    copy(game(), "tree/z/renamed")
    assert match(stripped(game()), "tree", "match")["symbols"]["path"] == "tree/z/renamed"


def test_another_abis_library_is_no_candidate():
    copy(library("x86_64"), "tree/libgame.so")
    assert match(stripped(game()), "tree", "unverified")["symbols"] is None


def test_symlinked_tree():
    copy(game(), "cache/bin/libgame.so")
    os.mkdir("workspace")
    os.symlink("../cache/bin", "workspace/bazel-bin")
    os.symlink(".", "workspace/loop")
    answer = match(stripped(game()), "workspace", "match")
    assert answer["symbols"]["path"] == "workspace/bazel-bin/libgame.so"


def test_symbol_zip():
    members = {
        "arm64-v8a/libgame.so.dbg": debug_only(game(), "d"),
        "x86/libgame.so": library("x86"),
    }
    answer = match(stripped(game()), make_zip("symbols.zip", members), "match")
    assert answer["symbols"]["path"] == "symbols.zip!/arm64-v8a/libgame.so.dbg"
    match(stripped(game()), "symbols.zip!/x86/libgame.so", "mismatch")


@pytest.mark.parametrize(
    "package, shipped, symbols",
    [
        ("a.aar", "jni/arm64-v8a/libgame.so", "prefab/modules/g/libs/android.arm64-v8a/libgame.so"),
        (
            "a.aab",
            f"base/{MEMBER}",
            "BUNDLE-METADATA/com.android.tools.build.debugsymbols/arm64-v8a/libgame.so.sym",
        ),
    ],
)
def test_symbols_inside_the_package(package, shipped, symbols):
    make_zip(package, {shipped: stripped(game()), symbols: game()})
    found = check(package).library["symbols"]
    assert (found["path"], found["relation"]) == (f"{package}!/{symbols}", "match")


def test_text_gives_the_answer_the_evidence_and_the_next_step():
    path = packable_library("thumb", "-g")
    out = stackready("match", pack_after_link(stripped(path), "packed.so"), path).out
    assert out.startswith("shifted: the code lies at file offset")
    assert build_id(path) in out and hex(section(path, ".text")[1]) in out
    assert "stackready symfs packed.so" in out


@pytest.mark.parametrize(
    "content, cause",
    [(None, "No such file"), (b"", "empty"), (b"text", "ELF"), (b"\x7fELF\2\1\1" * 4, "ELF")],
)
def test_bad_input(content, cause):
    if content is not None:
        write("bad", content)
    for operands in (["bad", game()], [game(), "bad"]):
        result = stackready("match", *operands)
        assert (result.status, result.out) == (2, "")
        assert result.err.startswith("stackready: bad: ") and cause in result.err


def test_a_truncated_candidate_is_reported():
    write("tree/libgame.so", game().read_bytes()[:2000])
    result = stackready("match", stripped(game()), "tree")
    assert result.status == 2 and "tree/libgame.so: truncated" in result.err


def test_a_package_of_several_libraries_needs_a_member():
    make_apk("app.apk", {MEMBER: game(), "lib/x86/libgame.so": library("x86")})
    result = stackready("match", "app.apk", game())
    assert result.status == 2 and f"app.apk!/{MEMBER}" in result.err
