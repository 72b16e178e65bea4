"""The rule format: the built-in files, and what users write."""

import re

import pytest
import yaml
from support.samples import app, frameless, good
from support.tool import ROOT, ask, check, stackready, write

RULE_FILES = sorted(ROOT.glob("rules/*/*.yaml"))
HEAD = "id: mine\nsubject: library\nseverity: warning\nmessage: hit {name}\n"


def test_each_built_in_rule_is_whole_and_named_as_its_file():
    listed = {rule["id"]: rule for rule in ask("rules")["rules"]}
    assert sorted(listed) == sorted(path.stem for path in RULE_FILES)
    for path in RULE_FILES:
        rule = yaml.safe_load(path.read_text())
        assert (rule["id"], rule["subject"]) == (path.stem, path.parent.name)
        assert rule["title"] == listed[path.stem]["title"]
        assert rule["explain"] and rule["fix"], path


def test_each_built_in_rule_has_a_firing_and_a_quiet_test():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    assert {path.stem for path in RULE_FILES} == set(re.findall(r'rule_case\("([^"]+)"\)', tests))


def test_the_reference_page_is_current():
    page = (ROOT / "docs" / "rules.md").read_text()
    assert page == stackready("rules", "--format", "markdown").out, "run: make docs"


def judge(body, target=None, *flags):
    write("mine.yaml", HEAD + body)
    return check(target or good(), "--rules", "mine.yaml", *flags)


@pytest.mark.parametrize(
    "body, fires",
    [
        ("when: {abi: arm64-v8a}", True),
        ("when: {abi: {in: [x86, x86_64]}}", False),
        ("when: {frames.percent: {ge: 100, le: 100}}", True),
        ("when: {frames.percent: {lt: 100}}", False),
        ("when: {name: {matches: '^libg.*\\.so$'}, arm32: false}", True),
        ("when: {frames.layouts: x29}", True),
        ("when: {thumb.percent: {ge: 0}}", False),
        ("when: {thumb.percent: {known: false}}", True),
        ("any: {abi: x86, kind: library}", True),
        ("any: [{abi: x86, kind: library}]", False),
        ("when: {kind: library}\nunless: {abi: x86, kind: library}", True),
        ("when: {kind: library}\nunless: [{abi: x86}, {kind: library}]", False),
        ("when: {min_sdk: {lt: 26}, abi: x86}", False),
    ],
)
def test_conditions(body, fires):
    assert ("mine" in judge(body).rules) == fires


def test_an_unknown_fact_gives_not_checked_and_never_a_pass():
    body = "breaks: [dwarf]\nwhen: {min_sdk: {lt: 26}}"
    report = judge(body, None, "--for", "dwarf")
    assert report.library["verdicts"]["dwarf"] == "unknown"
    assert report.finding("mine")["severity"] == "warning"
    assert "not checked" in report.finding("mine")["message"]
    assert (
        judge(body, app("a.apk", "arm64-v8a", good())).library["verdicts"]["dwarf"] == "not_ready"
    )


def test_a_pattern_that_runs_into_the_work_limit_is_not_checked():
    target = write("a" * 60 + ".so", good().read_bytes())
    assert (
        "work limit"
        in judge("when: {name: {matches: '^(a|a?)+$'}}", target).finding("mine")["message"]
    )


def test_the_first_fix_that_applies_is_used():
    fixes = "fix:\n- {when: {abi: x86}, default: a}\n"
    fixes += "- default: '{thumb.percent}'\n- default: '{{{abi}}}'"
    assert judge("when: {kind: library}\n" + fixes).finding("mine")["fix"] == "{arm64-v8a}"


def test_a_rule_in_a_folder_replaces_the_built_in_one_of_its_id():
    text = HEAD.replace("mine", "frame-pointer-missing") + "when: {frames.missing: {gt: 0}}"
    write("rules/team/frames.yml", text)
    write("rules/README.md", "not a rule")
    report = check(frameless(), "--rules", "rules")
    assert report.finding("frame-pointer-missing")["message"] == "hit libgame.so"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_rule_saved_on_windows_reads_the_same(encoding):
    write("mine.yaml", (HEAD + "when: {kind: library} # é").replace("\n", "\r\n").encode(encoding))
    assert check(good(), "--rules", "mine.yaml").finding("mine")["message"] == "hit libgame.so"


@pytest.mark.parametrize(
    "body, complaint",
    [
        ("wen: {abi: x86}", ":5: unknown key 'wen'; did you mean 'when'?"),
        ("when:\n  frames.mising: 1", ":6: unknown fact 'frames.mising'; did you mean"),
        ("when: {package.debuggable: true}", ":5: unknown fact"),
        ("when: {abi: {equals: x86}}", ":5: unknown test 'equals'"),
        ("when: {abi: {gt: 3}}", ":5: 'gt' tests a number"),
        ("when: {code.size: big}", ":5: 'code.size' takes a number"),
        ("when: {name: {matches: '('}}", ":5: bad pattern"),
        ("when: {abi: x86}\nwhen: {abi: x86}", ":6: duplicate key 'when'"),
        ("when: {abi: x86}\nfix: use {nmae}", ":6: unknown fact 'nmae'"),
        ("when: {abi: x86}\nfix: a } b", ":6: a lone '}'"),
        ("when: {abi: x86}\nfix: a {abi|b|c}", ":6: a choice of words takes a count"),
        ("when: {abi: x86}\nfix: a {frames.missing|b}", ":6: a choice of words takes a count"),
        ("when: {abi: x86}\nbreaks: [frames]", ":6: unknown value 'frames'"),
        ("when: {abi: x86}\n---\nid: two", ":6: a second YAML document"),
        ("when: [\n", "not valid YAML"),
        ("title: no condition", ":1: a rule needs 'when' or 'any'"),
        ("when: " + "[" * 100, "nested over"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(body, complaint):
    write("mine.yaml", HEAD + body)
    result = stackready("check", good(), "--rules", "mine.yaml")
    assert (result.status, result.out) == (2, "")
    assert result.err.startswith("stackready: mine.yaml:") and complaint in result.err
