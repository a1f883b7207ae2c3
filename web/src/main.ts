/** The page: its state, the controls that change it, and what each change sets off. */

import "./style.css";
import * as address from "./address.ts";
import { quick, slow } from "./backend.ts";
import { byId, copying, element, fill, noteView } from "./dom.ts";
import { Editor } from "./editor.ts";
import { GALLERY } from "./gallery.ts";
import type { Answer, Kind } from "./messages.ts";
import { Results } from "./results.ts";
import { Sliders } from "./sliders.ts";
import { DEFAULTS, type Fields, fromFragment, type State, toFragment } from "./state.ts";

/** Milliseconds after a key until the text is read. */
const TYPING = 250;
const PRESS_RUN = "Python runs only when you press Run. Read it first if it came in a link.";

let state: State = { ...DEFAULTS, values: {} };
/** The Python that the user last ran. No other is ever sent to be run. */
let approved = "";
let typing = 0;
/** The text of each language, for when the user comes back to it. */
const drafts = new Map<Kind, string>();

const controls = [
  ...document.querySelectorAll<HTMLInputElement | HTMLSelectElement>("main [name]"),
];
const editor = new Editor(byId("editor"), edited, run);
const sliders = new Sliders(byId("sliders"), (name, value) => {
  change({ values: { ...state.values, [name]: value } });
  void results.askOdds();
});
const results = new Results(
  () => state,
  () => (state.kind === "python" ? approved : state.text),
  read,
);

function change(fields: Partial<State>, isLarge = false): void {
  state = { ...state, ...fields };
  address.record(state, isLarge);
}

function read({ mistake, sliders: found }: Answer): void {
  if (state.kind !== "python" || state.text === approved) editor.show(mistake);
  if (found) sliders.show(found);
}

function edited(text: string): void {
  change({ text });
  drafts.set(state.kind, text);
  results.dropVerdict();
  if (state.kind === "python") fill(byId("notice"), noteView("Press Run to use your changes."));
  else soon();
}

function soon(): void {
  clearTimeout(typing);
  typing = window.setTimeout(update, TYPING);
}

function update(): void {
  clearTimeout(typing);
  if (state.kind === "python" && !approved) return;
  if (state.kind !== "python" || state.text === approved) fill(byId("notice"));
  void results.askOdds();
}

function run(): void {
  if (state.kind === "python") approved = state.text;
  if (state.kind === "python" && !approved) open();
  else update();
  if (state.left.trim() && state.right.trim()) prove();
}

/** A side may name a roll, so Python has to have been run as it now stands. */
function prove(): void {
  if (state.kind !== "python" || (approved && state.text === approved)) void results.askVerdict();
  else fill(byId("verdict"), noteView("Press Run first, since a side may name one of your rolls."));
}

/** Shows a whole new state. Its Python is not run, and none that ran before can affect it. */
function open(warning = ""): void {
  clearTimeout(typing);
  approved = "";
  results.clear(state.kind === "python" ? PRESS_RUN : "");
  quick.forgetCode();
  slow.forgetCode();
  sliders.show([]);
  editor.load(state.kind, state.text);
  for (const control of controls) {
    const value = state[control.name as keyof Fields];
    if (control instanceof HTMLSelectElement || control.type === "text") control.value = value;
    else control.checked = control.value === value;
  }
  for (const part of document.querySelectorAll<HTMLElement>("[data-kind]")) {
    part.hidden = part.dataset.kind !== state.kind;
  }
  if (state.kind === "python") quick.start();
  else run();
  fill(
    byId("notice"),
    warning && noteView(warning),
    state.kind === "python" && noteView(PRESS_RUN),
  );
}

function openAddress(): void {
  const found = fromFragment(location.hash || toFragment(GALLERY[0]?.[1] ?? {}));
  state = found.state;
  address.restart();
  open(found.warning);
}

function controlChanged(control: HTMLInputElement | HTMLSelectElement): void {
  const name = control.name as keyof Fields;
  const isOff =
    control instanceof HTMLInputElement && control.type === "checkbox" && !control.checked;
  if (name === "kind") {
    const kind = control.value as Kind;
    const example = GALLERY.find(([, each]) => (each.kind ?? "rolls") === kind)?.[1].text;
    drafts.set(state.kind, state.text);
    change({ kind, text: drafts.get(kind) ?? example ?? "", roll: "", low: "", high: "" }, true);
    open();
    return;
  }
  change({ [name]: isOff ? "" : control.value });
  if (["left", "relation", "right", "given", "dialect", "endless", "symbols"].includes(name))
    results.dropVerdict();
  if (name === "numbers") results.redraw();
  else if (name === "roll") void results.askFormulas();
  else if (control.type === "text" && !control.form) soon();
  else if (!control.form) update();
}

for (const control of controls) control.addEventListener("input", () => controlChanged(control));
byId("run").addEventListener("click", run);
byId("claim").addEventListener("submit", (event) => {
  event.preventDefault();
  prove();
});
byId("stop").addEventListener("click", () => {
  quick.stop();
  slow.stop();
  byId("run").focus({ preventScroll: true });
});
byId("save-figure").addEventListener("click", () => results.saveFigure());
for (const want of ["csv", "latex", "markdown"] as const) {
  byId(`save-${want}`).addEventListener("click", () => results.save(want));
}
copying(byId("copy-link"), () => location.href.replace(/#.*/, "") + toFragment(state));
fill(
  byId("gallery"),
  ...GALLERY.map(([title, example]) =>
    element("li", {}, element("a", { href: toFragment(example) }, title)),
  ),
);
byId("gallery-box").toggleAttribute("open", matchMedia("(width >= 56rem)").matches);

let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width) results.redraw();
  width = innerWidth;
});
addEventListener("hashchange", openAddress);
openAddress();
