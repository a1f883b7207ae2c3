"""Times symdice beside its peers, and prints the tables of docs/performance.md."""

import argparse
import compileall
import shlex
import statistics
import sys
from math import inf
from pathlib import Path
from secrets import randbelow

from families import COMMANDS, FAMILIES
from fixed import GROWTH, GUESSES, WORKS
from measuring import best, command_seconds
from work import drawn


def shown(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def times(ratio):
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def race(address, work, options):
    """symdice's time, then the fastest peer's name and time. It ends the run if answers differ.

    A peer that outlasts the patience is given that time, so its ratio is a lower bound.
    """
    ours = best(address, "symdice", options.repeats, None)
    peers = {}
    for peer in list(work.contenders)[1:]:
        # A peer that is far behind another need not be waited for.
        patience = min([options.patience, *(1.5 * seconds + 2 for seconds in peers.values())])
        run = best(address, peer, options.repeats, patience)
        peers[peer] = run.seconds if run else patience
        if run and not agree(ours.answer, run.answer, work.tolerance):
            sys.exit(f"{address}, {work.label}: {peer} gives a different answer")
    fastest = min(peers, key=peers.get, default=None)
    return ours.seconds, fastest, peers.get(fastest)


def agree(ours, theirs, tolerance):
    """A peer may list more outcomes than were asked for."""
    pairs = zip(ours, theirs, strict=False)
    return len(theirs) >= len(ours) and all(abs(a - b) <= tolerance for a, b in pairs)


def family_row(name, options):
    family, seconds, ratios, peers = FAMILIES[name], [], [], set()
    for index in range(options.inputs):
        which = options.seed, index, options.inputs
        work = drawn(name, family, *which)
        ours, peer, theirs = race(("family", name, *which), work, options)
        seconds.append(ours)
        versus = ""
        if peer:
            peers.add(peer)
            ratios.append(theirs / ours)
            versus = f", {peer} {shown(theirs)}, {times(theirs / ours)}"
        print(f"  {work.label}: {shown(ours)}{versus}", file=sys.stderr, flush=True)
    span = f"{shown(min(seconds))} to {shown(max(seconds))}"
    if not ratios:
        return name, span, "none", "", "", ""
    median, worst = statistics.median(ratios), min(ratios)
    goal = times(family.reach) + ", missed" * (median < family.reach or worst < family.reach / 2)
    return name, span, ", ".join(sorted(peers)), times(median), times(worst), goal


def command_row(name, options):
    """Each command runs in turns with `import sympy`, so that both meet the same machine.

    One that is refused counts as endless.
    """
    family, multiples = COMMANDS[name], {}
    for index in range(options.inputs):
        arguments = drawn(name, family, options.seed, index, options.inputs)
        if (line := shlex.join(arguments)) in multiples:
            continue
        ours, base = [], []
        while len(ours) < options.repeats and sum(ours) < 5:
            ours.append(command_seconds("-m", "symdice", *arguments) or inf)
            base.append(command_seconds("-c", "import sympy"))
        multiples[line] = min(ours) / min(base)
        print(f"  {line}: {multiples[line]:.2f}", file=sys.stderr, flush=True)
    slowest = max(multiples, key=multiples.get)
    median, worst = statistics.median(multiples.values()), multiples[slowest]
    goal = ""
    if family.at_most:
        goal = f"{family.at_most}" + ", missed" * (
            median > family.at_most or worst > 2 * family.at_most
        )
    return name, f"{median:.2f}", f"{worst:.2f}".replace("inf", "refused"), goal, f"`{slowest}`"


def fixed_row(name, options):
    floor, work = WORKS[name]
    ours, peer, theirs = race(("fixed", name), work, options)
    goal = times(floor) + ", missed" * (theirs < floor * ours) if floor else ""
    return name, shown(ours), peer, shown(theirs), times(theirs / ours), goal


def growth_row(name, options):
    size = GROWTH[name][0]
    runs = [best(("growth", name, n), "symdice", options.repeats, None) for n in (size, 10 * size)]
    return name, f"{size:,}", *(f"{shown(run.seconds)}, {run.megabytes} MB" for run in runs)


def guess_row(name, options):
    return name, shown(best(("guess", name), "symdice", options.repeats, None).seconds)


TABLES = {
    "families": (FAMILIES, family_row, "family | symdice | peer | median | worst | goal"),
    "commands": (COMMANDS, command_row, "command | median | worst | goal | the slowest"),
    "fixed": (WORKS, fixed_row, "work | symdice | fastest peer | its time | ratio | floor"),
    "growth": (GROWTH, growth_row, "work | N | at N | at 10 N"),
    "guesses": (GUESSES, guess_row, "sequence | time of the guess"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help=f"tables ({', '.join(TABLES)}), or parts of names")
    parser.add_argument("--seed", type=int, default=randbelow(10**6), help="by default, a new one")
    parser.add_argument("--inputs", type=int, default=9, help="how many to draw for each family")
    parser.add_argument("--repeats", type=int, default=3, help="the most runs of each")
    parser.add_argument("--patience", type=int, default=60, help="seconds to wait for a peer")
    options = parser.parse_args()
    compileall.compile_dir(Path(__file__).resolve().parents[2] / "symdice", quiet=1)  # as pip does
    print(f"seed {options.seed}")
    for table, (names, row, heading) in TABLES.items():
        words = [""] if table in options.words or not options.words else options.words
        if chosen := [name for name in names if any(word in name for word in words)]:
            print(f"\n| {heading} |\n|" + " --- |" * (heading.count("|") + 1))
            for name in chosen:
                print(f"| {' | '.join(row(name, options))} |", flush=True)


if __name__ == "__main__":
    main()
