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
ARM_NMI = Guest("arm64", kernels.pseudo_nmi_kernel, tally=True, programs=PROGRAMS, timeout=3600)
X86 = Guest(tally=True)
BOTH = ("executed:u", "executed:k")
# Even a pseudo-NMI waits until a system call has got through the first two, and the last is masked
# too. A workload made of short calls has 3% of its work there.
ENTRY_CODE = ("el0t_64_sync", "el0t_64_sync_handler", "el0_svc", "ret_to_user")


def recordings(guest):
    """Where the samples happen to fall moves one recording's error by about 0.35 points."""
    return [f"{run}.data" for run in range(4 if guest is ARM_NMI else 1)]


def recorded(options, command, setup=""):
    """A first run fills the caches."""
    return lambda guest: f"""
        {setup}
        cd "$TMPDIR"
        {command}
        for file in {" ".join(recordings(guest))}; do
            pmccollect record {options} -o "$OLDPWD/$file" -- {command}
        done
    """


def misplaced(estimate, truth):
    """The percentage of the estimate that is in the wrong function."""
    estimated, true = sum(estimate.values()), sum(truth.values())
    return 100 * (1 - sum(min(count / estimated, truth.get(function, 0) / true)
                          for function, count in estimate.items()))


class Accuracy(unittest.TestCase):
    def check(self, out, counter, *tallies, as_one=()):
        """Returns how many points worse than an ideal sampler it is, under pseudo-NMIs."""
        excess = statistics.mean(self.check_file(out, file, counter, tallies, as_one)
                                 for file in recordings(out.guest))
        return excess if out.guest is ARM_NMI else 0

    def check_file(self, out, file, counter, tallies, as_one):
        truth, ours, samples = (collections.Counter() for _ in range(3))
        for row in counts.read(out, "report", "--top=0", file=file)["rows"]:
            key = (row["function"] in as_one or row["function"], row["module"])
            truth[key] += sum(row["values"][name] for name in tallies)
            ours[key] += row["values"][counter]
            samples[key] += row["samples"] * (key[1] == "[kernel]" or "executed:u" in tallies)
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
        return error - ideal

    @step([ARM, ARM_NMI], recorded("-e instructions:k -c 30011", "forks 300"))
    def test_forks(self, out):
        self.assertLess(self.check(out, "instructions:k", "executed:k"), 3)

    @step([ARM, ARM_NMI], recorded("-e cycles,instructions:k -c 30011", "forks 300"))
    def test_forks_with_a_rider(self, out):
        self.assertLess(self.check(out, "instructions:k", "executed:k"), 3)

    @step([ARM, ARM_NMI], recorded("-e instructions -c 30011", "requests 3000"))
    def test_a_thread_for_each_request(self, out):
        self.check(out, "instructions", *BOTH)
        self.assertLess(self.check(out, "instructions", *BOTH, as_one=ENTRY_CODE), 3)

    @step([ARM, ARM_NMI], recorded(
        "-e instructions -c 50021",
        "sh -c 'for n in $(seq 60); do echo $n | sort | tr 0 1 >file; cat file | wc; done'"))
    def test_a_shell_script(self, out):
        self.assertLess(self.check(out, "instructions", *BOTH), 3)

    @step(X86, recorded("-c 200003", "make -s -B -j4 CFLAGS='-D_GNU_SOURCE -I.' "
                        "util/alloc.o util/error.o util/map.o util/parse.o",
                        setup='cp -r "$ROOT/user/util" "$TMPDIR"'))
    def test_make(self, out):
        self.check(out, "cpu-clock", *BOTH)
