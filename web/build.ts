/** Builds the site into dist/. `python3 run.py web` runs it, and names the Python to take packages from. */

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import * as esbuild from "esbuild";
import { loadPyodide } from "pyodide";
import type { Parts } from "./src/parts.ts";

const DIST = "dist";
const CACHE = "node_modules/.cache";
const PYODIDE = "node_modules/pyodide";
/** The distributions that symdice needs in a browser, with the package that each holds. */
const LIBRARIES = {
  sympy: "sympy",
  mpmath: "mpmath",
  lark: "lark",
  "markdown-it-py": "markdown_it",
  "mdit-py-plugins": "mdit_py_plugins",
  mdurl: "mdurl",
  PyYAML: "yaml",
};
const DESCRIBE = `
import importlib.metadata, json, sys
print(json.dumps([
    {"name": name, "version": found.version, "site": str(found.locate_file("")),
     "licence": "".join(x.read_text("utf-8") for x in found.files if "LICEN" in x.name.upper())}
    for name in sys.argv[1:] for found in [importlib.metadata.distribution(name)]]))`;

interface Library {
  name: keyof typeof LIBRARIES;
  version: string;
  site: string;
  licence: string;
}

function digest(content: string | Uint8Array, encoding: "hex" | "base64" = "hex"): string {
  return createHash("sha256").update(content).digest(encoding);
}

/** Writes a file under a name that changes with its content, so that no host serves a stale one. */
function publish(name: string, content: string | Uint8Array): string {
  const { name: stem, ext } = path.parse(name);
  const published = `${stem}-${digest(content).slice(0, 10)}${ext}`;
  fs.writeFileSync(path.join(DIST, published), content);
  return published;
}

/** The compressed bytes that `make` gives, which are kept for as long as the key stays the same. */
function compressed(key: string, make: () => Uint8Array): Uint8Array {
  const kept = path.join(CACHE, `${digest(key).slice(0, 16)}.gz`);
  if (!fs.existsSync(kept)) {
    fs.writeFileSync(`${kept}.part`, gzipSync(make(), { level: 9 }));
    fs.renameSync(`${kept}.part`, kept);
  }
  return fs.readFileSync(kept);
}

/** Python and its packages, as bytecode. They are gzipped here, since not every host would do it. */
async function packPython(libraries: Library[]): Promise<Omit<Parts, "worker">> {
  // The columns that a traceback would underline are a sixth of the bytecode.
  const python = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
  const packer = fs.readFileSync("pack.py", "utf8");
  const key = `${python.version} ${packer}`;
  const packed = (call: string): Uint8Array => {
    python.runPython(`${packer}\ntarget = "/packed.zip"\n${call}`);
    return python.FS.readFile("/packed.zip");
  };
  for (const { name, site } of libraries) {
    python.mountNodeFS(`/libraries/${LIBRARIES[name]}`, path.join(site, LIBRARIES[name]));
  }
  python.mountNodeFS("/checkout", "..");
  python.mountNodeFS("/pyodide", PYODIDE);
  const folders = JSON.stringify(libraries.map(({ name }) => `/libraries/${LIBRARIES[name]}`));
  const versions = libraries.map(({ name, version }) => name + version).join();
  const wasm = compressed(`wasm ${key}`, () => fs.readFileSync(`${PYODIDE}/pyodide.asm.wasm`));
  const standard = compressed(`standard ${key}`, () =>
    packed('pack_standard_library("/pyodide/python_stdlib.zip", target)'),
  );
  const others = compressed(`${versions} ${key}`, () => packed(`pack_folders(${folders}, target)`));
  python.FS.writeFile("/libraries.zip", gunzipSync(others));
  const own = gzipSync(packed("pack_symdice(target)"), { level: 9 });
  const part = (name: string, content: Uint8Array) => ({
    file: publish(`${name}.bin`, content),
    size: content.length,
  });
  return {
    wasm: part("pyodide", wasm),
    standard: part("python", standard),
    libraries: part("libraries", others),
    symdice: part("symdice", own),
  };
}

const bundled = new Set<string>();

async function bundle(
  entry: string,
  options: esbuild.BuildOptions = {},
): Promise<esbuild.OutputFile[]> {
  const { outputFiles = [], metafile } = await esbuild.build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target: "es2022",
    outdir: DIST,
    write: false,
    metafile: true,
    logLevel: "error",
    ...options,
  });
  for (const input of Object.keys(metafile?.inputs ?? {})) {
    const folder = input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0];
    if (folder) bundled.add(folder);
  }
  return outputFiles;
}

/** The licence of everything that the site holds a copy of. */
function licences(libraries: Library[]): string {
  const packages = [...bundled].sort().map((folder) => {
    const { name, version, license } = JSON.parse(
      fs.readFileSync(`${folder}/package.json`, "utf8"),
    );
    const file = fs.readdirSync(folder).find((each) => /^licen/i.test(each));
    return {
      name,
      version,
      licence: file ? fs.readFileSync(`${folder}/${file}`, "utf8") : license,
    };
  });
  const own = { name: "symdice", version: "", licence: fs.readFileSync("../LICENSE", "utf8") };
  const python = { name: "CPython", version: "", licence: "PSF-2.0, as part of Pyodide" };
  return [own, python, ...libraries, ...packages]
    .map(({ name, version, licence }) => `===== ${name} ${version}\n\n${licence}\n`)
    .join("\n");
}

function page(name: string, values: Record<string, string>): string {
  return fs.readFileSync(`src/${name}`, "utf8").replace(/%(\w+)%/g, (_, key) => values[key] ?? "");
}

async function build(python: string): Promise<void> {
  const described = execFileSync(python, ["-c", DESCRIBE, ...Object.keys(LIBRARIES)]);
  const libraries: Library[] = JSON.parse(described.toString());
  fs.rmSync(DIST, { recursive: true, force: true });
  fs.mkdirSync(DIST);

  const [worker] = await bundle("src/worker.ts", {
    external: ["node:*", "ws"],
    define: { "import.meta.url": '"about:blank"' },
  });
  const packedWorker = gzipSync(worker?.contents ?? "", { level: 9 });
  const parts: Parts = {
    ...(await packPython(libraries)),
    worker: { file: publish("worker.bin", packedWorker), size: packedWorker.length },
  };
  const script = (await bundle("src/sandbox.ts"))[0]?.text ?? "";
  const sandbox = publish(
    "sandbox.html",
    page("sandbox.html", { script, hash: digest(script, "base64") }),
  );
  const outputs = await bundle("src/main.ts", {
    format: "esm",
    define: { PARTS: JSON.stringify(parts), SANDBOX: JSON.stringify(sandbox) },
    // Every browser that runs Pyodide reads WOFF2, so the other formats of KaTeX's fonts are left out.
    loader: { ".woff2": "file", ".woff": "empty", ".ttf": "empty" },
  });
  const names: Record<string, string> = {};
  for (const { path: file, contents } of outputs) {
    const { base, name, ext } = path.parse(file);
    if (name === "main") names[ext.slice(1)] = publish(base, contents);
    else fs.writeFileSync(file, contents);
  }
  fs.writeFileSync(`${DIST}/index.html`, page("index.html", names));
  fs.copyFileSync("src/icon.svg", `${DIST}/icon.svg`);
  fs.writeFileSync(`${DIST}/licences.txt`, licences(libraries));
}

await build(process.env.SYMDICE_PYTHON ?? "python3").catch((error) => {
  // Node would quote the line of source, which in Pyodide is a megabyte long.
  console.error(String(error));
  process.exit(1);
});
