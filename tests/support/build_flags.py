"""Picks modules and flags out of a verbose report on build files."""

from pathlib import Path

from support.tool import check, stackready, write


def audit(files, *options):
    """Writes the files, and checks the first."""
    for path, text in files.items():
        write(path, text)
    return check("--verbose", *options, next(iter(files)))


def refusal(files):
    """The message with which the first file is refused."""
    for path, text in files.items():
        write(path, text)
    result = stackready("check", next(iter(files)), timeout=60)
    assert result.status == 2, result.out
    return result.err


def config_of(report, **wanted):
    (only,) = [c for c in report["configs"] if all(c[key] == wanted[key] for key in wanted)]
    return only


def compile_flags(config, unit=0):
    return [flag["text"] for flag in config["units"][unit]["flags"]]


def link_flags(config):
    return [flag["text"] for flag in config["link_flags"]]


def origin_of(config, text):
    """The file name and line of the last flag with this text."""
    flags = [*config["units"][0]["flags"], *(config["link_flags"] or [])]
    flag = [flag for flag in flags if flag["text"] == text][-1]
    return Path(flag["path"]).name, flag["line"]


def said_at(report, name, line):
    """Everything that the findings at this line say."""
    return " ".join(
        f"{finding['message']} {finding.get('fix')}"
        for finding in report["findings"]
        if (Path(finding["location"]["path"]).name, finding["location"].get("line")) == (name, line)
    )
