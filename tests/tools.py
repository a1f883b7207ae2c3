"""Running the command line, TeX and KaTeX from tests."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from symdice._render import files

ROOT = Path(__file__).parent.parent
RENDER = """
const katex = require("katex");
for (const source of JSON.parse(require("fs").readFileSync(0, "utf8")))
  katex.renderToString(source, {displayMode: true, strict: "error"});
"""


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")


def assert_typesets(source):
    need(shutil.which("pdflatex"), "TeX: texlive-latex-recommended, texlive-pictures and lmodern")
    pdf, log = files.typeset(source)
    assert pdf.startswith(b"%PDF")
    assert not re.findall(r"Overfull.*|Missing character.*", log)


def assert_renders(markdown):
    """Each formula survives Markdown's own escapes, and KaTeX accepts it."""
    found = re.findall(r"\$\$\n(.*?)\n\$\$|(?<!\\)\$(.+?)\$", markdown, re.DOTALL)
    sources = [display or inline for display, inline in found]
    assert sources
    for source in sources:
        html = MarkdownIt().render("x " + source.replace("\\\\", ""))
        assert not re.search(r"<(?!/?p>)", html) and not re.search(
            r"\\[,;!{}%_#]|operatorname", source
        ), source
    need(
        shutil.which("node") and (ROOT / "node_modules/katex").exists(),
        "KaTeX: npm install --no-save --prefix . katex",
    )
    done = subprocess.run(
        ["node", "-e", RENDER], input=json.dumps(sources), text=True, capture_output=True, cwd=ROOT
    )
    assert done.returncode == 0, done.stderr
