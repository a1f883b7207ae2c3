"""Times the built web page in Chromium, from loopback, beside a bare start of Pyodide.

Each run has a new browser, so nothing is cached. Times are by the page's clock, from navigation.
"""

import gzip
import shutil
import statistics
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import sync_playwright

WEB = Path(__file__).resolve().parents[2] / "web"
RUNS = 5
BARE = """() => new Promise((resolve) => {
  const source = `import { loadPyodide } from "${origin}/node_modules/pyodide/pyodide.mjs";
    postMessage((await loadPyodide()).runPython("1 + 1"));`;
  const script = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const start = performance.now();
  new Worker(script, { type: "module" }).onmessage = () => resolve(performance.now() - start);
})"""
DRAWN = """() => new Promise((resolve) => {
  const drawn = () => requestAnimationFrame(() => resolve(performance.now()));
  if (document.querySelector("#odds table")) drawn();
  else new MutationObserver(drawn).observe(document.getElementById("odds"), { childList: true });
})"""
MOVED = """(stop) => new Promise((resolve) => {
  const [start, slider] = [performance.now(), document.querySelector("[type=range]")];
  const drawn = () => requestAnimationFrame(() => resolve(performance.now() - start));
  new MutationObserver(drawn).observe(document.getElementById("odds"), { childList: true });
  slider.value = stop;
  slider.dispatchEvent(new Event("input"));
})"""


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def one_run(chromium, origin):
    """Milliseconds: for a bare start, for the first answer, and for each move of the slider."""
    with chromium.launch(executable_path=shutil.which("chromium")) as browser:
        page = browser.new_page()
        page.goto(f"{origin}/package.json")
        bare = page.evaluate(BARE)
    with chromium.launch(executable_path=shutil.which("chromium")) as browser:
        page = browser.new_page()
        page.goto(f"{origin}/dist/")
        first = page.evaluate(DRAWN)
        while_busy = [page.evaluate(MOVED, stop) for stop in range(1, 21, 2)]
        page.wait_for_selector(".formula", timeout=120_000)
        formulas = page.evaluate("performance.now()")
        return bare, first, formulas, while_busy, [page.evaluate(MOVED, x) for x in range(2, 21, 2)]


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=str(WEB)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        origin = f"http://127.0.0.1:{server.server_port}"
        runs = [one_run(playwright.chromium, origin) for _ in range(RUNS)]
    bare, first, formulas, while_busy, at_rest = zip(*runs, strict=True)
    files = [file.read_bytes() for file in (WEB / "dist").iterdir()]
    print(f"{sum(map(len, files)) / 1e6:.1f} MB", end=", ")
    print(f"{sum(len(gzip.compress(file)) for file in files) / 1e6:.1f} MB compressed")
    print("| until | median | worst |\n| --- | --- | --- |")
    for name, times in [
        ("bare Pyodide has started", bare),
        ("the first odds are drawn", first),
        ("the first formulas are typeset", formulas),
        ("the odds follow a slider, while the formulas are being found", sum(while_busy, [])),
        ("the odds follow a slider, after that", sum(at_rest, [])),
    ]:
        print(f"| {name} | {statistics.median(times):,.0f} ms | {max(times):,.0f} ms |")


if __name__ == "__main__":
    main()
