/** The page's two Pythons, and the bar that shows what they are busy with. */

import { byId, fill } from "./dom.ts";
import { Engine } from "./engine.ts";
import { fetchParts, type Unpacked } from "./parts.ts";

/** Milliseconds before work counts as long. */
const LONG = 500;

let parts: Promise<Unpacked> | null = null;
let timer = 0;

/** The files are fetched once, and again only if that failed. */
function partsOnce(): Promise<Unpacked> {
  const bar = byId("download");
  parts ??= fetchParts((share) => {
    if (share < 1) bar.setAttribute("value", String(share));
    else bar.removeAttribute("value");
  }).catch((error) => {
    parts = null;
    throw error;
  });
  return parts;
}

function showActivity(): void {
  const activity = quick.activity || slow.activity;
  fill(byId("activity"), activity);
  if (activity) {
    timer ||= window.setTimeout(() => {
      byId("busy").hidden = false;
    }, LONG);
  } else {
    clearTimeout(timer);
    [timer, byId("busy").hidden] = [0, true];
  }
}

/** For numbers, so that a slider never waits for a formula. */
export const quick = new Engine(partsOnce, showActivity);
/** For formulas, proofs and write-ups. */
export const slow = new Engine(partsOnce, showActivity);
