/** Making and finding elements. A string is always text, and never markup. */

import type { Mistake } from "./messages.ts";

export type Child = Node | string | false | null | undefined;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child): child is Node | string => Boolean(child)));
}

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** A box that the keyboard can scroll. */
export function scrolling(className: string, label: string, ...children: Child[]): HTMLElement {
  const attributes = { class: className, role: "group", tabindex: "0", "aria-label": label };
  return element("div", attributes, ...children);
}

export function noteView(text: string): HTMLElement {
  return element("p", { class: "note" }, text);
}

/** The lines after the first quote the text, with a caret under the place. */
export function mistakeView({ message, line }: Mistake): HTMLElement {
  const [cause = "", ...quoted] = message.split("\n");
  const place = line && !cause.startsWith("line ") ? `line ${line}: ` : "";
  return element(
    "div",
    { class: "mistake" },
    element("p", {}, place + cause),
    quoted.length > 0 && element("pre", { tabindex: "0" }, quoted.join("\n")),
  );
}

/** Makes the button copy a text, and say for a moment how that went. */
export function copying(button: HTMLElement, text: () => string): HTMLElement {
  const label = button.textContent;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Your browser would not copy it";
    }
    setTimeout(() => fill(button, label), 2000);
  });
  return button;
}

export function download(name: string, type: string, content: string): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
