/** What the page asks of Python, and what it is told. web/python/page/messages.py explains each. */

export type Kind = "rolls" | "anydice" | "python";
export type Ask = "pmf" | "at_least" | "at_most";

export interface Source {
  kind: Kind | "pickled";
  text: string;
  dialect: string;
  endless: boolean;
  symbols: string;
}

export interface Claim {
  left: string;
  relation: string;
  right: string;
  given: string;
}

export interface Question {
  want: "odds" | "csv" | "formulas" | "latex" | "markdown" | "verdict";
  source: Source;
  values: Record<string, string>;
  ask: Ask;
  low: string;
  high: string;
  roll?: number;
  claim?: Claim;
}

export interface Mistake {
  message: string;
  line?: number;
  column?: number;
}

export interface Slider {
  name: string;
  value: string;
  stops: string[];
  place: number;
}

export interface Value {
  exact: string;
  rounded: string;
  size: number;
}

export interface Odds {
  title: string;
  form: "numbers" | "names" | "curve" | "grid";
  heading: string;
  columns: string[];
  rows: { label: string; cells: Value[] }[];
  facts: { name: string; value: Value }[];
}

export interface Formula {
  name: string;
  status: string;
  latex: string;
  remark: string;
}

export interface Verdict {
  verdict: string;
  told: { form: "text" | "inline" | "display" | "break"; content: string }[];
  latex: string;
}

export interface Answer {
  mistake?: Mistake;
  notes?: string[];
  printed?: string;
  pickled?: string;
  readings?: { name: string; words: string }[];
  sliders?: Slider[];
  odds?: Odds;
  matchup?: Odds;
  formulas?: Formula[];
  verdict?: Verdict;
  file?: string;
}

/** What a worker sends. An answer is JSON, and after a failure the worker is of no more use. */
export type Reply =
  { ready: true } | { progress: string } | { answer: string } | { failure: string };
