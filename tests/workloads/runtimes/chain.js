// SPDX-License-Identifier: GPL-2.0-or-later
// Each of level1, level2, ... calls only the next, so a stack that lacks one has skipped it. They are so
// short that many samples are in prologues, epilogues and V8's stubs. Run it without inlining.
/* eslint-env node */
"use strict";

function level6(value) {
  return (value * 31) | 0;
}

function level5(value, ...spare) {
  return level6(value) + spare.length;
}

class Level4 {
  level4(value) {
    return level5(value, 1, 2) + 1;
  }
}

function level3(value, missing) {
  return new Level4().level4(value) + (missing ? 1 : 2);
}

function level2(value) {
  return value % 16 ? level3(value) + 1 : [value].map(level3).length;
}

function level1(rounds) {
  let sum = 0;
  for (let value = 0; value < 1000 * rounds; value++) {
    sum = (sum + level2(value)) | 0;
  }
  return sum;
}

level1(Number(process.argv[2]));
