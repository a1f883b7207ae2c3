/** Keeping the address up to date, so that a copied link, a reload and Back all work. */

import { type State, toFragment } from "./state.ts";

/** Milliseconds. Some browsers refuse to change the address many times a second. */
const LEAST_GAP = 350;
/** Changes that follow each other within this many milliseconds are one step for Back. */
const SAME_STEP = 2500;

let pending: { fragment: string; isNewStep: boolean } | null = null;
let lastChange = Number.NEGATIVE_INFINITY;
let timer = 0;

/** Records a change that the user made. A large one is always a step of its own. */
export function record(state: State, isLarge = false): void {
  if (isLarge) flush();
  const isNewStep = pending?.isNewStep || isLarge || performance.now() - lastChange > SAME_STEP;
  lastChange = performance.now();
  schedule(state, isNewStep);
}

/** The address has changed by other means, and the next change will be a new step. */
export function restart(): void {
  pending = null;
  lastChange = Number.NEGATIVE_INFINITY;
}

export function flush(): void {
  if (pending && pending.fragment !== location.hash) {
    history[pending.isNewStep ? "pushState" : "replaceState"](null, "", pending.fragment);
  }
  pending = null;
}

function schedule(state: State, isNewStep: boolean): void {
  pending = { fragment: toFragment(state), isNewStep };
  if (timer) return;
  flush();
  timer = window.setInterval(() => {
    if (!pending) {
      clearInterval(timer);
      timer = 0;
    }
    flush();
  }, LEAST_GAP);
}

// Whatever may take the user away, or reload the page, finds the address up to date.
for (const event of ["blur", "pointerdown", "beforeunload"]) addEventListener(event, flush, true);
