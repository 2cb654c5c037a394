# SPDX-License-Identifier: GPL-2.0-or-later
"""The estimate by function on short processes, against the emulator's tally of the same run."""

import collections
import random
import statistics
import sys
import unittest

from lib import counts, kernels
from lib.guest import Guest, step
from lib.workloads import Workload

PROGRAMS = {"forks": Workload("forks_and_files.c"), **counts.programs("requests")}
ARM = Guest("arm64", tally=True, programs=PROGRAMS)
ARM_NMI = Guest("arm64", kernels.pseudo_nmi_kernel, tally=True, programs=PROGRAMS)
X86 = Guest(tally=True)


def recorded(options, command):
    """A first run fills the caches."""
    return f"""
        cd "$TMPDIR"
        {command}
        pmccollect record {options} -o "$OLDPWD/pmc.data" -- {command}
    """


def misplaced(estimate, truth):
    """The percentage of the estimate that is in the wrong function."""
    estimated, true = sum(estimate.values()), sum(truth.values())
    return 100 * (1 - sum(min(count / estimated, truth.get(function, 0) / true)
                          for function, count in estimate.items()))


class Accuracy(unittest.TestCase):
    def check(self, out, counter, *tallies):
        rows = {(row["function"], row["module"]): row
                for row in counts.read(out, "report", "--top=0")["rows"]}
        truth = {key: sum(row["values"][name] for name in tallies) for key, row in rows.items()}
        ours = {key: row["values"][counter] for key, row in rows.items()}
        samples = {key: row["samples"] for key, row in rows.items() if truth[key]}
        count, pick = sum(samples.values()), random.Random(1)
        ideal = statistics.mean(
            misplaced(collections.Counter(pick.choices(list(truth), truth.values(), k=count)),
                      truth) for _ in range(10))
        error, plain = misplaced(ours, truth), misplaced(samples, truth)
        unsampled = 100 * ours.get(("[unsampled]", None), 0) / sum(ours.values())
        print(f"{self.id()} on {out.guest.name}: {count} samples; misplaced {error:.1f}%, by plain "
              f"counts {plain:.1f}%, ideally {ideal:.1f}%; unsampled {unsampled:.2f}%",
              file=sys.stderr)
        self.assertGreater(count, 3000)
        self.assertLess(error, plain + 1)
        self.assertLess(unsampled, 1)
        if out.guest is ARM_NMI:
            self.assertLess(error, ideal + 3)

    @step([ARM, ARM_NMI], recorded("-e instructions:k -c 20011", "forks 300"))
    def test_forks(self, out):
        self.check(out, "instructions:k", "executed:k")

    @step([ARM, ARM_NMI], recorded("-e cycles,instructions:k -c 20011", "forks 300"))
    def test_forks_with_a_rider(self, out):
        self.check(out, "instructions:k", "executed:k")

    @step([ARM, ARM_NMI], recorded("-e instructions -c 20011", "requests 3000"))
    def test_a_thread_for_each_request(self, out):
        self.check(out, "instructions", "executed:u", "executed:k")

    @step([ARM, ARM_NMI], recorded(
        "-e instructions -c 50021",
        "sh -c 'for n in $(seq 60); do echo $n | sort | tr 0 1 >file; cat file | wc; done'"))
    def test_a_shell_script(self, out):
        self.check(out, "instructions", "executed:u", "executed:k")

    @step(X86, """
        cp "$ROOT"/user/util/*.[ch] "$TMPDIR"
        ln -s . "$TMPDIR/util"
    """ + recorded("-c 200003", "make -s -B -j4 CFLAGS='-D_GNU_SOURCE -I.' "
                   "alloc.o error.o map.o parse.o"))
    def test_make(self, out):
        self.check(out, "cpu-clock", "executed:u", "executed:k")
