# SPDX-License-Identifier: GPL-2.0-or-later
"""What the module must survive, at any size: the quick tests and the stress tests share it.

kmtest (tests/kmod/client) fails unless every record keeps the ABI's promises and each CPU's books
close on the module's totals, and pmc-vm fails on any kernel warning. So each "kmtest watch" below
is also the check that the ledger closes, and that a session works after whatever came before.
"""

import json
import os
import textwrap

from . import ROOT
from .guest import step
from .workloads import Workload

FOLDER = ROOT / "tests/kmod"
PROGRAMS = {"kmtest": Workload(sorted(FOLDER.glob("client/*.c")), "-static"),
            "kmload": Workload(FOLDER / "kmload.c", "-static", "-fno-omit-frame-pointer")}
TEST_PMU = "tests/kmod/testpmu"

PRELUDE = """\
CLOCK=1:0 FAULTS=1:2 SWITCHES=1:3 CYCLES=0:0 INSTRUCTIONS=0:1
SAMPLE="-e $CLOCK:2000000"
BORDERS="-f 198" # off-CPU stacks, wake-ups, contexts and waits
TOTALS="-f 256" HINTS="-f 514" # the second with off-CPU stacks
CPU1=/sys/devices/system/cpu/cpu1/online
CAP=/proc/sys/kernel/perf_event_max_sample_rate
KNOBS=/sys/module/testpmu/parameters
storm() { kmload storm 0 & trap "kill $!" EXIT; }
load_test_pmu() {
    modprobe testpmu "$@"
    trap 'rmmod testpmu' EXIT
    PMU=$(cat /sys/bus/event_source/devices/testpmu/type):0
}
"""


def module_step(guests, script, **variables):
    """step(), with the shell definitions above and these variables."""
    settings = "".join(f"{name}={value}\n" for name, value in variables.items())
    return step(guests, PRELUDE + settings + textwrap.dedent(script))


def audits(outcome):
    """Each JSON object that the step printed."""
    text, found = outcome.stdout.strip(), []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        found.append(value)
        text = text[end:].lstrip()
    return found


def total(audit, counter):
    return sum(audit["ledger"][counter].values())


def storms(guests, sessions, loads, calls, **variables):
    """A base for a test case: sessions, loads and random calls, in these numbers."""

    class Storms:
        @module_step(guests, """
            storm
            kmtest watch -a -x -b 1 -r $SESSIONS $SAMPLE -e $FAULTS:50 -e $SWITCHES kmload storm 1
            """, SESSIONS=sessions, **variables)
        def test_sessions_close_their_books_in_a_storm(self, outcome):
            self.assertGreater(outcome.json()["switches"], 0)

        @module_step(guests, """
            storm
            kmtest watch -a $BORDERS -b 16384 $SAMPLE -e $FAULTS kmload storm 1
            kmtest watch -a -x $BORDERS -b 1 -r 3 $SAMPLE -e $FAULTS:50 kmload storm 1
            kmtest watch -a -x $BORDERS -b 1 -e $CLOCK -e $FAULTS kmload storm 1
            """, **variables)
        def test_contexts_and_waits_keep_the_books_with_samples_sums_and_losses(self, outcome):
            for audit in audits(outcome):
                self.assertGreater(audit["types"]["context"], 0)
            for kind in "irq", "overhead", "waker", "wait":
                self.assertGreater(audits(outcome)[0]["types"][kind], 0)

        @module_step(guests, """
            storm
            kmtest watch -a $HINTS $SAMPLE -e $FAULTS:50 sh -c 'kmload storm 1; sleep 0.3'
            kmtest watch -a -x $HINTS -b 1 $SAMPLE kmload storm 1
            kmtest watch -x $TOTALS -b 1 -e $CLOCK -e $SWITCHES kmload storm 1
            """, **variables)
        def test_random_hints_and_totals_keep_the_books(self, outcome):
            hinted, _, summed = audits(outcome)
            self.assertGreater(hinted["types"]["chain"], 0)
            self.assertGreater(summed["types"]["total"], 0)
            self.assertEqual((summed["types"]["switch"], summed["types"]["mark"]), (0, 0))
            self.assertGreater(total(summed, 1), 0)

        @module_step(guests, """
            storm
            for round in $(seq $LOADS); do
                rmmod pmcsample
                test ! -e /dev/pmcsample -a ! -e /dev/pmcmark
                insmod "$PMCSAMPLE_KO"
                kmtest watch -a $SAMPLE true
            done
            """, LOADS=loads, **variables)
        def test_each_load_in_a_storm_gives_a_working_session(self, outcome):
            self.assertEqual([audit["reasons"]["stop"] > 0 for audit in audits(outcome)],
                             [True] * loads)

        @module_step(guests, """
            kmtest random $SEED $CALLS
            kmtest watch $SAMPLE kmload spin 50
            """, SEED=int(os.environ.get("PMC_SEED", 1)), CALLS=calls, **variables)
        def test_random_calls_leave_the_module_working(self, outcome):
            calls_made, after = audits(outcome)
            self.assertGreater(calls_made["starts"], 0)
            self.assertGreater(after["samples"], 0)

    return Storms


