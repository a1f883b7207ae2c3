/** Formulas and proofs, typeset, with their LaTeX to hand. */

import katex from "katex";
import { type Child, copying, element, scrolling } from "./dom.ts";
import type { Formula, Verdict } from "./messages.ts";

const TITLES: Record<string, string> = {
  pmf: "Chance of each outcome",
  "polynomial factor": "That chance over one die's, from k = 1 on",
};

export function formulaView({ name, status, latex, remark }: Formula): HTMLElement {
  const isRefused = status === "refused";
  const title = name.charAt(0).toUpperCase() + name.slice(1);
  const beside = !isRefused && remark && element("span", { class: "hint" }, remark);
  return element(
    "div",
    { class: "formula" },
    element("h3", {}, TITLES[name] ?? title, badge(isRefused ? "not found" : status), beside),
    isRefused ? element("p", { class: "hint" }, remark) : displayed(latex, title),
    !isRefused && source(latex),
  );
}

export function verdictView({ verdict, told, latex }: Verdict): Child[] {
  const blocks = [element("p")] as HTMLElement[];
  for (const { form, content } of told) {
    if (form === "display") blocks.push(displayed(content, "Equation"));
    if (form === "display" || form === "break") blocks.push(element("p"));
    else blocks.at(-1)?.append(form === "text" ? content : typeset(content, false));
  }
  return [
    element("h3", {}, "Verdict ", badge(verdict)),
    ...blocks.filter((block) => block.hasChildNodes()),
    source(latex),
  ];
}

function badge(status: string): HTMLElement {
  return element("span", { class: "status", "data-status": status }, status);
}

/** By default KaTeX makes no link, image or style of its input, which may come from anyone's code. */
function typeset(latex: string, displayMode: boolean): HTMLElement {
  const holder = element("span");
  katex.render(latex, holder, {
    displayMode,
    fleqn: true,
    throwOnError: false,
    strict: false,
    maxSize: 20,
  });
  return holder;
}

function displayed(latex: string, label: string): HTMLElement {
  return scrolling("scrolling mathematics", label, typeset(latex, true));
}

function source(latex: string): HTMLElement {
  const button = copying(element("button", { type: "button" }, "Copy LaTeX"), () => latex);
  return element("details", {}, element("summary", {}, "LaTeX"), element("pre", {}, latex), button);
}
