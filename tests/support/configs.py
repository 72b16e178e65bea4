"""Writes small projects, and looks at what stackready makes of their build files."""

from pathlib import Path

from support.tool import check, stackready, write


def project(files):
    """Writes the files, and returns the path of the first."""
    return [write(name, text) for name, text in files.items()][0]


def audit(path, *arguments):
    return check(path, "--verbose", *arguments)


def configs(path, *arguments):
    return audit(path, *arguments)["configs"]


def config_of(report, **wanted):
    (only,) = [c for c in report["configs"] if all(c[key] == wanted[key] for key in wanted)]
    return only


def config(path, *arguments):
    return config_of(audit(path, *arguments))


def refusal(path, *arguments):
    result = stackready("check", path, *arguments, timeout=60)
    assert result.status == 2, result.out
    return result.err


def compile_flags(config, unit=0):
    return [flag["text"] for flag in config["units"][unit]["flags"]]


def link_flags(config):
    return [flag["text"] for flag in config["link_flags"]]


def written(flags):
    return [flag["text"] for flag in flags if flag["source"] == "written"]


def place(location):
    return Path(location["path"]).name, location.get("line")


def origin_of(config, text):
    """The file name and line of the last such flag, in the first unit or else in the link."""
    flags = [*(config["link_flags"] or []), *config["units"][0]["flags"]]
    return place([flag for flag in flags if flag["text"] == text][-1])


def remarks(path, *arguments):
    """The file names and lines of the findings, by rule."""
    found = {}
    for finding in check(path, *arguments)["findings"]:
        found.setdefault(finding["rule"], []).append(place(finding["location"]))
    return found


def said_at(report, name, line):
    """Everything that the findings at this line say."""
    return " ".join(
        f"{finding['message']} {finding.get('fix')}"
        for finding in report["findings"]
        if place(finding["location"]) == (name, line)
    )
