"""Settings, baselines and `diff`: the CI gate."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from support.manual import ANDROID_MK, steps_of
from support.recording import Recording
from support.samples import CODEC, app, callers, combined, copy, frameless, good, hopeless
from support.tool import FIXTURES, ROOT, ask, check, stackready, write
from support.toolchain import KEEP_FRAMES, NO_TABLES, OMIT_FRAMES, source_file, stripped


def settings(text):
    return write(".stackready.yaml", text)


def release(path, optimisation, broken=()):
    """A legacy app: a vendor's library and an old one never had frame pointers."""
    libraries = [
        frameless("arm64", optimisation, name="libvendor.so", source=CODEC),
        frameless("arm64", optimisation, name="libold.so", source=callers(len(path))),
    ]
    for name in ("libui.so", "libphysics.so"):
        libraries.append((frameless if name in broken else good)("arm64", optimisation, name=name))
    return app(path, "arm64-v8a", *libraries, application="")


def test_a_teams_story():
    gate = ["--for", "fp", "--fail-on", "warning"]
    legacy = release("app-1.0.apk", "-O2")
    assert stackready("check", legacy, *gate).status == 1
    assert stackready("check", legacy, *gate, "--write-baseline", "known.yaml").status == 0
    gate += ["--baseline", "known.yaml"]
    assert stackready("check", legacy, *gate).status == 0

    rebuilt = release("game-nightly-1.1.apk", "-O1")
    assert check(rebuilt)["libraries"][0]["build_id"] != check(legacy)["libraries"][0]["build_id"]
    assert stackready("check", rebuilt, *gate).status == 0

    regressed = release("game-1.2.apk", "-O1", broken=["libphysics.so"])
    for output_format in ("text", "markdown", "sarif"):
        result = stackready("check", regressed, *gate, "--format", output_format)
        assert result.status == 1 and "libphysics.so" in result.out
        assert not any(name in result.out for name in ("libvendor", "libold", "libui"))
    assert {f["subject"]["name"] for f in check(regressed, *gate)["findings"]} == {"libphysics.so"}


def partly_frameless(count):
    return combined(
        "arm64", (callers(200), *KEEP_FRAMES), (callers(count, "bad", "bad.c"), *OMIT_FRAMES)
    )


@pytest.mark.parametrize("count, status", [(30, 0), (32, 0), (25, 0), (80, 1)])
def test_a_known_finding_fails_again_only_when_it_gets_worse(count, status):
    stackready("check", partly_frameless(30), "--for", "fp", "--write-baseline", "known.yaml")
    result = stackready("check", partly_frameless(count), "--for", "fp", "--baseline", "known.yaml")
    assert result.status == status
    assert ("worse than in the baseline" in result.out) == bool(status)


def test_the_baseline_is_sorted_with_a_line_for_each_finding():
    libraries = [copy(frameless(), name) for name in ("z.so", "a'\"é: #.so", "m.so")]
    stackready("check", *libraries, "--write-baseline", "one.yaml")
    stackready("check", *reversed(libraries), "--write-baseline", "two.yaml")
    text = Path("one.yaml").read_text()
    assert text == Path("two.yaml").read_text()
    document = yaml.safe_load(text)
    assert document["version"] == 1
    assert [entry["name"] for entry in document["findings"]] == ["a'\"é: #.so", "m.so", "z.so"]
    assert len(text.splitlines()) == 3 + len(document["findings"])
    assert check(*libraries, "--baseline", "one.yaml")["findings"] == []


def test_a_baseline_knows_a_recording_under_another_name():
    recording = Recording()
    recording.sample([recording.map_elf(good())], count=100)
    recording.lost(100)
    assert "profile-lost-samples" in ask("diagnose", recording.write("run-1.data")).rules
    stackready("diagnose", "run-1.data", "--write-baseline", "known.yaml")
    os.rename("run-1.data", "run-2.data")
    assert ask("diagnose", "run-2.data", "--baseline", "known.yaml")["findings"] == []


def test_a_known_warning_that_can_no_longer_be_checked_is_worse():
    rule = {"id": "ours", "title": "T", "severity": "warning", "subject": "library"}
    rule |= {"degrades": ["fp"], "when": {"packing.too_new": True}, "message": "m"}
    table = source_file("static char cell; void *const cells[] = {&cell, &cell, &cell};")
    packed = combined("arm64", (table,), ldflags=["-Wl,--pack-dyn-relocs=android"])
    gate = [packed, "--rules", write("rule.yaml", yaml.dump(rule)), "--for", "fp"]
    stackready("check", *gate, "--min-sdk", 21, "--write-baseline", "known.yaml")
    assert "rule: ours" in Path("known.yaml").read_text()
    assert check(*gate, "--min-sdk", 21, "--baseline", "known.yaml")["findings"] == []
    assert check(*gate, "--baseline", "known.yaml").finding("ours")["undecided"]


