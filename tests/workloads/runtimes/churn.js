// SPDX-License-Identifier: GPL-2.0-or-later
// As chain.js, but its functions are made anew and thrown away all the time, so that other code takes
// their addresses. Run it with --expose-gc, and without inlining.
/* eslint-env node */
/* global gc */
"use strict";

for (let round = 0; round < Number(process.argv[2]); round++) {
  let source = "function level6(value) { return value + 1; }";
  for (let level = 5; level > 0; level--) {
    const work = `value = (value * ${round} + 1) & 0xffff;`.repeat((round * level) % 7);
    source += `function level${level}(value) { ${work} return level${level + 1}(value) + 1; }`;
  }
  new Function(`${source} for (let i = 0; i < 300000; i++) level1(i);`)();
  gc();
}
