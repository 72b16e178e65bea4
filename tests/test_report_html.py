"""The HTML report, as Chromium shows it."""

import json
import os
import re
from pathlib import Path

import pytest
from support.browser import show, start_chromium
from support.reports import RUNS, checking, diagnosing, probing_device
from support.samples import app, callers, frameless, good, hopeless
from support.tool import stackready, write
from support.toolchain import KEEP_FRAMES, NO_TABLES, OMIT_FRAMES, library, make_apk, source_file

MARKUP = "'\"><img src=x onerror=document.title=1><script>document.title=1<\\script>&amp;<!--"
ARROW_UP, ARROW_RIGHT, ARROW_DOWN, ENTER, ESCAPE = "\ue013\ue014\ue015\ue007\ue00c"


def in_browser(test):
    """One group, so that Chromium starts once."""
    return pytest.mark.browser(pytest.mark.xdist_group("browser")(test))


@pytest.fixture(scope="module")
def browser():
    chromium = start_chromium()
    yield chromium
    chromium.quit()


def page(*arguments):
    stackready(*arguments, "--format", "html", "-o", "report.html")
    return Path("report.html")


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return browser.execute_script(script, selector)


def assert_quiet_and_narrow(browser):
    """No error or blocked load, no request but for the page, and nothing wider than the screen."""
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [event["params"]["request"]["url"] for event in requests] == [browser.current_url]
    overflowing = """
        document.querySelectorAll("details").forEach(details => details.open = true);
        return [...document.querySelectorAll("html, .card, .scroll, pre")]
            .filter(element => element.scrollWidth > element.clientWidth)
            .map(element => element.outerHTML.slice(0, 80))"""
    assert browser.execute_script(overflowing) == []


@pytest.mark.parametrize("arguments", [checking, diagnosing])
def test_the_same_files_give_the_same_bytes(arguments):
    first = page(*arguments(), "--jobs", "1").read_bytes()
    assert first == page(*arguments(), "--jobs", "4").read_bytes()


def test_size_is_bounded_and_a_large_library_crowds_out_no_other():
    large = library("arm64", *OMIT_FRAMES, "-O0", source=callers(6000), name="liblarge.so")
    html = page("check", large, frameless()).read_text()
    assert len(html) < 1_000_000 and "5,000 of 6,0" in html
    assert max(map(len, re.findall(r'<svg class="map".*?</svg>', html))) < 4000
    small = page("check", frameless()).read_text()
    assert html.count("<td>libgame.so") == small.count("<td>libgame.so") > 0
    assert page("check", large, "--verbose").read_text().count("<td>liblarge.so") == 6000


def test_a_baseline_leaves_only_the_library_that_got_worse():
    legacy = frameless(name="libold.so")
    stackready("check", app("a.apk", "arm64-v8a", legacy, good()), "--write-baseline", "known")
    worse = app("b.apk", "arm64-v8a", legacy, frameless())
    html = page("check", worse, "--baseline", "known").read_text()
    assert "libgame.so" in html and "libold.so" not in html


@in_browser
@pytest.mark.parametrize("arguments", RUNS)
def test_a_page_loads_nothing_and_fits_a_phone(browser, arguments):
    show(browser, page(*arguments()), width=360)
    assert_quiet_and_narrow(browser)
    dead_links = "return [...document.links].filter(a => !document.querySelector(a.hash)).length"
    assert browser.execute_script(dead_links) == 0


