"""The static site: what it holds, what it must not, and its charts in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import Shop, needs

from agmo_bench.report.site.public import is_only_a_drawing, public_forge, without_private_folders

ODD = "</script><img src=x onerror=alert(1)>"
_QUIET = ("--disable-quic", "--disable-background-networking", "--disable-component-update")


def export(shop, output="site", *arguments):
    return shop("export", "--to", "html", "--output", output, *arguments)


def all_text(site):
    return "\n".join(
        f"{path.name} {path.read_text()}" for path in site.rglob("*") if path.is_file()
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Eight commits, of which the fifth made p99 worse."""
    shop = Shop(tmp_path_factory.mktemp("site"))
    shop.commit()
    shop.git("remote", "add", "origin", "git@github.com:example/shop.git")
    command = "echo >> ../n; echo p99: $(( $(cat p99) + $(wc -l < ../n) % 3 )) ms; cat other"
    other = json.dumps([{"name": ODD, "value": 5, "unit": "ms"}])
    for day, value in enumerate((100, 101, 99, 100, 150, 151, 149, 152), start=1):
        shop.commit_on(day, f"Change {day} {ODD}", p99=str(value), other=other)
        shop("run", command, "--runs", 3)
        if day == 1:
            shop.promote()
    assert export(shop).returncode == 0
    return shop.cwd / "site"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


@pytest.fixture
def page(browser, site):
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    errors = []
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog.dismiss()))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert errors == []


def place_of(page, index):
    """Where a point of the first chart is on the screen."""
    box = page.locator(".chart .pins").first.locator("> :not(.ring)").nth(index).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@needs("chromium")
def test_the_first_screen_says_what_is_worse_and_since_which_commit(page):
    verdict = page.locator(".callout").first
    expect(verdict).to_contain_text("1 regression")
    expect(verdict).to_contain_text(f"“Change 5 {ODD}”")
    assert verdict.locator("a[href^='https://github.com/example/shop/commit/']").count() == 2


@needs("chromium")
def test_pointing_shows_a_run_and_a_click_opens_it(page):
    page.mouse.move(*place_of(page, 4))
    tip = page.locator(".tip:visible")
    expect(tip).to_contain_text("151 ms (150 to 152)")
    expect(tip).to_contain_text(f"Change 5 {ODD}")
    page.mouse.click(*place_of(page, 4))
    expect(page.locator("main")).to_contain_text("REGRESSION DETECTED: p99 degraded by 49.5%")


@needs("chromium")
def test_a_filter_and_a_zoom_are_kept_in_the_address(page):
    page.fill("#filter", "P99")
    start, y = place_of(page, 4)
    page.mouse.move(start + 3, y)
    page.mouse.down()
    page.mouse.move(place_of(page, 7)[0] - 3, y)
    page.mouse.up()
    for _ in range(2):
        expect(page.locator(".chart:visible")).to_have_count(1)
        expect(page.locator("tbody.filtered tr:visible")).to_have_count(1)
        expect(page.locator(".chart:visible .pins > :visible")).to_have_count(4)
        expect(page.locator(".chart:visible .ticks")).not_to_contain_text("100")
        page.reload()
    page.click("#reset")
    expect(page.locator(".chart:visible .pins > :visible:not(.ring)")).to_have_count(8)


@needs("chromium")
def test_the_keyboard_reaches_a_run(page):
    page.locator(".chart > svg").first.focus()
    for key in ("Home", "ArrowRight", "+"):
        page.keyboard.press(key)
    expect(page.locator("#reset")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Change 2")
    expect(page.locator(".callout")).to_contain_text("No regression")


@needs("chromium")
def test_a_phone_without_javascript_gets_the_charts_and_no_sideways_scroll(browser, site):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 360, "height": 700})
    page.goto((site / "index.html").as_uri())
    expect(page.locator(".chart > svg:visible")).to_have_count(2)
    expect(page.locator("#filter")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_nothing_private_is_published(shop):
    before = "batch size: 100\nlatency: 5 ms\nPRIVATE gizmos 40 and more\n"
    shop.measure(before, "--shared")
    shop.promote("-m", "PRIVATE reason")
    shop.write("PRIVATE.txt", before.replace("100", "7").replace("40", "90"))
    report = shop.json("run", "cat PRIVATE.txt", "-m", "PRIVATE remark", "--shared")
    assert report["doubts"]
    note = shop.runs()[-1]
    shop.edit(note, "## Results", "PRIVATE words\n\n## Results")
    note.rename(note.with_name(f"{note.stem} PRIVATE title.md"))
    assert export(shop).returncode == 0
    text = all_text(shop.cwd / "site")
    assert "Not cleared" in text and "batch size" not in text
    assert "PRIVATE" not in text and str(shop.root) not in text and note.stem not in text


@pytest.mark.parametrize(
    "text, public",
    [
        ("/home/you/bin/sort -n time", "…/sort -n time"),
        ("GET /api/users latency", "GET /api/users latency"),
        ("https://github.com/work/tmp/commit/1", "https://github.com/work/tmp/commit/1"),
    ],
)
def test_only_a_private_folder_is_cut_from_a_name(text, public):
    assert without_private_folders(text) == public


def test_only_a_known_forge_is_named():
    assert public_forge("https://codeberg.org/a/b") and not public_forge("https://box.internal/a/b")


def test_a_flame_graph_is_published_unless_it_was_made_to_run(shop):
    shop.measure("t: 5 ms")
    shop.write("a.txt", "main;tax 10\n")
    shop.write("b.txt", "main;tax 90\n")
    shop("explain", "--folded", "a.txt", "b.txt")
    export(shop)
    graph = (shop.cwd / "site/flames/0.svg").read_text()
    assert "tax" in graph and "flames/0.svg" in (shop.cwd / "site/index.html").read_text()
    assert not is_only_a_drawing(graph.replace("</svg>", "<script>1</script></svg>"))
    assert not is_only_a_drawing(graph.replace("<rect", '<rect onload="1"', 1))


def test_an_export_removes_its_own_old_pages_and_nothing_else(shop):
    shop.measure("t: 5 ms")
    shop.measure("t: 6 ms")
    export(shop)
    mine = shop.write("site/runs/mine.html", "mine")
    outside = shop.write("outside", "mine")
    manifest = shop.cwd / "site/.agmo-bench-site"
    manifest.write_text(json.dumps([*json.loads(manifest.read_text()), "../outside"]))
    assert export(shop, "site", "--last", 1).returncode == 0
    assert len(list(mine.parent.glob("2*.html"))) == 1 and mine.exists() and outside.exists()


def test_a_file_in_the_way_stops_the_export_before_it_changes_anything(shop):
    shop.measure("t: 5 ms")
    mine = shop.write("docs/site.css", "mine")
    done = export(shop, "docs")
    assert done.returncode == 1 and "site.css" in done.stderr
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
