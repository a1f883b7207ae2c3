"""The built page in Chromium, held against the library. `python3 run.py web --build` builds it."""

import re
import shutil
import threading
from fractions import Fraction
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from tools import HOSTILE_TEXT, ROOT, need

from symdice import P, Process, anydice, d, explain, formulas, parse

pytestmark = pytest.mark.slow
SITE = ROOT / "web/dist"
PATIENCE = 180_000


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)


@pytest.fixture(scope="module")
def serve():
    """Starts a server of the site on loopback, which lists the requests that it gets."""
    servers = []

    def started():
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(SITE.parent)))
        server.requests, server.origin = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.append(server)
        return server

    yield started
    for server in servers:
        server.shutdown()
        server.server_close()


class Site:
    """The page as a user meets it. It is served from a folder, as a host may do."""

    def __init__(self, page, server):
        self.page, self.server, self.address = page, server, f"{server.origin}/dist/"
        self.errors, self.requests = [], []
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, **state):
        self.follow(f"#{urlencode({'v': 1, **state})}")

    def follow(self, fragment):
        self.page.goto(self.address + fragment)
        self.settle()

    def settle(self):
        """Typing is read a little after the last key. The page's own clock keeps that in order."""
        self.page.evaluate("new Promise(resolve => setTimeout(resolve, 500))")
        self.shows("#activity", "")

    def shows(self, selector, text):
        from playwright.sync_api import expect

        expect(self.page.locator(selector)).to_have_text(text, timeout=PATIENCE)

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def type(self, text):
        self.page.locator(".cm-content").fill(text)
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def choose(self, name):
        self.page.get_by_role("radio", name=name).check()
        self.settle()

    def cells(self, section="#odds"):
        rows = self.page.locator(f"{section} tbody tr")
        listed = rows.evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.textContent))")
        return {label: cells for label, *cells in listed}

    def fractions(self, column=0, section="#odds"):
        return {x: Fraction(cells[column]) for x, cells in self.cells(section).items()}

    def mean(self):
        facts = self.page.locator(".facts div", has=self.page.locator("dt", has_text="mean"))
        return Fraction(facts.first.locator("dd").inner_text().split()[0])

    def download(self, name):
        with self.page.expect_download(timeout=PATIENCE) as started:
            self.page.get_by_role("button", name=name).click()
        return Path(started.value.path()).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def shared_site(serve):
    chromium = shutil.which("chromium")
    need(chromium and find_spec("playwright"), "Chromium, and the extra `browser`")
    need((SITE / "index.html").exists(), "the site: python3 run.py web --build")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        yield Site(context.new_page(), serve())


@pytest.fixture
def site(shared_site):
    """Each test also shows that the page raises no error, and asks no other origin for anything."""
    yield shared_site
    errors, shared_site.errors[:] = shared_site.errors[:], []
    assert not errors
    ours = (shared_site.address, "blob:", "data:")
    assert all(url.startswith(ours) for url in shared_site.requests)


def holds(chances, question):
    return len(chances) > 1 and chances == {x: question(int(x)) for x in chances}


def test_it_opens_on_an_example_with_odds_and_formulas(site):
    site.follow("")
    pool = parse("nd6!cs>=5")
    assert pool.describe() in site.text("#reading") and site.page.locator("#odds svg").count() == 1
    assert site.cells()["3"] == [f"{100 * float(pool.subs(n=8).pmf(3)):.2f}%"]
    assert str(pool.subs(n=8).at_least(int([*site.cells()][-1]) + 1)) in site.text(".facts")
    shown = site.page.locator(".formula")
    for place, formula in enumerate(formulas(pool).values()):
        shown.nth(place).get_by_text("LaTeX", exact=True).click()
        assert shown.nth(place).locator("pre").inner_text() == formula.latex
        assert shown.nth(place).locator(".status").inner_text() == formula.status
    assert shown.count() == site.page.locator(".formula .katex-display").count() == 6
    shown.last.get_by_role("button", name="Copy LaTeX").click()
    assert site.page.evaluate("navigator.clipboard.readText()") == formula.latex


def test_the_site_is_at_most_15_megabytes(site):
    assert sum(file.stat().st_size for file in SITE.iterdir()) <= 15_000_000


def test_typed_rolls_in_each_view(site):
    site.open(text="d6")
    site.type("sword: 2d6\n4d6kh3 - d4!")
    site.choose("Fractions")
    rolls = 2 @ d(6), (4 @ d(6)).keep_highest(3) - d(4).explode()
    for label, question in [("At least", "at_least"), ("At most", "at_most"), ("Exactly", "pmf")]:
        site.choose(label)
        assert all(holds(site.fractions(i), getattr(x, question)) for i, x in enumerate(rolls))
    site.type("4d6r<2")
    site.page.get_by_label("Read as").select_option("Roll20")
    site.settle()
    assert holds(site.fractions(), (4 @ d([3, 4, 5, 6])).pmf)