@pytest.mark.parametrize("folder", [".", "jni"])
def test_ignored_paths_do_not_depend_on_the_working_directory(folder):
    app("out/app.apk", "arm64-v8a", frameless())
    write("jni/Android.mk", ANDROID_MK)
    settings(
        "inputs: [.]\nmethods: fp\nabis: arm64-v8a\nignore:\n"
        "- {library: ^out/, reason: r}\n- {source: ^jni/Android, reason: r}"
    )
    report = check(cwd=folder)
    assert report.status == 0 and not any("unused" in line for line in report["notices"])
    assert check("..", "--no-settings", "--for", "fp", cwd="jni").status == 1


def test_ignoring_a_library_does_not_ignore_an_app_of_that_name():
    settings("ignore: [{library: game, reason: r}]")
    report = check(app("game.apk", "arm64-v8a", frameless(), application=""))
    assert report.rules == {"app-not-profileable"}


def test_the_pipelines_in_the_manual_write_reports_that_can_fail():
    steps = [step.command for step in steps_of(ROOT / "docs/ci.md")]
    shown = [step for step in steps if "junit" in step or "markdown" in step]
    assert shown and not any("--fail-on never" in step for step in shown)


def test_version_1_files_stay_readable():
    for stored in (FIXTURES / "formats").glob("*"):
        copy(stored, stored.name)
    result = stackready("check", release("app.apk", "-O2"), "--settings", "settings-1.yaml")
    assert result.status == 0, result.out + result.err
    assert "hides 2 known findings" in result.out


def test_no_baseline_is_written_from_an_incomplete_audit():
    write("known.yaml", "precious")
    assert stackready("check", good(), "missing.so", "--write-baseline", "known.yaml").status == 2
    assert Path("known.yaml").read_text() == "precious"


@pytest.mark.parametrize(
    "content, complaint",
    [
        (None, "--write-baseline"),
        ("", "not a baseline"),
        ("version: 2\nfindings: []", "newer stackready"),
        ("version: 1\nfindings:\n- {name: a}", "known.yaml:3: "),
    ],
)
def test_a_bad_baseline_is_no_pass(content, complaint):
    if content is not None:
        write("known.yaml", content)
    result = stackready("check", good(), "--baseline", "known.yaml")
    assert result.status == 2 and complaint in result.err


def test_settings_are_found_upward_and_flags_override_them():
    app("out/app.apk", "arm64-v8a", frameless())
    copy(frameless(), "out/obj/libgame.so")
    settings("inputs: out/app.apk\nsymbols: [out/obj]\nmethods: [fp]")
    os.makedirs("src/deep")
    report = check(cwd="src/deep")
    assert (report.status, report.library["symbols"]["relation"]) == (1, "match")
    assert check("--for", "dwarf", cwd="src/deep").status == 0
    assert check("--fail-on", "never").status == 0
    assert check("out/app.apk", "--no-settings").library["symbols"] is None


@pytest.mark.parametrize(
    "text, status",
    [
        ("", 1),
        ("fail_on: never", 0),
        ("severities: {frame-pointer-missing: warning}", 0),
        ("severities: {frame-pointer-missing: off}", 0),
        ("thresholds: {frame-pointer-missing: 50}", 0),
        ("thresholds: {frame-pointer-missing: 20}", 1),
        ("ignore: [{rule: frame-pointer-missing, reason: r}]", 0),
        ("ignore: [{library: '^libgame', reason: r}]", 0),
        ("ignore: [{library: '^libgame', abi: x86, reason: r}]", 1),
        ("ignore: [{library: 'lib/arm64-v8a/', reason: r}]", 0),
        ("ignore: [{library: 'app', reason: r}]", 1),
        ("ignore: [{source: 'codec\\.c$', reason: r}]", 0),
        ("ignore: [{source: 'codec\\.c$', rule: unwind-tables-missing, reason: r}]", 1),
        ("ignore: [{function: 'decode|coefficient', reason: r}]", 0),
        ("ignore: [{function: '^decode_block$', reason: r}]", 1),
    ],
)
def test_settings_change_the_gate_but_never_the_verdict(text, status):
    built = combined("arm64", (CODEC, *OMIT_FRAMES))
    settings(text)
    report = check(app("app.apk", "arm64-v8a", built), "--symbols", built, "--for", "fp")
    assert report.status == status
    assert report.library["verdicts"]["fp"] == "not_ready"