@in_browser
def test_the_policy_refuses_any_other_script_or_image(browser):
    html = page("check", good()).read_text()
    intruder = '<script>document.title = "ran"</script><img src="x.svg"></main>'
    write("x.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="5" height="5"/>')
    show(browser, write("changed.html", html.replace("</main>", intruder)))
    assert browser.title == "stackready check passed"
    assert find(browser, "img")[0].get_property("naturalWidth") == 0


@in_browser
def test_it_reads_without_script_in_both_schemes(browser):
    report, backgrounds = page(*checking()), set()
    for scheme in ("light", "dark"):
        show(browser, report, scheme=scheme, script=False)
        backgrounds.add(find(browser, "body")[0].value_of_css_property("background-color"))
    assert len(backgrounds) == 2
    assert find(browser, "h1")[0].text.startswith("Incomplete")
    assert "missing.so" in find(browser, "#problems")[0].text
    rows = {
        row.text.split()[0]: " ".join(row.text.split())
        for row in find(browser, "#libraries .card:nth-of-type(2) tbody tr")
    }
    assert rows["libgame.so"] == "libgame.so 100% 100% match ready ready"
    assert rows["libui.so"] == "libui.so 0% 100% - not ready ready"
    assert "ui arm64-v8a omitted" in find(browser, "#configs")[0].text
    assert "-fno-omit-frame-pointer" in find(browser, "#findings")[0].text
    assert find(browser, ".offenders tbody tr")[0].is_displayed()
    assert not find(browser, "input")[0].is_displayed()


@in_browser
def test_the_map_shows_what_the_flags_kept(browser):
    builds = {
        "both": KEEP_FRAMES,
        "table": OMIT_FRAMES,
        "record": KEEP_FRAMES + NO_TABLES,
        "neither": OMIT_FRAMES + NO_TABLES,
    }
    files = [
        library("arm64", *flags, source=callers(20), name=f"{name}.so")
        for name, flags in builds.items()
    ]
    show(browser, page("check", *files))
    middles = """return [...document.querySelectorAll(".libraries tbody tr")].map(row => {
        row.scrollIntoView({block: "center"});
        const box = row.querySelector(".map").getBoundingClientRect();
        const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
        return [row.cells[0].textContent, top.getAttribute("class")];
    })"""
    assert dict(browser.execute_script(middles)) == {f"{name}.so": name for name in builds}


@in_browser
def test_search_filters_by_every_word(browser):
    steps = frameless(source=callers(70), name="libsteps.so")
    hops = hopeless(source=callers(3, "hop"), name="libhops.so")
    show(browser, page("check", app("app.apk", "arm64-v8a", steps, hops)))
    assert len(texts(browser, ".offenders code")) == 50
    find(browser, "#functions button")[0].click()
    assert len(texts(browser, ".offenders code")) == 73
    (search,) = find(browser, "input")
    for words, names in (
        ("STEP69", {"step69"}),
        ("unwind arm64", {"hop0", "hop1", "hop2"}),
        ("libhops hop1", {"hop1"}),
        (".*", set()),
    ):
        search.clear()
        search.send_keys(words)
        assert set(texts(browser, ".offenders code")) == names
        assert texts(browser, "output") == [f"{len(names)} of 73"]


def widths(browser):
    """Of the flame graph's visible boxes, in percent, by their style and label."""
    script = """return [...document.querySelectorAll(".flame svg")].map(box => [
        `${box.classList[0]} ${box.querySelector("text").textContent}`,
        parseFloat(box.getAttribute("width"))])"""
    return {label: width for label, width in browser.execute_script(script) if width}


@in_browser
def test_the_flame_graph_marks_the_break_and_zooms(browser):
    report = page(*diagnosing())
    show(browser, report, script=False)
    drawn = widths(browser)
    assert drawn["group broken: profile-no-frame-record in game"] == 75
    assert (drawn["break ▲ middle"], drawn["past _start"], drawn["sound inner"]) == (75, 75, 75)
    assert (drawn["group whole"], drawn["sound outer"]) == (25, 25)

    show(browser, report)
    assert widths(browser) == drawn
    (panel,) = find(browser, ".selection")
    assert "middle" in panel.text and "frame record" in panel.text
    find(browser, ".selection a")[0].click()
    assert "-fno-omit-frame-pointer" in find(browser, ":target")[0].text

    (graph,) = find(browser, ".flame")
    graph.send_keys(ARROW_UP, ARROW_UP, ARROW_RIGHT, ARROW_DOWN, ARROW_DOWN)
    assert panel.text.startswith("outer\n25%") and widths(browser) == drawn
    graph.send_keys(ENTER)
    assert widths(browser)["sound outer"] == 100 and "break ▲ middle" not in widths(browser)
    graph.send_keys(ESCAPE)
    assert widths(browser) == drawn

    centre = """arguments[0].scrollIntoView({block: "center"});
        const box = arguments[0].getBoundingClientRect();
        return {x: box.x + box.width / 2, y: box.y + box.height / 2}"""
    point = browser.execute_script(centre, find(browser, ".flame .break rect")[0])
    for kind, points in (("touchStart", [point]), ("touchEnd", [])):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert widths(browser)["break ▲ middle"] == 100
    find(browser, "#flame button")[0].click()
    assert widths(browser) == drawn


@in_browser
def test_a_probe_shows_each_workload(browser):
    show(browser, page(*probing_device()))
    rows = [row.text.split() for row in find(browser, "#device tbody tr")]
    frameless_row = next(row for row in rows if row[0] == "no-frames")
    assert frameless_row[2:4] == ["none", "0%"]


def hostile_check():
    symbol = (MARKUP + "</script></title>" + "w" * 200).replace("\\", "/").replace('"', "")
    source = source_file(
        f'int next(int); int odd(int) __asm__("\\377{symbol}");\n'
        "int odd(int x) { return next(x) * next(x + 1); }"
    )
    members = {f"lib/arm64-v8a/{MARKUP}.so": frameless(source=source)}
    return ["check", make_apk(os.fsdecode(b"\xff") + MARKUP + ".apk", members), MARKUP]


def hostile_diagnose():
    name = MARKUP.replace(";", "").encode() + b"</title></svg></script>\xff" + b"w" * 200
    return ["diagnose", write(MARKUP, b"main;" + name + b" 5\n" + name + b" 5\n")]


@in_browser
@pytest.mark.parametrize(
    "arguments, place", [(hostile_check, ".offenders code"), (hostile_diagnose, ".flame text")]
)
def test_names_stay_text(browser, arguments, place):
    show(browser, page(*arguments(), "--verbose"), width=360)
    for graph in find(browser, ".flame"):
        graph.send_keys(ESCAPE, ARROW_DOWN, ARROW_DOWN, ENTER, ARROW_DOWN, ESCAPE)
    assert browser.title.startswith("stackready")
    assert len(find(browser, "script")) == 1 and not find(browser, "img, [onerror], [src]")
    assert any("<img src=x" in name and r"\xff" in name for name in texts(browser, place))
    assert MARKUP in texts(browser, "main")[0] and find(browser, "body > footer")
    assert_quiet_and_narrow(browser)
