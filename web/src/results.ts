/** Asking Python about a state, and showing each answer unless a later question has replaced it. */

import { quick, slow } from "./backend.ts";
import { figureFile } from "./chart.ts";
import { byId, download, element, fill, mistakeView, noteView, scrolling } from "./dom.ts";
import { formulaView, verdictView } from "./mathematics.ts";
import type { Answer, Question, Source } from "./messages.ts";
import { oddsView } from "./odds.ts";
import type { State } from "./state.ts";

const FILES = {
  csv: ["odds.csv", "text/csv"],
  latex: ["write-up.tex", "application/x-tex"],
  markdown: ["write-up.md", "text/markdown"],
} as const;
/** Milliseconds. */
const FADE_AFTER = 300;
const WORKING = "Working out the odds. The first time, your browser fetches and starts Python.";
const STOPPED = "Stopped. Press Run to try again.";

export class Results {
  private odds: Answer = {};
  /** The latest answer about the odds, which for Python holds the rolls that it made. */
  private latest: Promise<Answer | null> = Promise.resolve(null);
  private pickled = "";
  private fading = new Map<string, number>();
  /** The last question of each topic. An answer to any other is out of date. */
  private asked = new Map<string, Question>();

  constructor(
    private readonly state: () => State,
    /** The text to work from, which for Python is what the user last ran. */
    private readonly text: () => string,
    /** It is told of each answer about the odds that is up to date. */
    private readonly read: (answer: Answer) => void,
  ) {}

  async askOdds(): Promise<void> {
    const question = this.question("odds");
    const isLatest = this.note("odds", question);
    const formulasAreOf = JSON.stringify(this.asked.get("formulas")?.source);
    if (formulasAreOf !== JSON.stringify(this.rolls()) || question.source.kind === "python") {
      this.fade("formulas-section");
    }
    this.fade("shown");
    this.latest = quick.ask("odds", question);
    const answer = await this.latest;
    const isSameSource = JSON.stringify(question.source) === JSON.stringify(this.source());
    if (!isLatest()) {
      // While a slider is dragged there is always a later question, and the graph should follow.
      if (answer?.odds && isSameSource && this.asked.has("odds")) this.showOdds(answer);
      return;
    }
    if (!answer) return this.showNothing(STOPPED);
    this.pickled = answer.pickled ?? "";
    this.read(answer);
    showReading(answer);
    if (answer.odds) this.showOdds(answer);
    else
      this.showNothing(
        answer.mistake ? "There are no odds to show." : "Type a roll, and its odds appear here.",
      );
    this.offerFormulas(answer);
  }

  /** Formulas do not depend on the sliders, so they are asked for once for each roll. */
  async askFormulas(): Promise<void> {
    const question = {
      ...this.question("formulas"),
      values: {},
      ask: "pmf" as const,
      low: "",
      high: "",
    };
    if (JSON.stringify(this.asked.get("formulas")) === JSON.stringify(question)) return;
    const isLatest = this.note("formulas", question);
    fill(byId("formulas"), element("p", { class: "hint" }, "Finding the formulas…"));
    const answer = await slow.ask("formulas", question);
    if (!isLatest()) return;
    if (!answer) this.asked.delete("formulas");
    const found = (answer?.formulas ?? []).map(formulaView);
    fill(
      byId("formulas"),
      ...found,
      answer ? answer.mistake && noteView(answer.mistake.message) : noteView(STOPPED),
    );
  }

  async askVerdict(): Promise<void> {
    const { left, relation, right, given } = this.state();
    const question = { ...this.question("verdict"), claim: { left, relation, right, given } };
    const isLatest = this.note("verdict", question);
    fill(byId("verdict"), element("p", { class: "hint" }, "Looking for a proof…"));
    if (question.source.kind === "pickled")
      question.source.text = (await this.latest)?.pickled ?? "";
    if (!isLatest()) return;
    const hasRolls = question.source.kind !== "pickled" || question.source.text;
    const answer = hasRolls ? await slow.ask("verdict", question) : null;
    if (!isLatest()) return;
    fill(
      byId("verdict"),
      ...(answer ? (answer.notes ?? []) : ["Stopped."]).map(noteView),
      answer?.mistake && mistakeView(answer.mistake),
      ...(answer?.verdict ? verdictView(answer.verdict) : []),
    );
  }

  /** A verdict must never stand under a claim that it is not about. */
  dropVerdict(): void {
    this.asked.delete("verdict");
    slow.drop("verdict");
    fill(byId("verdict"));
  }