def test_a_severity_can_be_raised():
    settings("severities: {build-id-missing: error}")
    assert check(good(ldflags=["-Wl,--build-id=none"])).status == 1


def test_an_unused_ignore_is_reported():
    settings("ignore:\n- {library: game, reason: used}\n- {library: gone, reason: was a prebuilt}")
    out = stackready("check", frameless()).out
    assert ".stackready.yaml:3: unused ignore (was a prebuilt)" in out
    assert out.count("unused") == 1


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("method: [fp]", ":1: unknown key 'method'; did you mean 'methods'?"),
        ("\nmethods: [dwraf]", ":2: unknown value 'dwraf'; did you mean 'dwarf'?"),
        ("severities:\n  thumb-frame: off", ":2: unknown rule 'thumb-frame'; did you mean"),
        ("thresholds: {build-id-missing: 3}", "measures nothing"),
        ("ignore:\n- library: x", ":2: an ignore needs a 'reason'"),
        ("ignore:\n- reason: x", ":2: an ignore needs a rule"),
        ("ignore:\n- {libary: x, reason: y}", "did you mean 'library'?"),
        ("ignore:\n- {library: x, reason: ' '}", ":2: an ignore needs a 'reason'"),
        ("ignore:\n- {library: '', reason: y}", ":2: an empty 'library' would ignore everything"),
        ("ignore:\n- {library: '*.so', reason: y}", "a regular expression"),
        ("ignore:\n- libvendor.so", ":2: write an ignore as"),
        ("inputs: [out/*.apk]", ":1: wildcards are not expanded in 'out/*.apk'"),
        ("symbols: ['']", ":1: 'symbols' has an empty path"),
        ("baseline: ''", ":1: 'baseline' has an empty path"),
        ("thresholds: {frame-pointer-missing: 500}", "give 0 to 100"),
        ("ignore:\n- {library: x, rule: [], reason: y}", ":2: an empty 'rule' would match"),
        ("ignore:\n\t- library: x", ":2: not valid YAML: a tab in the indentation"),
        ("severities:\n  a: off\n  \tb: off", ":3: not valid YAML: a tab in the indentation"),
        ("# é\nmethods: @fp\t", ":2: not valid YAML: found character"),
        ("min_whole: 90", "from 0 to 1"),
        ("version: 7\nfuture: key", "newer stackready"),
    ],
)
def test_bad_settings_are_refused_with_their_line(text, complaint):
    settings(text)
    result = stackready("check", good())
    assert (result.status, result.out) == (2, "")
    assert complaint in result.err


def test_init_writes_settings_that_a_bare_check_uses():
    app("app/build/outputs/apk/release/app.apk", "arm64-v8a", frameless())
    assert stackready("init").status == 0
    assert yaml.safe_load(Path(".stackready.yaml").read_text())["methods"] == ["dwarf"]
    assert check().status == 0
    app("app/build/outputs/apk/release/app.apk", "arm64-v8a", good("arm64", *NO_TABLES))
    assert check().status == 1
    assert "already here" in stackready("init").err


@pytest.mark.parametrize("flags", [[], ["--for", "fp", "--abi", "arm64-v8a"]])
def test_init_with_a_baseline_passes_until_something_new_breaks(flags):
    legacy = [good(name="libui.so"), good(name="libnet.so"), hopeless(name="libvendor.so")]
    app("out/app-1.apk", "arm64-v8a", *legacy)
    assert stackready("init", "out", "--write-baseline", "known.yaml", *flags).status == 0
    assert check()["findings"] == []
    assert check("out", "--no-settings").status == 1
    os.remove("out/app-1.apk")
    app("out/app-2.apk", "arm64-v8a", hopeless(name="libui.so"), *legacy[1:])
    report = check()
    assert report.status == 1
    assert {finding["subject"]["name"] for finding in report["findings"]} == {"libui.so"}


def test_init_neither_replaces_a_baseline_nor_writes_a_partial_one():
    write("known.yaml", "precious")
    assert stackready("init", good(), "--write-baseline", "known.yaml").status == 2
    assert stackready("init", good(), "missing.so", "--write-baseline", "new.yaml").status == 2
    assert os.listdir() == ["known.yaml"] and Path("known.yaml").read_text() == "precious"


def test_a_project_that_was_built_at_init_does_not_pass_unbuilt():
    write("jni/Android.mk", ANDROID_MK)
    app("out/app.apk", "arm64-v8a", frameless())
    assert "Only dwarf is required" in stackready("init", "--abi", "arm64-v8a").out
    assert check().status == 0
    shutil.rmtree("out")
    report = check()
    assert report.status == 2 and "no built library; build first" in report.err
    assert check("jni").status == 0


