/** Starts Pyodide from the files that it is given, and passes each question to Python's `answer`. */

import { type Lockfile, loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import { info } from "pyodide/pyodide-lock.json";
import type { Reply } from "./messages.ts";
import type { Unpacked } from "./parts.ts";

const START = `
import gc, json, sys
gc.disable()  # importing makes many objects and no garbage
sys.path[:0] = ["/symdice.zip", "/libraries.zip"]
from page import answer
gc.freeze()
gc.set_threshold(100_000)
gc.enable()
lambda question, report: json.dumps(answer(json.loads(question), report))
`;

async function start(parts: Unpacked, reply: (message: Reply) => void) {
  // Pyodide fetches these two files, and there is no network here.
  const headers = { "Content-Type": "application/wasm" };
  globalThis.fetch = async (address) =>
    new Response(String(address).endsWith(".wasm") ? parts.wasm : parts.standard, { headers });
  const python = await loadPyodide({
    indexURL: "file:///",
    lockFileContents: { info, packages: {} } as Lockfile,
    createPyodideModule,
  });
  for (const name of ["symdice", "libraries"] as const) {
    python.FS.writeFile(`/${name}.zip`, new Uint8Array(await parts[name].arrayBuffer()));
  }
  const answer = python.runPython(START);
  return (question: string) =>
    reply({ answer: answer(question, (progress: string) => reply({ progress })) });
}

self.onmessage = async ({ data, ports: [port] }: MessageEvent<Unpacked>) => {
  if (!port) return;
  const reply = (message: Reply) => port.postMessage(message);
  try {
    const ask = await start(data, reply);
    port.onmessage = ({ data: question }) => {
      try {
        ask(question);
      } catch (error) {
        reply({ failure: String(error) });
      }
    };
    reply({ ready: true });
  } catch (error) {
    reply({ failure: String(error) });
  }
};
