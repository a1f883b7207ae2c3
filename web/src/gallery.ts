/** The examples. The page opens on the first. */

import type { State } from "./state.ts";

const lines = (...each: string[]) => each.join("\n");

export const GALLERY: [string, Partial<State>][] = [
  [
    "Shadowrun: Breaking the Limit, where sixes explode",
    { text: "exploding pool: nd6!cs>=5", values: { n: "8" } },
  ],
  [
    "Shadowrun: how many hits does a pool score?",
    { text: "hits: nd6cs>=5", values: { n: "12" }, ask: "at_least" },
  ],
  [
    "Shadowrun: is Second Chance just a better die?",
    {
      text: lines("Second Chance: nd6ro<=4cs>=5", "no Edge: nd6cs>=5"),
      values: { n: "12" },
      left: "Second Chance",
      right: "nd9cs>=5",
    },
  ],
  ["Ways to roll an ability score", { text: lines("3d6", "4d6kh3", "heroic: 2d6 + 6") }],
  [
    "Is 2d6 always better than a d12?",
    {
      text: lines("sword: 2d6", "axe: d12"),
      ask: "at_least",
      left: "sword",
      relation: ">=",
      right: "axe",
    },
  ],
  [
    "Who wins, for every pair of pools?",
    { text: "attacker wins: ad6cs>=5 > bd6cs>=5", values: { a: "6", b: "4" } },
  ],
  [
    "How far does a random walk stray? A guessed formula",
    { text: "distance: abs(nd{-1, 1})", values: { n: "10" } },
  ],
  [
    "An AnyDice program, with no cut-off",
    {
      kind: "anydice",
      endless: "on",
      ask: "at_least",
      text: lines(
        "loop TRAIT over {4, 6, 8} {",
        "  output [highest of [explode dTRAIT] and [explode d6]]",
        '    named "d[TRAIT] and wild die"',
        "}",
      ),
    },
  ],
  [
    "Python: damage, with misses and critical hits",
    {
      kind: "python",
      text: lines(
        "from symdice import d",
        "",
        "def damage(roll):",
        "    if roll == 20:",
        "        return 2 @ d(8) + 3",
        "    return d(8) + 3 if roll + 5 >= 15 else 0",
        "",
        "lucky = (2 @ d(20)).keep_highest(1)",
        'output(d(20).then(damage), "plain")',
        'output(lucky.then(damage), "advantage")',
      ),
    },
  ],
];