def test_init_writes_paths_that_another_checkout_has():
    app("one/app.apk", "arm64-v8a", good())
    copy(good(), "one/obj/libgame.so")
    here = Path("one").resolve()
    paths = [here / "app.apk", "--symbols", here / "obj", "--write-baseline", here / "known.yaml"]
    assert stackready("init", *paths, cwd="one").status == 0
    os.rename("one", "two")
    assert check(cwd="two").status == 0


@pytest.mark.parametrize("more", [["typo.apk"], ["--write-baseline", "./.stackready.yaml"]])
def test_init_writes_no_settings_that_check_would_refuse(more):
    assert stackready("init", good(), *more).status == 2
    assert os.listdir() == []


def test_init_in_an_empty_folder_writes_nothing():
    assert stackready("init").status == 2
    assert os.listdir() == []


def changes(*arguments):
    report = ask("diff", *arguments)
    return report.status, {(c["aspect"], c["trend"]): c for c in report["changes"]}


def test_diff_names_the_functions_that_lost_their_frames():
    before, after = (combined("arm64", (CODEC, *flags)) for flags in (KEEP_FRAMES, OMIT_FRAMES))
    old, new = app("old.apk", "arm64-v8a", before), app("new.apk", "arm64-v8a", after)
    symbols = ["--symbols", before, "--symbols", after]
    stackready("check", old, *symbols, "--format", "json", "-o", "old.json")
    for start in (old, "old.json"):
        status, found = changes(start, new, *symbols)
        assert status == 1
        assert found["fp", "worse"]["message"] == "was ready, is not_ready"
        lost = set(found["frames", "worse"]["functions"])
        assert lost == {"read_coefficient", "decode_block", "codec_decode_frame"}
    status, found = changes(new, old, *symbols)
    assert status == 0 and {trend for _, trend in found} == {"better"}
    assert "decode_block" in stackready("diff", old, new, *symbols).out


def test_diff_sees_tables_symbols_and_libraries():
    assert ("tables", "worse") in changes(stripped(frameless()), stripped(hopeless()))[1]
    assert ("symbols", "worse") in changes(good(), stripped(good()))[1]
    assert changes(good(), good("arm64", "-O1")) == (0, {})
    old = app("old.apk", "arm64-v8a", good())
    new = app("new.apk", "arm64-v8a", good(), hopeless(name="libnew.so"))
    assert changes(old, new)[1]["library", "worse"]["library"] == "libnew.so"


@pytest.mark.parametrize("content", ["{", '{"schema": 1}', '{"schema": 1, "libraries": [3]}'])
def test_diff_refuses_what_is_no_report(content):
    write("old.json", content)
    result = stackready("diff", "old.json", good())
    assert result.status == 2 and result.err.startswith("stackready: old.json")


def test_diff_does_not_pass_what_it_did_not_compare():
    old = app("old.apk", "arm64-v8a", good(name="liba.so"), good(name="libb.so"))
    other = app("new.apk", "arm64-v8a", frameless(name="libc.so"))
    stackready("check", old, "--format", "json", "-o", "old.json")
    stackready("check", old, "missing.so", "--format", "json", "-o", "part.json")
    for arguments, complaint in [
        ([old, other], "no library of the same name"),
        (["old.json", "old.json", "--abi", "x86"], "no library for the chosen ABIs"),
        ([old, "part.json"], "could not read all its inputs"),
    ]:
        result = stackready("diff", *arguments)
        assert result.status == 2 and complaint in result.err


@pytest.mark.parametrize("symbol", ["step.llvm.{}", "_Z4stepi.constprop.{}"])
def test_diff_knows_a_function_that_the_compiler_renumbered(symbol):
    text = 'int next(int);\nint f(int) __asm__("%s");\nint f(int x) { return next(x) * next(1); }\n'
    builds = [frameless(source=source_file(text % symbol.format(n))) for n in (17, 42)]
    assert changes(*builds) == (0, {})


def test_diff_takes_no_doubt_for_a_gain_and_points_to_forgotten_symbols():
    built = app("app.apk", "arm64-v8a", frameless())
    saved = check(built, "--symbols", frameless())
    write("old.json", json.dumps(saved))
    assert "--symbols" in changes("old.json", built)[1]["symbols", "worse"]["message"]
    saved.library["verdicts"]["fp"] = "unknown"
    write("new.json", json.dumps(saved))
    assert set(changes("old.json", "new.json")[1]) == {("fp", "neutral")}