def test_sliders_by_keyboard_and_the_grid_of_a_matchup(site):
    site.open(text="ad6 > bd8", numbers="fraction", **{"at.a": 3, "at.b": 2})
    site.page.get_by_role("slider", name="a").press("ArrowRight")
    site.page.get_by_label("Value of b").fill("3")
    site.settle()
    assert [*site.fractions().values()] == [P(4 @ d(6) > 3 @ d(8))]
    assert holds(site.fractions(4, "#matchup"), lambda a: P(a @ d(6) > 5 @ d(8)))
    assert site.page.url.endswith("at.a=4&at.b=3")


def test_an_anydice_program(site):
    site.open(text="d6", numbers="fraction")
    site.choose("AnyDice")
    site.type(program := 'output [highest 1 of 2d[explode d4]] named "best"')
    assert "depth" in site.text("#reading")
    site.page.get_by_label("Explode without end").check()
    site.settle()
    assert holds(site.fractions(), anydice(program, endless=True)[0][1].pmf)


def test_python_with_functions_of_unbounded_rolls_and_a_process(site):
    code = """from symdice import Process, d
output(d(6).explode().then(lambda roll: roll // 4 if roll > 2 else 0), "raises")
output(Process(0, lambda x: x + d(3), until=lambda x: x > 9).steps())
print(d(6).mean())"""
    site.open(kind="python", numbers="fraction")
    site.type(code)
    site.page.keyboard.press("Control+Enter")
    site.settle()
    raises = d(6).explode().then(lambda roll: roll // 4 if roll > 2 else 0)
    steps = Process(0, lambda x: x + d(3), until=lambda x: x > 9).steps()
    assert holds(site.fractions(0), raises.pmf) and holds(site.fractions(1), steps.pmf)
    assert site.text(".printed").strip() == "7/2"


def test_claims(site):
    site.open(text="mine: nd8", left="mine", relation=">=", right="nd6")
    assert site.text("#verdict .status") == "proved" and "dominates" in site.text("#verdict")
    site.page.get_by_label("Right").fill("nd10")
    assert site.text("#verdict") == ""
    site.press("Prove")
    assert site.text("#verdict .status") == "refuted" and "false at" in site.text("#verdict")


def test_formulas_and_verdicts_are_about_the_python_that_was_run(site):
    code = "import random, symdice\noutput(symdice.d(2) + random.randrange(10**6), 'a')"
    site.open(kind="python", text=code, left="a", relation=">=", right="d2")
    site.press("Prove")
    assert "Press Run first" in site.text("#verdict")
    site.press("Run")
    assert str(site.mean().numerator) in site.page.locator("#formulas").text_content()
    assert site.text("#verdict .status") == "proved"
    site.type(f"{code} # changed")
    site.press("Prove")
    assert "Press Run first" in site.text("#verdict")
    site.open(text="d6")
    site.choose("Python")
    assert site.text(".cm-content") == f"{code} # changed"


def test_old_results_fade_while_new_ones_take_long(site):
    site.open(text="3d6")
    site.page.locator(".cm-content").fill("300d100kh150")
    site.press("Stop")
    for part in ("#shown", "#formulas-section"):
        assert site.page.locator(part).get_attribute("inert") is not None


def test_every_example_works(site):
    site.follow("")
    for link in site.page.locator("#gallery a").evaluate_all("all => all.map(a => a.hash)"):
        site.follow(link)
        if "kind=python" in link:
            site.press("Run")
        assert site.cells() and not site.text("#mistake"), link
        assert site.page.locator(".formula .katex").count(), link
        assert not site.page.locator(".katex-error").count(), link
        assert ("conjectured" in site.text("#formulas")) == ("abs" in link), link


def test_a_link_a_reload_and_back(site):
    site.open(text="3d6")
    site.type("nd4 + m")
    site.page.get_by_label("Value of m").fill("-2")
    site.choose("At least")
    site.press("Copy link")
    link, cells = site.page.evaluate("navigator.clipboard.readText()"), site.cells()
    assert link == site.page.url and site.mean() == 13
    site.page.reload()
    site.settle()
    assert site.cells() == cells and site.text(".cm-content") == "nd4 + m"
    site.choose("AnyDice")
    site.page.go_back()
    site.settle()
    assert site.cells() == cells
    while "3d6" not in site.page.url:
        site.page.go_back()
    site.settle()
    assert site.mean() == Fraction(21, 2)


def test_links_of_every_version_open(site):
    for line in Path(__file__).with_name("links.txt").read_text().splitlines()[1:]:
        fragment, mean = line.split(" | ")
        site.follow(fragment)
        assert (site.mean(), site.text("#notice")) == (Fraction(mean), ""), fragment
    for fragment in ["#v=99&text=d8", "#v=1&text=d8&ask=%E0%A4%A&constructor=1"]:
        site.follow(fragment)
        assert site.mean() == Fraction(9, 2) and "link" in site.text("#notice")


def test_python_in_a_link_waits_for_run_and_reaches_nothing(site, serve):
    other = serve()
    code = f"""import js, symdice
print("ran", js.origin, [hasattr(js, x) for x in ("document", "window", "localStorage")])
for address in ["{other.origin}/other", "{site.server.origin}/own"]:
    try:
        request = js.XMLHttpRequest.new()
        request.open("GET", address, False)
        request.send()
    except Exception:
        print("refused")
symdice.parse = lambda *_, **__: symdice.d(2)"""
    site.open(kind="python", text=code, left="d6", right="d6")
    assert "press Run" in site.text("#notice") and not site.text("#reading")
    site.press("Run")
    assert site.text(".printed").split("\n")[:3] == [
        "ran null [False, False, False]",
        "refused",
        "refused",
    ]
    assert not other.requests and "/own" not in site.server.requests
    site.requests.clear()  # the browser lists those two, though it blocked them
    site.open(text="d8")
    assert site.mean() == Fraction(9, 2)
    site.page.go_back()
    site.settle()
    assert "press Run" in site.text("#notice") and not site.text("#reading")


def test_long_work_shows_progress_and_can_be_stopped(site):
    code = "from symdice import d\nd(10**4).then(lambda x: sum(range(10**6)) and x)"
    site.open(kind="python", text=code)
    site.page.get_by_role("button", name="Run", exact=True).click()
    site.shows("#activity", re.compile(r"following each outcome: \d+ of 10,000"))
    site.press("Stop")
    assert "Stopped" in site.text("#notice") and site.text(".cm-content") == code
    site.type("while True: pass")
    site.page.keyboard.press("Control+Enter")
    site.shows("#activity", "working")
    site.press("Stop")
    site.type("from symdice import d\nd(4)")
    site.press("Run")
    assert site.mean() == Fraction(5, 2)


def test_downloads(site):
    site.open(text="pool: nd4", **{"at.n": 2})
    pool = parse("nd4")
    assert site.download("CSV").strip() == pool.subs(n=2).table(ask="pmf").export("csv").strip()
    figure = ElementTree.fromstring(site.download("figure"))
    assert "pool: chance of exactly each outcome, at n = 2" in figure.itertext()
    assert len(figure.findall(".//{*}rect")) == 1 + 7
    write_up = explain(pool, title="The mathematics of pool", n=[2])
    assert site.download("as LaTeX") == write_up.export("latex")
    assert site.download("as Markdown") == write_up.export("markdown", figures=False)


def test_bad_input_is_marked_and_kept(site):
    site.open(text="d6")
    site.type(text := "3d6\n6d6 explod")
    assert "line 2: cannot read 'explod'; did you mean 'explode'?" in site.text("#mistake")
    assert (site.text(".wrong-place"), site.text(".cm-content")) == ("explod", text)
    assert site.page.locator("#shown").get_attribute("inert") is not None
    site.type("10000000d10000000")
    assert "limit" in site.text("#mistake")
    site.type("3d6")
    assert not site.text("#mistake") and site.mean() == Fraction(21, 2)


def test_names_stay_text(site):
    name = f"{HOSTILE_TEXT} <img src=x onerror=alert(1)>"
    code = f"from symdice import d\noutput({{{name!r}: d([{name!r}, 'b']), 'c': d(['b'])}})"
    site.open(kind="python", text=code)
    site.press("Run")
    assert name in site.text("#odds thead") and name in site.text("#reading")
    assert not site.page.locator("main img, main b").count()
    assert name in ElementTree.fromstring(site.download("figure")).itertext()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 340)])
def test_it_is_accessible_and_fits_the_screen(site, scheme, width):
    site.page.emulate_media(color_scheme=scheme)
    site.page.set_viewport_size({"width": width, "height": 700})
    site.open(text="a: ad6 > bd6", left="nd8", relation=">=", right="nd6", given=f"n < {width}")
    site.page.evaluate((ROOT / "web/node_modules/axe-core/axe.min.js").read_text())
    violations = site.page.evaluate("axe.run({iframes: false}).then(x => x.violations)")
    assert [(x["id"], [node["html"][:99] for node in x["nodes"]]) for x in violations] == []
    assert site.page.evaluate("document.documentElement.scrollWidth") <= width
