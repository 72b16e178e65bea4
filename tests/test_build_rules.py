"""Each rule about build files fires on its fault, and on nothing else."""

from support.build_commands import SOUND_FLAGS, build_log, clang_for, database
from support.rule_case import rule_case
from support.tool import check, write
from support.toolchain import KEEP_FRAMES, NO_TABLES, OMIT_FRAMES, library

ARM = clang_for("armeabi-v7a")
GCC = "arm-linux-gnueabihf-gcc"
NO_ASYNC = "-fno-unwind-tables -fno-asynchronous-unwind-tables"
ANDROID_ARGS = 'target_os = "android"\ntarget_cpu = "arm64"\nis_debug = false\n'


def with_flags(flags, faulty, **options):
    return check(build_log(flags if faulty else "", **options))


def with_link(link, faulty, **options):
    return check(build_log(link=link if faulty else "", **options))


def with_gn_args(lines, faulty):
    return check(write("args.gn", ANDROID_ARGS + (lines if faulty else "")))


def test_sound_flags_have_no_finding_that_matters():
    report = check(build_log("-pg"), "--for", "fp,fp-user,dwarf,gprof,callgrind")
    assert report["findings"] == []
    assert set(report["configs"][0]["verdicts"].values()) == {"ready"}


@rule_case("args-frames-omitted")
def test_frames_omitted(faulty):
    return with_flags("-fomit-frame-pointer", faulty)


@rule_case("args-arm32-frames-omitted")
def test_arm32_frames_omitted(faulty):
    return with_flags("-fomit-frame-pointer", faulty, compiler=ARM)


@rule_case("args-frames-unknown")
def test_frames_unknown(faulty):
    return with_flags("@gone.rsp", faulty)


@rule_case("args-leaf-frames-omitted")
def test_leaf_frames_omitted(faulty):
    return with_flags("-momit-leaf-frame-pointer", faulty)


@rule_case("args-thumb-frames")
def test_thumb_frames(faulty):
    return with_flags("-mthumb", faulty, compiler=ARM)


@rule_case("args-arm-frame-layout")
def test_arm_frame_layout(faulty):
    return with_flags("-mapcs-frame", not faulty, compiler=f"{GCC} -marm")


@rule_case("args-kernel-walk-unknown")
def test_kernel_walk_unknown(faulty):
    return with_flags("-m64", not faulty, compiler="cc")


@rule_case("args-gcc-thumb-frames")
def test_gcc_thumb_frames(faulty):
    return with_flags("-mthumb", faulty, compiler=f"{GCC} -marm")


@rule_case("args-records-unknown")
def test_records_unknown(faulty):
    return with_flags("-marm", not faulty, compiler=GCC)


@rule_case("args-layouts-mixed")
def test_layouts_mixed(faulty):
    chain = "" if faulty else "-mframe-chain=aapcs"
    return check(write("build.log", f"{ARM} -marm -c a.c\n{ARM} -mthumb {chain} -c b.c\n"))


@rule_case("args-tables-omitted")
def test_tables_omitted(faulty):
    return with_flags(NO_ASYNC, faulty)


@rule_case("args-tables-partial")
def test_tables_partial(faulty):
    return with_flags(NO_ASYNC, faulty, source="game.cpp")


@rule_case("args-tables-unknown")
def test_tables_unknown(faulty):
    return with_flags("@gone.rsp", faulty)


@rule_case("args-exidx-displaced")
def test_exidx_displaced(faulty):
    return with_link("-Wl,--rosegment", faulty, compiler=ARM)


@rule_case("args-layout-unknown")
def test_layout_unknown(faulty):
    return check(database([f"{ARM} {SOUND_FLAGS}"]) if faulty else build_log(compiler=ARM))


@rule_case("args-rosegment-before-android-11")
def test_rosegment_before_android_11(faulty):
    return check(build_log(link="-Wl,--rosegment"), "--min-sdk", 29 if faulty else 30)


@rule_case("args-pg-conflict")
def test_pg_conflict(faulty):
    return with_flags("-fno-omit-frame-pointer", not faulty, base="-pg -fomit-frame-pointer")


@rule_case("args-pg-missing")
def test_pg_missing(faulty):
    return with_flags("-pg", not faulty)


@rule_case("args-pg-unknown")
def test_pg_unknown(faulty):
    return with_flags("@gone.rsp", faulty, base="-pg")


@rule_case("args-debug-info-missing")
def test_debug_info_missing(faulty):
    return with_flags("-g0", faulty)


@rule_case("args-symbols-stripped")
def test_symbols_stripped(faulty):
    return with_link("-s", faulty)


@rule_case("args-debug-info-stripped")
def test_debug_info_stripped(faulty):
    return with_link("-Wl,--strip-debug", faulty)


@rule_case("args-build-id-missing")
def test_build_id_missing(faulty):
    return with_link("-Wl,--build-id=none", faulty)


@rule_case("args-build-id-short")
def test_build_id_short(faulty):
    return with_link("-Wl,--build-id", faulty)


@rule_case("args-packing-too-new")
def test_packing_too_new(faulty):
    log = build_log(link="-Wl,--pack-dyn-relocs=relr,--use-android-relr-tags")
    return check(log, "--min-sdk", 27 if faulty else 28)


@rule_case("args-code-folding")
def test_code_folding(faulty):
    return with_link("-Wl,--icf=all", faulty)


@rule_case("args-unoptimised")
def test_unoptimised(faulty):
    return with_flags("-O0", faulty)


@rule_case("args-module-unknown")
def test_module_unknown(faulty):
    return with_flags("--target=mipsel-linux-android21", faulty)


@rule_case("args-binary-is-stale")
def test_binary_is_stale(faulty):
    built = library("arm64", *(KEEP_FRAMES if faulty else OMIT_FRAMES))
    report = check(build_log("-fomit-frame-pointer"), built, "--for", "fp")
    assert report.status == (0 if faulty else 1)
    return report


@rule_case("args-frames-not-delivered")
def test_frames_not_delivered(faulty):
    return check(build_log(), library("arm64", *(OMIT_FRAMES if faulty else KEEP_FRAMES)))


@rule_case("args-tables-not-delivered")
def test_tables_not_delivered(faulty):
    return check(build_log(), library("arm64", *(NO_TABLES if faulty else [])))


@rule_case("args-no-effect")
def test_no_effect(faulty):
    return with_gn_args("enable_frame_pointers = true\n", faulty)


@rule_case("args-misspelt")
def test_misspelt(faulty):
    return with_gn_args("enable_profilling = true\n", faulty)


@rule_case("args-conflict")
def test_conflict(faulty):
    return with_gn_args("enable_profiling = true\nis_component_build = true\n", faulty)


@rule_case("args-not-read")
def test_not_read(faulty):
    return check(write("CMakeCache.txt", "CMAKE_C_FLAGS:STRING=-O2\n") if faulty else build_log())


@rule_case("args-packaging")
def test_packaging(faulty):
    level = "NONE" if faulty else "FULL"
    script = f"""android {{
        defaultConfig {{ externalNativeBuild {{ cmake {{ cFlags "-O2" }} }} }}
        buildTypes {{ release {{ ndk {{ debugSymbolLevel '{level}' }} }} }}
    }}\n"""
    return check(write("build.gradle", script))
