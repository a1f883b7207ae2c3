/** A slider for each symbol, beside a box that takes any other value. */

import { element, fill } from "./dom.ts";
import type { Slider } from "./messages.ts";

interface Control {
  row: HTMLElement;
  range: HTMLInputElement;
  box: HTMLInputElement;
  stops: string[];
}

export class Sliders {
  private controls = new Map<string, Control>();

  constructor(
    private readonly parent: HTMLElement,
    private readonly moved: (name: string, value: string) => void,
  ) {}

  /** Controls that are there already are kept, since one of them may be in the user's hand. */
  show(sliders: Slider[]): void {
    if (sliders.map(({ name }) => name).join() !== [...this.controls.keys()].join()) {
      this.controls = new Map(sliders.map(({ name }, place) => [name, this.made(name, place)]));
      fill(this.parent, ...[...this.controls.values()].map(({ row }) => row));
    }
    for (const { name, value, stops, place } of sliders) {
      const control = this.controls.get(name);
      if (!control) continue;
      if (document.activeElement !== control.range || !control.stops.includes(value)) {
        control.stops = stops;
        control.range.max = String(stops.length - 1);
        control.range.valueAsNumber = place;
      }
      control.range.setAttribute("aria-valuetext", value);
      if (document.activeElement !== control.box) control.box.value = value;
    }
  }

  private made(name: string, place: number): Control {
    const id = `slider-${place}`;
    const range = element("input", { type: "range", id, min: "0" });
    const box = element("input", { type: "text", "aria-label": `Value of ${name}` });
    const row = element(
      "div",
      { class: "slider" },
      element("label", { for: id }, name),
      range,
      box,
    );
    const control: Control = { row, range, box, stops: [] };
    range.addEventListener("input", () => {
      box.value = control.stops[range.valueAsNumber] ?? "";
      range.setAttribute("aria-valuetext", box.value);
      this.moved(name, box.value);
    });
    box.addEventListener("input", () => {
      if (box.value.trim()) this.moved(name, box.value);
    });
    return control;
  }
}