  /** Forgets all that was asked, and leaves a message, or else a progress bar, for the odds. */
  clear(message: string): void {
    this.asked.clear();
    this.odds = {};
    quick.drop("odds");
    slow.drop("formulas");
    this.dropVerdict();
    showReading({});
    this.showNothing(message);
    byId("formulas-section").hidden = true;
  }

  async save(want: keyof typeof FILES): Promise<void> {
    fill(byId("save-mistake"));
    const answer = await (want === "csv" ? quick : slow).ask(want, this.question(want));
    const [name, type] = FILES[want];
    if (answer?.file) download(name, type, answer.file);
    if (answer?.mistake) fill(byId("save-mistake"), mistakeView(answer.mistake));
  }

  saveFigure(): void {
    const { odds, matchup } = this.odds;
    const drawn = matchup ?? odds;
    if (drawn) download("figure.svg", "image/svg+xml", figureFile(drawn));
  }

  /** Draws the last odds again, as after a change of width. */
  redraw(): void {
    const { odds, matchup } = this.odds;
    if (!odds) return;
    const [width, asFractions] = [
      Math.max(byId("odds").clientWidth, 240),
      this.state().numbers === "fraction",
    ];
    fill(byId("odds"), ...oddsView(odds, width, asFractions));
    const more = matchup
      ? [element("h3", {}, matchup.title), ...oddsView(matchup, width, asFractions)]
      : [];
    fill(byId("matchup"), ...more);
  }

  private showOdds(answer: Answer): void {
    this.odds = answer;
    byId("waiting").hidden = true;
    byId("shown").hidden = false;
    this.settle("shown", false);
    this.redraw();
  }

  /** Earlier odds stay, faded, so that the page does not jump at each slip in typing. */
  private showNothing(message: string): void {
    fill(byId("waiting-for"), message || WORKING);
    byId("download").hidden = Boolean(message);
    byId("waiting").hidden = Boolean(this.odds.odds);
    byId("shown").hidden = !this.odds.odds;
    this.settle("shown", true);
    if (message === STOPPED) fill(byId("notice"), noteView(message));
  }

  private offerFormulas({ readings = [] }: Answer): void {
    const section = byId("formulas-section");
    this.settle("formulas-section", readings.length === 0);
    if (section.inert) return;
    const select = section.querySelector("select") as HTMLSelectElement;
    const names = readings.map(({ name }) => name);
    if (names.join("\n") !== [...select.options].map(({ label }) => label).join("\n")) {
      fill(
        select,
        ...names.map((name, place) => element("option", { value: String(place) }, name)),
      );
    }
    select.value = String(this.rollAmong(readings.length));
    section.hidden = false;
    void this.askFormulas();
  }

  /** Fades a part that is out of date, unless its answer comes so soon that it would only blink. */
  private fade(id: string): void {
    if (!this.fading.has(id)) {
      this.fading.set(
        id,
        window.setTimeout(() => this.settle(id, true), FADE_AFTER),
      );
    }
  }

  private settle(id: string, isFaded: boolean): void {
    clearTimeout(this.fading.get(id));
    this.fading.delete(id);
    byId(id).inert = isFaded;
  }

  /** What the second Python works from. It must not run the code again, which may be random. */
  private rolls(): Source {
    const source = this.source();
    return source.kind === "python" ? { ...source, kind: "pickled", text: this.pickled } : source;
  }

  private rollAmong(count: number): number {
    const place = Number(this.state().roll);
    return Number.isInteger(place) && place >= 0 && place < count ? place : 0;
  }

  private source(): Source {
    const { kind, dialect, endless, symbols } = this.state();
    return { kind, text: this.text(), dialect, endless: endless === "on", symbols };
  }

  private question(want: Question["want"]): Question {
    const { values, ask, low, high } = this.state();
    const count = byId("formulas-section").querySelectorAll("option").length;
    const isOfOneRoll = ["formulas", "latex", "markdown"].includes(want);
    const roll = isOfOneRoll ? this.rollAmong(count) : 0;
    const source = want === "odds" || want === "csv" ? this.source() : this.rolls();
    return { want, source, values: { ...values }, ask, low, high, roll };
  }

  private note(topic: string, question: Question): () => boolean {
    this.asked.set(topic, question);
    return () => this.asked.get(topic) === question;
  }
}

function showReading({ mistake, notes = [], printed, readings = [] }: Answer): void {
  fill(byId("mistake"), mistake && mistakeView(mistake));
  const entries = readings.flatMap(({ name, words }) => [
    name !== words && element("dt", {}, name),
    element("dd", {}, words),
  ]);
  fill(
    byId("reading"),
    printed && scrolling("printed", "What your code printed", element("pre", {}, printed)),
    readings.length > 0 && element("dl", { "aria-label": "How it was read" }, ...entries),
    ...notes.map(noteView),
  );
}
