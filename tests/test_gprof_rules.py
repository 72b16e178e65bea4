"""The rules about -pg builds, against a stand-in with android-ndk-profiler's interface."""

import pytest
from support.rule_case import rule_case
from support.samples import callers, copy
from support.tool import check, run
from support.toolchain import KEEP_FRAMES, LLVM, compile_object, link, make_apk, source_file

PG = [*KEEP_FRAMES, "-pg", "-meabi", "gnu"]
PROFILER = """
volatile unsigned counts;
int log_line(const char *);
__attribute__((noinline)) void profCount(void) { counts += log_line("call"); }
void monstartup(const char *name) { counts = log_line(name) + 1; }
void moncleanup(void) { counts = log_line("done") + 1; }
"""
HOOKS = "".join(f"void {name}(void) {{}}" for name in ("__gnu_mcount_nc", "mcount", "_mcount"))
START = """
void monstartup(const char *), moncleanup(void);
volatile int state;
void on_load(void) { START; state = 1; }
void on_pause(void) { STOP; state = 0; }
"""


def profiler(compiler="thumb", *flags):
    return [
        compile_object(compiler, *flags, source=source_file(PROFILER, "gmon.c")),
        compile_object(compiler, source=source_file(HOOKS, "hooks.c")),
    ]


def game(compiler="thumb", start='monstartup("libgame.so")', stop="moncleanup()", **parts):
    text = START.replace("START", start).replace("STOP", stop)
    objects = [
        compile_object(compiler, *PG),
        compile_object(compiler, *PG, source=source_file(text, parts.get("file", "start.c"))),
        *parts.get("more", []),
        *parts.get("profiler", profiler(compiler)),
    ]
    return link(compiler, objects)


def for_gprof(*inputs):
    return check(*inputs, "--for", "gprof")


@pytest.mark.parametrize("compiler", ["thumb", "arm", "arm64", "x86", "x86_64", "riscv64"])
def test_complete_build_is_ready_and_its_library_name_is_read(compiler):
    report = for_gprof(game(compiler, more=[compile_object(compiler, *PG, source=callers(40))]))
    assert report.library["verdicts"]["gprof"] == "ready", report["findings"]
    wrong = for_gprof(game(compiler, start='monstartup("libother.so")'))
    assert '"libother.so"' in wrong.finding("gprof-wrong-library")["message"]


@rule_case("gprof-not-instrumented")
def test_not_instrumented(faulty):
    return for_gprof(link("thumb", [compile_object("thumb")]) if faulty else game())


@rule_case("gprof-partly-instrumented")
def test_partly_instrumented(faulty):
    more = compile_object("thumb", *([] if faulty else PG), source=callers(10))
    return for_gprof(game(more=[more]))


@rule_case("gprof-hook-undefined")
def test_hook_undefined(faulty):
    return for_gprof(game(profiler=profiler()[: 1 if faulty else 2]))


@rule_case("gprof-start-missing")
def test_start_missing(faulty):
    return for_gprof(game(start="") if faulty else game())


@rule_case("gprof-cleanup-missing")
def test_cleanup_missing(faulty):
    return for_gprof(game(stop="") if faulty else game())


@rule_case("gprof-name-mangled")
def test_name_mangled(faulty):
    report = for_gprof(game(file="start.cc" if faulty else "start.c"))
    assert "gprof-start-missing" not in report.rules
    return report


@rule_case("gprof-wrong-library")
def test_wrong_library(faulty):
    return for_gprof(game(start='monstartup("libgame")') if faulty else game())


@pytest.mark.parametrize(
    "target, finding",
    [
        ("libcodec.so", None),
        ("codec.so", None),
        ("/data/app/lib/arm/libcodec.so", None),
        ("/codec.so", "gprof-wrong-library"),
        ("libgame.so", "gprof-wrong-library"),
    ],
)
def test_one_library_starts_the_profiler_for_another(target, finding):
    members = {
        "lib/armeabi-v7a/libgame.so": game(start=f'monstartup("{target}")'),
        "lib/armeabi-v7a/libcodec.so": link("thumb", [compile_object("thumb", *PG)]),
        "lib/x86/libcodec.so": link("x86", [compile_object("x86", *PG)]),
    }
    report = for_gprof(make_apk("app.apk", members))

    def rules_of(member):
        found = [each for each in report["findings"] if each["location"]["path"].endswith(member)]
        return {each["rule"] for each in found if each["rule"].startswith("gprof-")}

    assert rules_of("armeabi-v7a/libcodec.so") == ({finding} if finding else set())
    assert rules_of("x86/libcodec.so") == {"gprof-hook-undefined", "gprof-start-missing"}


@rule_case("gprof-library-not-extracted")
def test_library_not_extracted(faulty):
    setting = f'android:extractNativeLibs="{"false" if faulty else "true"}"'
    return for_gprof(
        make_apk("app.apk", {"lib/armeabi-v7a/libgame.so": game()}, application=setting)
    )


@rule_case("gprof-profiler-instrumented")
def test_profiler_instrumented(faulty):
    return for_gprof(game(profiler=profiler("thumb", *(PG if faulty else []))))


@rule_case("gprof-profiler-abi")
def test_profiler_abi(faulty):
    run(f"llvm-ar{LLVM}", "rc", "libprofiler.a", *profiler("x86" if faulty else "thumb"))
    return for_gprof(copy(game(profiler=[]), "libgame.so"), "libprofiler.a")


def test_a_real_glibc_program_built_with_pg_is_ready():
    source = source_file("int f(int x) { return x * 3; }\nint main(int n) { return f(n) + 1; }")
    run("gcc", "-w", "-pg", source, "-o", "program")
    assert for_gprof("program").library["verdicts"]["gprof"] == "ready"
