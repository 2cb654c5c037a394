# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs each fuzz_NAME.c from the seeds that write_seeds(folder) in seeds_NAME.py makes.

A run is short and seeded, unless PMC_FUZZ_SECONDS asks for a search of that length.
"""

import importlib
import os
import shutil
import unittest
from pathlib import Path

from lib import BUILD, ROOT, tool
from vm.host import make

HERE = Path(__file__).parent
QUICK_RUNS = 2000


def fuzz(name, seconds):
    """Returns libFuzzer's log. A finding fails the test, and its input is kept."""
    tool.command(*make("-C", ROOT, "fuzzers", f"FUZZER={name}"), timeout=None)
    work = BUILD / "fuzz/work" / name
    seeds, corpus = work / "seeds", work / "corpus"
    shutil.rmtree(seeds, ignore_errors=True)
    seeds.mkdir(parents=True)
    corpus.mkdir(exist_ok=True)
    importlib.import_module(f"seeds_{name}").write_seeds(seeds)
    arguments = [f"-dict={path}" for path in HERE.glob(f"{name}.dict")]
    if seconds:
        arguments += [f"-max_total_time={seconds}", corpus]
    else:
        arguments += ["-seed=1", f"-runs={QUICK_RUNS}"]
    return tool.command(BUILD / f"fuzz/fuzzers/fuzz_{name}", "-timeout=60", "-malloc_limit_mb=1024",
                        f"-artifact_prefix={work}/", *arguments, seeds, cwd=work,
                        timeout=None).stderr


class Fuzzers(unittest.TestCase):
    def check(self, name):
        log = fuzz(name, os.environ.get("PMC_FUZZ_SECONDS"))
        self.assertRegex(log, r"seed corpus: files: [1-9]")
        print(name, *(line for line in log.splitlines() if "\tDONE " in line))


for source in HERE.glob("fuzz_*.c"):
    fuzzer = source.stem.removeprefix("fuzz_")
    setattr(Fuzzers, f"test_no_input_breaks_{fuzzer}", lambda self, name=fuzzer: self.check(name))
