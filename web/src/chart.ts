/** The graph of a table of chances. */

import * as Plot from "@observablehq/plot";
import type { Odds } from "./messages.ts";

/** Colours that stand out from a light page and from a dark one, and for most colour-blind eyes. */
const COLOURS = [
  "#3b7ddd",
  "#e06c00",
  "#159a74",
  "#c55fa4",
  "#a38b00",
  "#2aa1c0",
  "#d9433b",
  "#868e96",
];
const DASHES = ["none", "6 3", "2 3", "9 3 2 3"];
const MOST_BARS = 80;
const MOST_NAMES = 40;
const LINE_HEIGHT = 20;

export function colourOf(column: number): string {
  return COLOURS[column % COLOURS.length] ?? "";
}

export function chart(odds: Odds, width: number): SVGSVGElement {
  const isNamed = odds.form === "names";
  const [first, last] = [Number(odds.rows[0]?.label), Number(odds.rows.at(-1)?.label)];
  // Outcomes that lie far apart are set evenly, since the table has nothing between them.
  const isToScale = odds.form === "numbers" && last - first + 1 === odds.rows.length;
  const points = (isNamed ? likeliest(odds.rows) : odds.rows).flatMap(({ label, cells }) =>
    cells.map(({ size, rounded }, column) => ({
      label,
      x: isToScale ? Number(label) : label,
      size,
      rounded,
      column,
      colour: colourOf(column),
      tip: `${odds.columns[column]}\n${label}: ${rounded}`,
    })),
  );
  const labels = [...new Set(points.map(({ label }) => label))];
  const chances = {
    grid: true,
    label: null,
    zero: true,
    nice: true,
    ticks: 5,
    tickFormat: percent,
  };
  const tip = { title: "tip", tip: true };
  const shared: Plot.PlotOptions = {
    width,
    style: { fontSize: "13px" },
    color: { type: "identity" },
    ariaLabel: `Graph of ${odds.title || "the chances"}. The table has its numbers.`,
  };
  if (odds.form === "grid") {
    const place = { x: ({ column }: { column: number }) => odds.columns[column], y: "label" };
    return drawn({
      ...shared,
      marginLeft: 60,
      x: { domain: odds.columns, label: null },
      y: { domain: labels, label: odds.heading },
      opacity: { domain: [0, 1], range: [0, 0.7] },
      marks: [
        Plot.cell(points, { ...place, fill: colourOf(0), fillOpacity: "size" }),
        Plot.text(points, { ...place, text: "rounded", fontSize: 12 }),
      ],
    });
  }
  if (isNamed) {
    const longest = Math.max(...labels.map((label) => label.length));
    const marginLeft = Math.min(10 * longest + 24, width / 2);
    return drawn({
      ...shared,
      height: 40 + labels.length * (12 + 14 * odds.columns.length),
      marginLeft,
      marginRight: 20,
      x: odds.heading === "event" ? { ...chances, domain: [0, 1] } : chances,
      y: { axis: null },
      fy: { domain: labels, label: null },
      marks: [
        Plot.axisFy({ anchor: "left", lineWidth: marginLeft / 14, textOverflow: "ellipsis" }),
        Plot.barX(points, { x: "size", y: "column", fy: "label", fill: "colour", ...tip }),
      ],
    });
  }
  const hasBars =
    odds.form === "numbers" && odds.columns.length === 1 && labels.length <= MOST_BARS;
  const bars = isToScale
    ? Plot.rectY(points, {
        x1: ({ x }) => x - 0.42,
        x2: ({ x }) => x + 0.42,
        y: "size",
        fill: "colour",
        ...tip,
      })
    : Plot.barY(points, { x: "x", y: "size", fill: "colour", ...tip });
  const lines = odds.columns.map((_, column) =>
    Plot.line(
      points.filter((point) => point.column === column),
      {
        x: "x",
        y: "size",
        stroke: colourOf(column),
        strokeWidth: 2,
        strokeDasharray: DASHES[Math.floor(column / COLOURS.length) % DASHES.length],
      },
    ),
  );
  return drawn({
    ...shared,
    height: Math.min(280, Math.max(200, width / 2)),
    marginLeft: 52,
    marginBottom: 40,
    y: chances,
    x: isToScale
      ? {
          label: odds.heading,
          ticks: Math.max(Math.min(width / 60, last - first), 1),
          tickFormat: whole,
        }
      : {
          label: odds.form === "numbers" ? "outcome (not to scale)" : odds.heading,
          type: hasBars ? "band" : "point",
          domain: labels,
          ticks: sparse(labels, width),
        },
    marks: hasBars
      ? [bars]
      : [
          ...lines,
          Plot.dot(points, {
            x: "x",
            y: "size",
            fill: "colour",
            r: labels.length > MOST_BARS ? 0.5 : 3,
            ...tip,
          }),
        ],
  });
}

/** The graph as a file: dark on white, with its title and its legend. */
export function figureFile(odds: Odds): string {
  const figure = chart(odds, 720);
  const named = odds.columns.length > 1 && odds.form !== "grid" ? odds.columns : [];
  const top = LINE_HEIGHT * (named.length + 1.5);
  const height = Number(figure.getAttribute("height")) + top;
  const add = (tag: string, attributes: Record<string, string | number>, text = "") => {
    const part = document.createElementNS(figure.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) part.setAttribute(name, String(value));
    part.textContent = text;
    figure.prepend(part);
  };
  const text = { "text-anchor": "start", fill: "black" };
  add("text", { ...text, x: 10, y: LINE_HEIGHT - top, "font-weight": "bold" }, odds.title);
  named.forEach((name, column) => {
    const y = LINE_HEIGHT * (column + 2) - top;
    add("circle", { cx: 16, cy: y - 4, r: 5, fill: colourOf(column) });
    add("text", { ...text, x: 28, y }, name);
  });
  add("rect", { y: -top, width: 720, height, fill: "white" });
  figure.setAttribute("viewBox", `0 ${-top} 720 ${height}`);
  figure.setAttribute("height", String(height));
  figure.setAttribute("color", "black");
  return new XMLSerializer().serializeToString(figure);
}

/** The graph is one image to a screen reader, which has the table for its parts. */
function drawn(options: Plot.PlotOptions): SVGSVGElement {
  const figure = Plot.plot(options) as unknown as SVGSVGElement;
  figure.setAttribute("role", "img");
  for (const part of figure.querySelectorAll("g[aria-label]")) part.removeAttribute("aria-label");
  return figure;
}

function likeliest(rows: Odds["rows"]): Odds["rows"] {
  const peak = ({ cells }: Odds["rows"][number]) => Math.max(...cells.map(({ size }) => size));
  const kept = new Set([...rows].sort((a, b) => peak(b) - peak(a)).slice(0, MOST_NAMES));
  return rows.filter((row) => kept.has(row));
}

/** A caption for a graph that cannot hold every row. */
export function omission({ form, rows }: Odds): string {
  const isCut = form === "names" && rows.length > MOST_NAMES;
  return isCut ? `The graph has the ${MOST_NAMES} likeliest of ${rows.length} outcomes.` : "";
}

function sparse(labels: string[], width: number): string[] {
  const step = Math.ceil(
    (labels.length * (25 + 9 * Math.max(...labels.map(({ length }) => length)))) / width,
  );
  return labels.filter((_, place) => place % step === 0);
}

function percent(size: number): string {
  return `${Number((100 * size).toPrecision(4))}%`;
}

function whole(outcome: number): string {
  return Number.isInteger(outcome) ? String(outcome) : "";
}
