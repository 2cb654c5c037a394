// SPDX-License-Identifier: GPL-2.0-or-later
// Spends its time in functions that the JIT compiles, and leaves its pid in the file "pid".
/* eslint-env node */
"use strict";

function crunch(rounds) {
  let value = 1;
  for (let i = 0; i < rounds; i++) {
    value = (value * 31 + i) | 0;
  }
  return value;
}

function middle() {
  let sum = 0;
  for (let i = 0; i < 1000; i++) {
    sum += crunch(i % 50);
  }
  return sum;
}

function outer(rounds) {
  while (rounds--) {
    middle();
  }
}

require("fs").writeFileSync("pid", String(process.pid));
outer(Number(process.argv[2]));
