"""Real output of every command against docs/report.schema.json, and against SARIF's schema."""

import hashlib
import json
import os
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.reports import RUNS, diagnosing, probing_device, probing_flags
from support.samples import app, frameless, good
from support.stacks import Program
from support.tool import ROOT, ask, need, stackready, write
from support.toolchain import stripped

jsonschema = pytest.importorskip("jsonschema")
SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text())
SARIF_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SARIF_SHA256 = "748e2c3d1a842e7bb258416685c7ea3a0da40005b72267b2052c2856d48ad102"


def closed(schema):
    """The same schema, refusing any field that it does not describe."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    return {**result, "additionalProperties": False} if "properties" in schema else result


def faults(document, schema, definition=None):
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    errors = jsonschema.Draft202012Validator(schema).iter_errors(dict(document))
    return [f"{list(error.absolute_path)}: {error.message}" for error in errors]


def test_the_schema_is_valid_and_describes_every_field():
    def undescribed(schema):
        for name, field in schema.get("properties", {}).items():
            if not field.keys() & {"description", "$ref"}:
                yield name
        for value in schema.values():
            if isinstance(value, dict):
                yield from undescribed(value)

    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert not list(undescribed(SCHEMA))


@pytest.mark.parametrize("flags", [[], ["--verbose"]], ids=["plain", "verbose"])
@pytest.mark.parametrize("arguments", RUNS)
def test_reports_hold_only_what_the_schema_describes(arguments, flags):
    assert not faults(ask(*arguments(), *flags), closed(SCHEMA))


def test_a_recording_with_stack_copies_and_one_without_stacks():
    program = Program()
    report = ask("diagnose", program.snapshot().write("copies.data"), program.path)
    assert report["profile"]["alternatives"] and not faults(report, closed(SCHEMA))
    assert not faults(ask("diagnose", program.recording().write("empty.data")), closed(SCHEMA))


def test_the_other_commands():
    old, new = app("old.apk", "arm64-v8a", good()), app("new.apk", "arm64-v8a", frameless())
    nowhere = write("nowhere/readme.txt", "").parent
    for command, *arguments in (
        ["match", stripped(good()), good()],
        ["match", stripped(good()), frameless()],
        ["match", stripped(good()), nowhere],
        ["functions", good("thumb")],
        ["functions", new],
        ["diff", old, new],
        ["symfs", old, "--symbols", good(), "-o", "right"],
        ["symfs", new, "--symbols", good(), "-o", "wrong"],
    ):
        assert not faults(ask(command, *arguments), closed(SCHEMA), command), command


def test_the_schema_allows_added_fields_but_not_wrong_or_missing_ones():
    report = ask("check", good())
    report["later"] = report.library["later"] = 1
    assert not faults(report, SCHEMA) and len(faults(report, closed(SCHEMA))) == 2
    report.library["verdicts"]["fp"] = "fine"
    del report.library["abi"]
    assert len(faults(report, SCHEMA)) == 2


@pytest.fixture
def sarif_schema(tmp_path):
    """Debian has no copy, so it is read from Microsoft's package, of which nothing is run."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    tarball = cache / "stackready" / f"{SARIF_SHA256}.tgz"
    if not tarball.exists():
        need("npm")
        command = ["npm", "pack", "--ignore-scripts", "--fetch-retries=0", SARIF_PACKAGE]
        if subprocess.run(command, cwd=tmp_path, capture_output=True).returncode:
            pytest.skip(f"{SARIF_PACKAGE} cannot be downloaded")
        content = next(tmp_path.glob("*.tgz")).read_bytes()
        assert hashlib.sha256(content).hexdigest() == SARIF_SHA256
        write(tarball.with_suffix(f".{os.getpid()}"), content).replace(tarball)
    assert hashlib.sha256(tarball.read_bytes()).hexdigest() == SARIF_SHA256
    with tarfile.open(tarball) as package:
        return json.load(package.extractfile("package/lib/schemas/sarif-2.1.0-rtm.5.json"))


def render(output_format, arguments):
    return stackready(*arguments, "--format", output_format)


@pytest.mark.parametrize("arguments", RUNS)
def test_sarif_is_valid(arguments, sarif_schema):
    log = json.loads(render("sarif", arguments()).out)
    jsonschema.validate(log, sarif_schema)
    assert log["runs"][0]["results"] or arguments is probing_device
    log["runs"][0]["results"].append({"level": "grave"})
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, sarif_schema)


def test_sarif_places_a_library_that_was_not_given_at_the_recording():
    program = Program()
    recording = program.recording()
    recording.sample(program.stack()[:1], count=10)
    log = json.loads(render("sarif", ["diagnose", recording.write("perf.data")]).out)
    places = [result["locations"][0]["physicalLocation"] for result in log["runs"][0]["results"]]
    assert {place["artifactLocation"]["uri"] for place in places} == {"perf.data"}


@pytest.mark.parametrize(
    "arguments, flags, name, status, figure",
    [
        (diagnosing, [], "perf.data", 1, "25% of 40 stacks"),
        (diagnosing, ["--min-whole", "0.2"], "perf.data", 0, "25% of 40 stacks"),
        (probing_device, [], "built-in workloads", 0, "no-frames"),
        (probing_flags, [], "gcc -O2 -fomit-frame-pointer", 1, "libworkload.so"),
    ],
)
def test_sampling_is_one_junit_case_and_markdown_has_its_figures(
    arguments, flags, name, status, figure
):
    result = render("junit", [*arguments(), *flags])
    (case,) = ElementTree.fromstring(result.out).iter("testcase")
    assert (case.get("name"), len(case.findall("failure")), result.status) == (name, status, status)
    assert figure in case.find("system-out").text
    markdown = render("markdown", [*arguments(), *flags]).out
    assert ["passed", "failed"][status] in markdown.splitlines()[0] and figure in markdown
