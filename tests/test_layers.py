"""Imports point down only, none goes in a circle, and no module looks inside another."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import sympy
from sympy.printing.latex import LatexPrinter

import symdice

ROOT = Path(symdice.__file__).parent
TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in ROOT.glob("**/*.py")}
LAYERS = [
    ["errors"],
    ["symbols"],
    ["_limits", "_serialize", "_warning"],
    ["_algebra"],
    ["_rules"],
    ["_numeric"],
    ["_symbolic"],
    ["_proof"],
    ["_render"],
    ["_api"],
    ["_notation"],
    ["documents"],
    ["games"],
    ["_writeups"],
    ["_cli"],
    ["__main__"],
]
UPGRADES = ROOT / "_serialize/upgrades.py"
"""It needs the engine, and only an old pickle imports it."""
TRUSTED = {"linear", "rationals", "binomials", "hooks", "piecewise", "regions"}
"""What the kernel may take from `_algebra`, as docs/proofs.md lists it."""
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}


def imports(path):
    """Those inside functions and those for the type checker too."""
    for node in ast.walk(TREES[path]):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def ours(pattern):
    found = [
        (path, name.split(".")[1:])
        for path in ROOT.glob(pattern)
        for name in imports(path)
        if name.startswith("symdice.")
    ]
    assert found
    return found


def home_of(name):
    """The file that a dotted name is defined in."""
    for end in range(len(name), 0, -1):
        stem = ROOT.joinpath(*name[:end])
        for path in (stem.with_suffix(".py"), stem / "__init__.py"):
            if path in TREES:
                return path
    module = getattr(getattr(symdice, name[0]), "__module__", None)
    return home_of(module.split(".")[1:]) if module else None


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_imports_point_down():
    for path, name in ours("**/*.py"):
        source, target = (
            x.relative_to(ROOT).parts[0].removesuffix(".py") for x in (path, home_of(name))
        )
        assert home_of(name) != UPGRADES, path
        is_down = source in ("__init__", target) or HEIGHT[target] < HEIGHT[source]
        assert is_down or path == UPGRADES, (path, name)


def test_no_import_goes_in_a_circle():
    needs = {path: set() for path in TREES}
    for path, name in ours("**/*.py"):
        needs[path] |= {home_of(name)} - {path}
    assert set(TopologicalSorter(needs).static_order()) == set(TREES)


def test_no_private_name_is_imported():
    for path, name in ours("**/*.py"):
        assert not is_private(name[-1]) or home_of(name).stem == name[-1], (path, name)
    for path in TREES:
        outside = [name for name in imports(path) if not name.startswith("symdice")]
        assert not any(is_private(part) for name in outside for part in name.split(".")), path


def test_private_attributes_stay_in_their_module():
    documented = {"_replace", "_getframe", "_repr_markdown_"}
    for path, tree in TREES.items():
        nodes = list(ast.walk(tree))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        for node in nodes:
            if isinstance(getattr(node, "ctx", None), ast.Store):
                is_self = isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
                own.add(node.attr if is_self else getattr(node, "id", None))
        for node in nodes:
            if isinstance(node, ast.Attribute) and is_private(node.attr):
                assert node.attr in own | documented or node.attr.startswith("_print"), (
                    path,
                    node.attr,
                )


def test_only_sympys_documented_hooks_are_overridden():
    theirs = {*dir(sympy.Sum), *dir(LatexPrinter), *dir(sympy.StrPrinter)}
    for path, tree in TREES.items():
        for kind in (
            node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) and node.bases
        ):
            methods = {node.name for node in kind.body if isinstance(node, ast.FunctionDef)}
            private = {name for name in methods & theirs if is_private(name)}
            assert all(name.startswith(("_print", "_eval_", "_repr_")) for name in private), path


def test_the_simulator_reads_rules_alone():
    for path, name in ours("_rules/simulate/*.py"):
        assert name[0] in ("_rules", "_limits", "errors") or name[:2] == ["_algebra", "batches"], (
            path
        )
        assert "core" not in name, path


def test_games_use_the_public_interface():
    assert all(name[0] in (*symdice.__all__, "errors", "games") for _, name in ours("games/*.py"))


def test_the_write_ups_use_the_public_interface():
    public = (*symdice.__all__, "errors", "games", "symbols", "documents", "_writeups")
    for path, name in ours("_writeups/*.py"):
        assert name[0] in public and not any(map(is_private, name[1:])), (path, name)


def test_the_kernel_neither_searches_nor_simplifies():
    assert all(
        name[:2] in (["_proof", "kernel"], ["_proof", "effort"])
        or name[0] in ("symbols", "_serialize")
        or (name[0] == "_algebra" and home_of(name).stem in TRUSTED)
        for _, name in ours("_proof/kernel/**/*.py")
    )
    for path in [*ROOT.glob("_proof/kernel/**/*.py"), ROOT / "_algebra/inequalities/regions.py"]:
        used = {
            getattr(node, "attr", getattr(node, "id", ""))
            for node in ast.walk(ast.parse(path.read_text()))
        }
        assert not used & {"simplify", "doit", "combsimp", "gammasimp", "equals", "evalf"}


def test_no_text_is_evaluated():
    for path in ROOT.glob("**/*.py"):
        used = {
            getattr(node, "attr", getattr(node, "id", ""))
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        }
        assert not used & {"eval", "exec", "sympify", "parse_expr"}


def test_a_table_of_numbers_loads_no_formulas_and_builds_no_grammar_twice():
    script = """
import sys, lark
from symdice._cli.commands import run
if sys.argv[1] == "again":
    lark.Lark.__init__ = None
assert run(["pmf", "4d6kh3+2"]) == 0
assert not {"symdice._symbolic", "symdice._proof", "numpy"} & {*sys.modules}
"""
    first, again = (
        subprocess.run([sys.executable, "-c", script, turn], capture_output=True, check=True)
        for turn in ("first", "again")
    )
    assert b"7/432" in first.stdout and again.stdout == first.stdout
