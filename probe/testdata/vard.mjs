// Times @andersmyrmel/vard on the files that BenchmarkWriter reads.
// Copy it beside the installed package, then: node vard.mjs FILE…
import { readFileSync } from "node:fs";
import vard from "@andersmyrmel/vard";

const guard = vard.moderate().maxLength(10_000_000);

/**
 * @param {string} file
 * @returns {number} the best of three runs, in MB/s
 */
function throughput(file) {
  const bytes = readFileSync(file);
  const text = bytes.toString();
  let best = Infinity;
  for (let run = 0; run < 3; run++) {
    const start = performance.now();
    guard.safeParse(text);
    best = Math.min(best, performance.now() - start);
  }
  return bytes.length / 1000 / best;
}

for (const file of process.argv.slice(2)) {
  console.log(`${file}\t${throughput(file).toFixed(1)} MB/s`);
}
