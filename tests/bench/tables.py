"""Prints Markdown tables, and puts them between their marks in a page."""

import re


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    assert all(len(line) == len(heading) for line in lines)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def rewrite(page, blocks):
    """Each block replaces what stands between <!-- NAME --> and <!-- end -->."""
    text = page.read_text()
    for name, block in blocks.items():
        marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        text, count = marked.subn(lambda found: f"{found[1]}\n{block}\n{found[2]}", text)
        if count != 1:
            raise SystemExit(f"{page}: needs one <!-- {name} --> and an <!-- end --> after it")
    page.write_text(text)
