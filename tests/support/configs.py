"""Writes small projects, and looks at what stackready makes of their build files."""

from support.tool import check, stackready, write


def project(folder, files):
    """Returns the path of the first file."""
    return [write(folder / name, text) for name, text in files.items()][0]


def configs(path, *arguments):
    return check(path, "--verbose", *arguments)["configs"]


def config(path, *arguments):
    (only,) = configs(path, *arguments)
    return only


def written(flags):
    return [flag["text"] for flag in flags if flag["source"] == "written"]


def where(flags, text):
    """The file name and line of the last such flag."""
    flag = [flag for flag in flags if flag["text"] == text][-1]
    return flag["path"].rsplit("/", 1)[-1], flag["line"]


def refusal(path, *arguments):
    result = stackready("check", path, *arguments, timeout=60)
    assert result.status == 2, result.out
    return result.err


def remarks(path, *arguments):
    """The file names and lines of the findings, by rule."""
    found = {}
    for finding in check(path, *arguments)["findings"]:
        location = finding["location"]
        place = (location["path"].rsplit("/", 1)[-1], location.get("line"))
        found.setdefault(finding["rule"], []).append(place)
    return found
