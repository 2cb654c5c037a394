# SPDX-License-Identifier: GPL-2.0-or-later
"""The module under KASAN, UBSAN, lockdep and kmemleak, and short of memory."""

import unittest

from lib import costs, counts, go, survival
from lib.guest import Guest
from lib.kernels import debug_kernel
from lib.survival import PROGRAMS, TEST_PMU, audits, module_step
from lib.workloads import Workload

GO = {"calls_c": go.GoProgram("calls_c.go", cgo=True), "impostor": Workload("go/impostor.c")}
CHECKED = Guest(kernel=debug_kernel, programs={**PROGRAMS, **GO, "load": costs.PROGRAMS["load"]},
                modules=[TEST_PMU], append="nohz_full=1", qemu="newest", timeout=3600)
DEBUGFS = "test -e /sys/kernel/debug/kmemleak || mount -t debugfs none /sys/kernel/debug"


class Paths(go.Checks):
    @module_step(CHECKED, """
        kmtest fields >&2
        kmtest access >&2
        mkdir -p /sys/fs/cgroup/bench/a
        cat >work <<END
        echo 0 >/sys/fs/cgroup/bench/a/cgroup.procs
        for work in hole thread altstack; do kmload \\$work 100; done
        kmload names 1100; kmload nap 3; kmload storm 2
        END
        busybox unshare -pf kmtest watch -G /sys/fs/cgroup/bench -f 7 $SAMPLE -e $SWITCHES:5 sh work
        """)
    def test_refusals_stacks_marks_cgroups_and_a_pid_namespace_pass_the_checkers(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["marked_stacks"], 0)
        self.assertGreater(audit["domains"]["/bench/a"], 0)

    @module_step(CHECKED, """
        for command in "stat --save stat -o /dev/null" "record --off-cpu -o record"; do
            pmccollect $command -a --contexts -e cpu-clock -- sh -c 'kmload storm 1; load calls 500'
        done
        """)
    def test_the_collectors_contexts_pass_the_checkers_summed_and_one_by_one(self, outcome):
        for file in "stat", "record":
            rows = counts.rows(outcome, "context", "--comm", "load", file=file)
            self.assertEqual(rows["syscall:getppid"]["entries"], 500)
            counts.assert_ledger_closes(self, counts.read(outcome, "info", file=file))

    @module_step(CHECKED, """
        pmccollect record -e page-faults/period=1/ -- sh -ec 'calls_c; impostor'
        """)
    def test_the_search_for_gos_stacks_passes_the_checkers(self, outcome):
        self.assert_crosses_c(outcome.path("pmc.data"))

    @module_step(CHECKED, """
        kmtest watch $SAMPLE sh -ec 'for n in $(seq 40); do modprobe testpmu; rmmod testpmu; done'
        """)
    def test_more_unloads_than_the_module_keeps_are_all_reported(self, outcome):
        # Each load gives up its init code, and then the rest.
        self.assertEqual(outcome.json()["types"]["unload"], 80)

    @module_step(CHECKED, f"""
        {DEBUGFS}
        cd /sys/kernel/debug
        echo 0 >fail_page_alloc/min-order
        for kind in failslab fail_page_alloc; do echo N >$kind/ignore-gfp-wait; done
        for kind in failslab fail_page_alloc fail_usercopy; do echo 0 >$kind/verbose; done
        kmtest starve
        """)
    def test_each_allocation_of_set_up_can_fail(self, outcome):
        # Two buffers of 16 pages, at the least.
        self.assertGreater(outcome.json()["failures"], 32)


class Storms(survival.storms(CHECKED, sessions=100, loads=20, calls=10000), unittest.TestCase):
    pass


class Upsets(survival.upsets(CHECKED, rounds=10), unittest.TestCase):
    pass


class Nmis(survival.nmis(CHECKED, ms=1000), unittest.TestCase):
    pass


class Aftermath(unittest.TestCase):
    """This comes last. Leaks are sought with the module gone, and twice, as kmemleak needs."""

    @module_step(CHECKED, f"""
        {DEBUGFS}
        rmmod pmcsample
        for scan in 1 2; do sleep 6; echo scan >/sys/kernel/debug/kmemleak; done
        cat /sys/kernel/debug/kmemleak >leaks
        awk '/debug_locks:/ {{ print $2 }}' /proc/lockdep_stats
        """)
    def test_nothing_leaked_and_lockdep_watched_to_the_end(self, outcome):
        self.assertEqual(outcome.text("leaks"), "")
        self.assertEqual(audits(outcome), [1])
