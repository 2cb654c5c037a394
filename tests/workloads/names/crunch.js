// SPDX-License-Identifier: GPL-2.0-or-later
// Spends its time in one function that the JIT compiles, and leaves its pid in the file "pid".
/* eslint-env node */
"use strict";

function crunch(rounds) {
  let value = 1;
  for (let i = 0; i < rounds; i++) {
    value = (value * 31 + i) | 0;
  }
  return value;
}

require("fs").writeFileSync("pid", String(process.pid));
crunch(Number(process.argv[2]));
