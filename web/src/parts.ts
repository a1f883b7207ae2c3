/** The large files that Python runs from. The build gzips them, and writes their names in here. */

export type Parts = Record<
  "worker" | "wasm" | "standard" | "libraries" | "symdice",
  { file: string; size: number }
>;
export type Unpacked = Record<keyof Parts, Blob>;

declare const PARTS: Parts;

/** Fetches and unpacks them all. `report` is told the share that has arrived. */
export async function fetchParts(report: (share: number) => void): Promise<Unpacked> {
  const total = Object.values(PARTS).reduce((sum, { size }) => sum + size, 0);
  let arrived = 0;
  const unpacked = Object.entries(PARTS).map(async ([name, { file }]) => {
    const response = await fetch(file);
    if (!response.ok || !response.body) throw new Error(`${file} is missing from this site`);
    const counting = new TransformStream<Uint8Array<ArrayBuffer>, BufferSource>({
      transform(chunk, onwards) {
        arrived += chunk.length;
        report(arrived / total);
        onwards.enqueue(chunk);
      },
    });
    const bytes = response.body.pipeThrough(counting).pipeThrough(new DecompressionStream("gzip"));
    return [name, await new Response(bytes).blob()];
  });
  return Object.fromEntries(await Promise.all(unpacked));
}
