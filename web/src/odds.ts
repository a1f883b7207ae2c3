/** A table of chances, with its graph and the facts that go with it. */

import { chart, colourOf, omission } from "./chart.ts";
import { type Child, element, scrolling } from "./dom.ts";
import type { Odds, Value } from "./messages.ts";

const MOST_ROWS = 1000;
/** In characters. A longer fraction is shown only when fractions are asked for. */
const SHORT_FRACTION = 40;

export function oddsView(odds: Odds, width: number, asFractions: boolean): Child[] {
  const isGrid = odds.form === "grid";
  const cut = odds.rows.length > MOST_ROWS;
  return [
    !isGrid && figure(odds, width),
    odds.facts.length > 0 && facts(odds, asFractions),
    scrolling("scrolling", `Table: ${odds.title || "chances"}`, table(odds, asFractions)),
    cut &&
      element(
        "p",
        { class: "hint" },
        `These are the first ${MOST_ROWS} of ${odds.rows.length} rows. The CSV has them all.`,
      ),
  ];
}

function figure(odds: Odds, width: number): HTMLElement {
  const keys = odds.columns.map((name, column) =>
    element(
      "span",
      {},
      element("span", { class: "swatch", style: `background: ${colourOf(column)}` }),
      name,
    ),
  );
  return element(
    "figure",
    {},
    keys.length > 1 && element("div", { class: "legend" }, ...keys),
    chart(odds, width),
    omission(odds) && element("figcaption", { class: "hint" }, omission(odds)),
  );
}

function facts({ facts }: Odds, asFractions: boolean): HTMLElement {
  const text = ({ exact, rounded }: Value) => {
    if (!exact || exact === rounded) return rounded;
    return asFractions || exact.length <= SHORT_FRACTION
      ? `${exact} (${rounded})`
      : `about ${rounded}`;
  };
  const entries = facts.map(({ name, value }) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, text(value))),
  );
  return element("dl", { class: "facts" }, ...entries);
}

function table(odds: Odds, asFractions: boolean): HTMLElement {
  const headings = [odds.heading, ...odds.columns].map((name) =>
    element("th", { scope: "col" }, name),
  );
  const cell = ({ exact, rounded, size }: Value) =>
    element(
      "td",
      odds.form === "grid" ? { style: `--size: ${Number(size)}` } : {},
      asFractions ? exact : rounded,
    );
  const rows = odds.rows
    .slice(0, MOST_ROWS)
    .map(({ label, cells }) =>
      element("tr", {}, element("th", { scope: "row" }, label), ...cells.map(cell)),
    );
  return element(
    "table",
    { class: odds.form === "grid" ? "grid" : "" },
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...rows),
  );
}
