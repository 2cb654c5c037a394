# SPDX-License-Identifier: GPL-2.0-or-later
"""What samples cost and name under the kernel's own drivers. Clocks here count instructions."""

import unittest

from lib import tool
from lib.guest import Guest
from lib.kernels import pseudo_nmi_kernel
from lib.survival import PROGRAMS, audits, module_step
from lib.workloads import Workload

WITH_RATES = {**PROGRAMS, "set_rates": Workload("set_rates.c", "-static")}
INTEL, ZEN4, ZEN3, BROADWELL = (Guest(pmu=name, exact=True, programs=WITH_RATES)
                                for name in ("intel", "amd", "zen3", "broadwell"))
ARM = Guest("arm64", pseudo_nmi_kernel, exact=True, programs=PROGRAMS)
WITHOUT_NMIS = Guest("arm64", exact=True, programs=PROGRAMS, append="irqchip.gicv3_pseudo_nmi=1")
MODELS = [INTEL, ZEN4, ZEN3]

MODEL = """
    set_model() { echo $2 >/sys/module/pmu_model/parameters/$1; }
    trap "set_model access_ns 0; set_model interrupt_ns 0; set_model skid_ns 0" EXIT
    """
# The first session only counts. The last counter of each is the clock.
FLOODS = """
    flood() { kmtest watch "$@" -e $CLOCK kmload turns 30000; }
    flood
    flood -e $CYCLES:1
    flood $(yes -- "-e $CYCLES:1000" | head -$TRIGGERS)
    flood -e $CYCLES:1000:2 -e $INSTRUCTIONS:1 -e $CLOCK:20000:1 -e $CLOCK:20000 -e $FAULTS:1
    """


def self_counts(outcome, counter, *filters):
    rows = tool.json("report", "-i", outcome.path("pmc.data"), "--top", "0", *filters)["rows"]
    return {row["function"]: row["values"][counter] for row in rows}


class Selftest(unittest.TestCase):
    @module_step([*MODELS, BROADWELL, ARM], "pmccollect selftest --format json")
    def test_everything_holds(self, outcome):
        rows = outcome.json()["rows"]
        # A model's instructions come at a set rate, so their number is not the program's.
        self.assertEqual([row["result"] for row in rows],
                         ["held" if outcome.guest is ARM else "skipped"] + ["held"] * 9 +
                         ["skipped"])

    @module_step([ARM, WITHOUT_NMIS], "pmccollect check --format json")
    def test_check_knows_whether_pseudo_nmis_are_really_on(self, outcome):
        statuses = {row["check"]: row["status"] for row in outcome.json()["rows"]}
        self.assertEqual(statuses["irqs-off-code"], "ok" if outcome.guest is ARM else "note")


class Ledger(unittest.TestCase):
    @module_step(MODELS, """
        # Undisturbed: at each switch, the model passes part of an event on to the next thread.
        pmccollect record -e r00c5:u,cycles -c 5000 -- chrt -f 1 set_rates 0xc5
        """)
    def test_each_function_gets_its_true_count(self, outcome):
        truth, found = outcome.json(), self_counts(outcome, "r00c5:u", "--region=set")
        self.assertAlmostEqual(sum(found.values()), sum(truth.values()), delta=2)
        for function, count in truth.items():
            # Each of the 20 calls begins and ends in the middle of a period.
            self.assertAlmostEqual(found[function], count, delta=20 * 5000 / 2)
        ledger = tool.json("info", "-i", outcome.path("pmc.data"))["ledger"]
        for parts in ledger.values():
            self.assertEqual(parts["total"], sum(parts[part] for part in
                                                 ("attributed", "unsampled", "other", "idle")))


class Budget(unittest.TestCase):
    def assert_half_is_kept(self, outcome):
        alone, *flooded = (audit["ledger"][-1]["target"] for audit in audits(outcome))
        self.assertEqual(len(flooded), 3)
        self.assertLess(max(flooded), 2 * alone)

    @module_step([ARM, WITHOUT_NMIS], FLOODS, TRIGGERS=6)
    def test_a_program_keeps_half_its_cpu_on_arm64(self, outcome):
        self.assert_half_is_kept(outcome)

    @module_step(MODELS, MODEL + "set_model access_ns 100" + FLOODS, TRIGGERS=4)
    def test_a_program_keeps_half_its_cpu_on_bare_metal(self, outcome):
        self.assert_half_is_kept(outcome)

    @module_step(MODELS, MODEL + "set_model access_ns 3000; set_model interrupt_ns 20000" + FLOODS,
                 TRIGGERS=4)
    def test_a_program_keeps_half_its_cpu_where_a_hypervisor_traps_the_pmu(self, outcome):
        self.assert_half_is_kept(outcome)

    @module_step(ZEN4, """
        pmccollect stat -e cpu-clock --format json -- kmload uneven-faults 10000
        pmccollect record -e page-faults,cpu-clock -c 2 --max-stack 8M --buffer 128M -- \\
            kmload uneven-faults 10000
        """)
    def test_a_program_keeps_half_its_cpu_when_slow_and_quick_samples_alternate(self, outcome):
        flooded = tool.json("report", "-i", outcome.path("pmc.data"))["total"]["cpu-clock"]
        self.assertLess(flooded, 2 * outcome.json()["total"]["cpu-clock"])

    @module_step([INTEL, ZEN3], """
        echo 100000 >$CAP
        pmccollect record -F 200 --max-stack 4M --buffer 64M -- kmload deep 1500
        """)
    def test_a_huge_stack_is_cut_short_before_the_kernel_throttles_the_pmu(self, outcome):
        info = tool.json("info", "-i", outcome.path("pmc.data"))
        causes = {row["cause"]: row["samples"] for row in info["incomplete_stacks"]}
        self.assertGreater(causes["time_limit"], 100)
        self.assertFalse(info["throttled"])

    @module_step(BROADWELL, """
        kmtest watch -r 20 -e 4:0x01c0:200 true
        kmtest watch -e 4:0x01c0:2 kmload spin 20
        """)
    def test_no_period_is_below_the_128_that_the_driver_demands(self, outcome):
        _, audit = audits(outcome)
        self.assertGreater(audit["ledger"][0]["target"] / audit["samples"], 127)
        self.assertGreater(audit["stretched_periods"], 0)


class Skid(unittest.TestCase):
    @module_step(MODELS, MODEL + """
    set_model skid_ns 50
    kmtest watch -e $CYCLES:20000:2 kmload syscalls 100
    kmtest watch -e $CYCLES:100000:1 kmload syscalls 100
    """)
    def test_a_sample_stays_in_the_mode_that_its_event_counts(self, outcome):
        user, kernel = audits(outcome)
        self.assertEqual((user["kernel_samples"], kernel["kernel_samples"]), (0, kernel["samples"]))
        self.assertGreater(min(user["samples"], kernel["samples"]), 100)
