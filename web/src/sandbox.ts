/**
 * The script of a sandboxed frame, which only starts a worker and hands it the page's port.
 *
 * The frame has an origin of its own and may use no network, and the worker inherits both. So
 * Python can do nothing but send messages through that port, whatever code it runs.
 */

import type { Unpacked } from "./parts.ts";

addEventListener("message", ({ source, data, ports }: MessageEvent<Unpacked>) => {
  if (source !== parent) return;
  const script = new Blob([data.worker], { type: "text/javascript" });
  new Worker(URL.createObjectURL(script)).postMessage(data, [...ports]);
});