def upsets(guests, rounds, **variables):
    """A base for a test case: killed collectors and hotplug, so many times each."""

    class Upsets:
        @module_step(guests, """
            for round in $(seq $ROUNDS); do
                kmtest watch -a -x -r 1000 $SAMPLE -e $FAULTS:1 true &
                sleep 0.$((round * 37 % 90 + 10))
                kill -STOP $!
                kmload storm 1
                kill -KILL $!
                wait $! || test $? = 137
            done
            kmtest watch $SAMPLE kmload spin 50
            """, ROUNDS=rounds, **variables)
        def test_a_collector_stopped_and_killed_anywhere_frees_the_session(self, outcome):
            self.assertGreater(outcome.json()["samples"], 0)

        @module_step(guests, """
            kmtest watch -a -x $SAMPLE -e $FAULTS:10 sh -ec "
                for round in \\$(seq $ROUNDS); do echo 0 >$CPU1; echo 1 >$CPU1; done"
            kmtest watch $SAMPLE -e $FAULTS:10 sh -ec "
                echo 0 >$CPU1; echo 1 >$CPU1; taskset 2 kmload spin 200"
            """, ROUNDS=rounds, **variables)
        def test_sampling_resumes_when_a_cpu_returns(self, outcome):
            cycled, resumed = audits(outcome)
            self.assertGreater(cycled["reasons"]["offline"], 0)
            self.assertEqual(cycled["invalid"], 0)
            self.assertEqual((resumed["reasons"]["offline"], resumed["reasons"]["online"]), (1, 1))
            self.assertGreater(resumed["samples_since_online"][1], 0)

        @module_step(guests, """
            cycle() { while test ! -e done; do echo 0 >$CPU1; echo 1 >$CPU1; done; }
            cycle &
            kmtest watch -a -x -r $ROUNDS $SAMPLE -e $FAULTS:10 true || status=$?
            kmtest watch -a -x -r $ROUNDS $BORDERS -e $CLOCK true >&2 || status=$?
            touch done
            wait $!
            exit ${status:-0}
            """, ROUNDS=rounds, **variables)
        def test_sessions_start_and_stop_during_hotplug(self, outcome):
            self.assertEqual(outcome.json()["invalid"], 0)

    return Upsets


def nmis(guests, ms):
    """A base for a test case: the x86 NMI path, for about this long. It needs TEST_PMU."""

    class Nmis:
        @module_step(guests, """
            load_test_pmu
            cat >work <<END
            kmload pingpong $MS; kmload storm $((MS / 100)); kmload marks $MS; kmload altstack $MS
            for try in $(seq -s ' ' 50); do
                kmload syscalls $MS
                grep -qx 0 $KNOBS/in_syscall_entry $KNOBS/in_module $KNOBS/in_user || break
            done
            END
            kmtest watch -a -b 262144 -e $PMU:400000 -e $PMU -e $CLOCK:3000000 sh -e work
            kmtest watch -a $BORDERS -b 65536 -e $PMU:400000 kmload pingpong $MS >&2
            cat $KNOBS/in_user $KNOBS/in_module $KNOBS/in_syscall_entry $KNOBS/with_irqs_off
            """, MS=ms)
        def test_nmis_anywhere_keep_the_stream_whole_and_counters_wrap(self, outcome):
            audit, *landings = audits(outcome)
            self.assertNotIn(0, landings)
            self.assertGreater(audit["skipped_samples"], 0)
            self.assertGreater(audit["marked_stacks"], 0)
            self.assertEqual((audit["invalid"], audit["throttled"], audit["throttles"]), (0, 0, 0))
            # Both count nanoseconds. A wrap gone wrong would freeze one, or add 2**32 or 2**64.
            for counter in 0, 1:
                self.assertAlmostEqual(total(audit, counter), total(audit, 2),
                                       delta=min(total(audit, 2) / 2, 2**31))

    return Nmis
