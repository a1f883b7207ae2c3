/**
 * All that the page shows follows from one state, which a link holds in its fragment.
 *
 * Links are stored data. Version 1 is a query string: `v=1`, each field below that differs from its
 * default, and `at.NAME` for the value of each symbol. Its names and defaults may never change.
 */

const VERSION = "1";
const VALUE = "at.";

const CHOICES = {
  kind: ["rolls", "anydice", "python"],
  dialect: ["", "roll20", "foundry", "avrae"],
  endless: ["", "on"],
  ask: ["pmf", "at_least", "at_most"],
  numbers: ["percent", "fraction"],
  relation: ["==", ">=", "<=", ">", "<"],
} as const;
const TEXTS = ["text", "symbols", "low", "high", "roll", "left", "right", "given"] as const;

type Choices = { -readonly [Name in keyof typeof CHOICES]: (typeof CHOICES)[Name][number] };
export type Fields = Choices & Record<(typeof TEXTS)[number], string>;
export type State = Fields & { values: Record<string, string> };

/** The first of each choice, and no text. */
export const DEFAULTS = Object.fromEntries([
  ...Object.entries(CHOICES).map(([name, [first]]) => [name, first]),
  ...TEXTS.map((name) => [name, ""]),
]) as Fields;

export function toFragment(state: Partial<State>): string {
  const query = new URLSearchParams({ v: VERSION });
  for (const [name, usual] of Object.entries(DEFAULTS)) {
    const value = state[name as keyof Fields];
    if (value !== undefined && value !== usual) query.set(name, value);
  }
  for (const [name, value] of Object.entries(state.values ?? {})) query.set(VALUE + name, value);
  // Chat programs take a stop or a star at the end of a link for punctuation.
  return `#${query.toString().replaceAll("*", "%2A").replace(/\.$/, "%2E")}`;
}

/** The state in a fragment, and a warning if it may not be the one that was meant. */
export function fromFragment(fragment: string): { state: State; warning: string } {
  const query = new URLSearchParams(fragment.replace(/^#/, ""));
  const fields: Record<string, string> = { ...DEFAULTS };
  const values = [...query].filter(([name]) => name.startsWith(VALUE));
  const unread = [];
  for (const [name, value] of query) {
    const choices: readonly string[] | undefined = CHOICES[name as keyof Choices];
    if (Object.hasOwn(DEFAULTS, name) && (!choices || choices.includes(value))) {
      fields[name] = value.replace(/\r\n?/g, "\n");
    } else if (name !== "v" && !name.startsWith(VALUE)) {
      unread.push(name);
    }
  }
  let warning = unread.length ? `Part of this link could not be read: ${unread.join(", ")}.` : "";
  if (query.get("v") !== VERSION) {
    warning =
      "This link is damaged, or comes from a later version. It is shown as far as it was read.";
  }
  const named = values.map(([name, value]) => [name.slice(VALUE.length), value]);
  return { state: { ...(fields as Fields), values: Object.fromEntries(named) }, warning };
}
