# SPDX-License-Identifier: GPL-2.0-or-later
"""The module, driven through its devices. lib/survival.py says what every session is held to."""

import errno
import unittest

from lib import counts, survival, tool
from lib.guest import Guest
from lib.survival import PROGRAMS, TEST_PMU, audits, module_step, total

X86 = Guest(programs=PROGRAMS, modules=[TEST_PMU], qemu_opts="-smp 2,maxcpus=3")
TICKLESS_RT = Guest(kernel="6.12-rt", programs=PROGRAMS, modules=[TEST_PMU],
                    append="nohz_full=1 isolcpus=1 maxcpus=1")
ARM = Guest("arm64", exact=True, programs={**PROGRAMS, **counts.programs("calls")})

CAUSE_UNCHARGEABLE, CAUSE_NO_FIT, CAUSE_POLICY = 7, 8, 9
LEDGER_PARTS = "attributed", "unsampled", "other", "idle", "lost"
IDLE, OFF_CPU, PAUSED = 1, 2, 8


class LateCpu(unittest.TestCase):
    """This comes first: the guest boots with its second CPU offline."""

    @module_step(TICKLESS_RT, """
        kmtest watch $SAMPLE sh -ec "echo 1 >$CPU1; taskset 2 kmload spin 200"
        """)
    def test_a_cpu_that_was_never_online_gets_a_buffer_and_samples(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["reasons"]["start"], audit["reasons"]["online"]), (1, 1))
        self.assertGreater(audit["samples_since_online"][1], 0)


TICKLESS_RT.add("online", "echo 1 >/sys/devices/system/cpu/cpu1/online")


class Refusals(unittest.TestCase):
    @module_step([X86, ARM], "kmtest fields")
    def test_each_bad_field_state_and_mapping_is_refused_with_its_cause(self, outcome):
        self.assertEqual(outcome.stdout, "refused\n")

    @module_step([X86, ARM], "kmtest access")
    def test_cap_perfmon_opens_the_device_and_without_it_only_marks_work(self, outcome):
        self.assertEqual(outcome.stdout, "refused\n")

    @module_step(ARM, """
        kmtest watch -e $CYCLES sh -c '! rmmod pmcsample'
        rmmod pmcsample
        insmod "$PMCSAMPLE_KO"
        """)
    def test_the_module_cannot_be_removed_during_a_session(self, outcome):
        self.assertEqual(outcome.json()["reasons"]["stop"], 1)

    @module_step(ARM, """
        kmtest watch -e $CYCLES $(yes -- "-e $INSTRUCTIONS" | head -7) true || test $? = 3
        """)
    def test_the_counter_that_does_not_fit_is_named(self, outcome):
        # The emulated PMU has a cycle counter and six others.
        self.assertEqual(outcome.json(), {"errno": errno.ENOSPC, "cause": CAUSE_NO_FIT,
                                          "counter": 7, "cpu": 0, "owner": 0})

    @module_step(X86, """
        load_test_pmu uncore=1
        kmtest watch -e $CLOCK -e $PMU true || test $? = 3
        """)
    def test_an_uncore_event_is_refused(self, outcome):
        self.assertEqual(outcome.json(), {"errno": errno.EOPNOTSUPP, "cause": CAUSE_UNCHARGEABLE,
                                          "counter": 1, "cpu": 0, "owner": 0})


class Counting(unittest.TestCase):
    @module_step(ARM, """
        user=0:2 kernel=0:1
        kmtest watch -e $CYCLES:$kernel -e $INSTRUCTIONS:$user -e $INSTRUCTIONS:$kernel \\
            -e $INSTRUCTIONS -e $CYCLES:$user -e $INSTRUCTIONS:$kernel -e $CYCLES calls 1 20000000
        """)
    def test_each_of_the_pmus_registers_is_read_for_its_own_event(self, outcome):
        """No two neighbours count alike. The module reads them without the driver."""
        counted = [ledger["target"] for ledger in outcome.json()["ledger"]]
        user, kernel = 20_000_000, counted[0]
        self.assertTrue(0 < kernel < user / 2, kernel)
        for count, expected in zip(counted, (kernel, user, kernel, user + kernel, user, kernel,
                                             user + kernel), strict=True):
            self.assertAlmostEqual(count, expected, delta=expected / 100)

    @module_step(ARM, "kmtest watch -e $CLOCK -e $CYCLES -e $CYCLES sleep 5")
    def test_a_count_goes_on_past_the_32_bits_of_its_register(self, outcome):
        # The emulated CPU has a cycle each nanosecond, and its sleep takes no real time.
        clock, *cycles = (total(outcome.json(), counter) for counter in range(3))
        self.assertGreater(clock, 1 << 32)
        for count in cycles:
            self.assertAlmostEqual(count / clock, 1, delta=0.001)

    @module_step(ARM, """
        for pages in 1000 3000; do kmtest watch -e $FAULTS:1 kmload faults $pages; done
        """)
    def test_each_page_fault_is_counted_and_sampled(self, outcome):
        few, many = audits(outcome)
        self.assertAlmostEqual(many["ledger"][0]["target"] - few["ledger"][0]["target"], 2000,
                               delta=2)
        self.assertEqual(many["samples"], many["ledger"][0]["target"])

    @module_step(ARM, "kmtest watch -e $SWITCHES:1 kmload pingpong 300")
    def test_a_switch_is_counted_and_sampled_for_the_thread_that_leaves(self, outcome):
        audit = outcome.json()
        self.assertEqual(total(audit, 0), audit["switches"])
        self.assertEqual(audit["samples"], audit["ledger"][0]["target"])
        self.assertGreaterEqual(audit["marked_stacks"], 598)

    @module_step(ARM, """
        kmtest watch -e $CYCLES:100003 kmload spin 50
        kmtest watch -e $CYCLES:5000:32 kmload spin 50
        """)
    def test_periods_and_frequencies_average_what_was_asked(self, outcome):
        for audit, period in zip(audits(outcome), (100003, 200000), strict=True):
            self.assertAlmostEqual(audit["ledger"][0]["target"] / audit["samples"], period,
                                   delta=period / 10)

    @module_step(ARM, f"kmtest watch -f {PAUSED} -e $CYCLES:100003 kmload marks 3")
    def test_a_paused_session_charges_all_to_other_but_keeps_marks(self, outcome):
        audit = outcome.json()
        self.assertEqual(audit["ledger"][0]["other"], total(audit, 0))
        self.assertEqual((audit["samples"], audit["types"]["mark"]), (0, 9))

    @module_step(ARM, f"""
        for flags in 0 {IDLE}; do kmtest watch -f $flags $SAMPLE kmload nap 5; done
        """)
    def test_the_idle_task_is_a_target_only_on_request(self, outcome):
        without, with_idle = audits(outcome)
        self.assertGreater(without["ledger"][0]["idle"], 80_000_000)
        self.assertEqual(with_idle["ledger"][0]["idle"], 0)
        self.assertGreater(with_idle["domains"]["idle"], 80_000_000)

    @module_step(X86, "kmtest watch -e $CLOCK -e $CLOCK -A 1 taskset 2 kmload spin 100")
    def test_an_event_that_a_cpu_lacks_reads_zero_there_and_is_marked(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["absent"], audit["invalid"]), (0b10, 0))
        self.assertAlmostEqual(total(audit, 1) / total(audit, 0), 0.5, delta=0.25)

    @module_step(X86, "taskset 2 kmtest watch -C 1 $SAMPLE kmload marks 2")
    def test_a_cpu_outside_the_mask_tells_of_tasks_and_marks_but_counts_nothing(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["nr_measured"], audit["ledger"][0]["target"]), (1, 0))
        self.assertEqual(audit["types"]["mark"], 6)
        self.assertGreater(audit["types"]["exec"], 0)


class Targets(unittest.TestCase):
    @module_step(ARM, """
        mkdir -p /sys/fs/cgroup/bench/a /sys/fs/cgroup/outside
        kmtest watch -G /sys/fs/cgroup/bench -e $CYCLES:100003 sh -ec '
            for group in outside bench/a bench outside; do
                echo $$ >/sys/fs/cgroup/$group/cgroup.procs
                kmload spin 20
            done'
        """)
    def test_a_cgroup_target_takes_in_its_descendants_and_nothing_else(self, outcome):
        domains = outcome.json()["domains"]
        self.assertEqual((domains["/"], domains["/outside"]), (0, 0))
        for path in "/bench", "/bench/a":
            self.assertGreater(domains[path], 19_000_000)

    @module_step([X86, ARM], """
        busybox unshare -pf kmtest watch -a $SAMPLE sh -c 'kmload storm 2; kmload nap 2'
        """)
    def test_threads_outside_a_pid_namespace_are_foreign_and_never_targets(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["foreign_readings"], 0)
        self.assertGreater(audit["ledger"][0]["target"], 0)


class Stacks(unittest.TestCase):
    @module_step([X86, ARM], """
        for work in spin hole thread altstack; do
            kmtest watch -e $CLOCK:500000 kmload $work $MS
        done
        """, MS=60)
    def test_the_copy_reaches_the_outermost_frame_past_holes_and_signal_stacks(self, outcome):
        for audit in audits(outcome):
            self.assertGreater(audit["marked_stacks"], 0)
            self.assertEqual(audit["stack_ends"]["limit"] + audit["stack_ends"]["absent"], 0)
            if outcome.guest is ARM:
                self.assertGreater(audit["marked_stacks"], 0.9 * audit["samples"])

    @module_step(ARM, "kmtest watch -s 65536 -e $CYCLES:200000 kmload hole 20")
    def test_the_copy_stops_at_the_limit_and_says_so(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["stack_ends"]["limit"], 0.9 * audit["samples"])
        self.assertEqual(audit["marked_stacks"], 0)

    @module_step([X86, ARM], f"kmtest watch -f {OFF_CPU} -e $CLOCK kmload nap 5")
    def test_a_thread_that_blocks_leaves_both_its_stacks(self, outcome):
        audit = outcome.json()
        self.assertGreaterEqual(audit["marked_stacks"], 4)
        self.assertEqual(audit["kernel_samples"], audit["types"]["block"])
        self.assertGreater(audit["deepest_kernel_chain"], 3)


class FullBuffers(unittest.TestCase):
    @module_step(ARM, "kmtest watch -S -b 262144 -e $CYCLES:100003 kmload spin 25")
    def test_stacks_are_shed_before_any_reading_is_lost(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["shed_stacks"], 0)
        self.assertEqual((audit["lost_records"], audit["ledger"][0]["lost"]), (0, 0))

    @module_step(ARM, "kmtest watch -S -b 1 -e $CYCLES kmload marks 1000")
    def test_what_overflows_is_counted_as_lost(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["ledger"][0]["lost"], 0)
        self.assertEqual(audit["types"]["mark"] + audit["dropped_marks"], 3000)

    @module_step(X86, """
        kmtest watch -S -b 1 -e $CLOCK sh -ec "
            taskset 2 kmload marks 1000; echo 0 >$CPU1; echo 1 >$CPU1; echo 0 >$CPU1"
        echo 1 >$CPU1
        """)
    def test_hotplug_and_stop_readings_have_room_in_a_full_buffer(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["lost_records"], 0)
        self.assertGreater(audit["reasons"]["offline"], 0)
        self.assertEqual(audit["reasons"]["stop"], 2)

    @module_step(X86, """
        kmtest watch -e $CLOCK true >earlier
        taskset 1 kmtest watch -b 1 -e $CLOCK sh -ec '
            kill -STOP $PPID; kmload marks 1000; modprobe testpmu; rmmod testpmu
            kill -CONT $PPID; sleep 1'
        """)
    def test_an_unload_that_finds_the_buffer_full_is_sent_when_there_is_room(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["lost_records"], 0)
        # The init code, once loaded; and at the unload, the rest.
        self.assertEqual(audit["types"]["unload"], 2)


class Marks(unittest.TestCase):
    @module_step([X86, ARM], "kmtest watch -e $CLOCK kmload marks 10")
    def test_each_mark_arrives_with_its_name_cut_to_the_limit(self, outcome):
        self.assertEqual(outcome.json()["regions"],
                         {"first": 10, ("0123456789" * 7)[:63]: 10, "": 10})

    @module_step(ARM, "kmtest watch -e $CLOCK kmload names 1030")
    def test_names_past_the_limit_leave_the_region_and_are_counted(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["regions"].pop(""), audit["dropped_marks"]), (6, 6))
        self.assertEqual(len(audit["regions"]), 1024)

    @module_step(ARM, """
        mkfifo "$TMPDIR/begun" "$TMPDIR/done"
        (cat "$TMPDIR/begun"; kmload names 2000; : >"$TMPDIR/done") &
        kmtest watch -e $CLOCK sh -c ': >"$TMPDIR/begun"; cat "$TMPDIR/done"; kmload marks 1'
        """)
    def test_marks_from_outside_the_target_change_nothing(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["types"]["mark"], audit["dropped_marks"]), (3, 0))


class Rates(unittest.TestCase):
    @module_step(ARM, """
        before=$(cat $CAP)
        kmtest watch -e $CYCLES:1 -e $CLOCK kmload spin 20
        kmtest watch -e $CYCLES:50000:32 -e $CLOCK kmload thread 20
        echo $before >$CAP
        """)
    def test_the_highest_rates_lose_no_count(self, outcome):
        for audit in audits(outcome):
            self.assertGreater(audit["stretched_periods"], 0)
            self.assertEqual(audit["throttles"], 0)
            self.assertLess(audit["samples"] / audit["elapsed_ns"] * 1e9, 70_000)

    @module_step(ARM, """
        cat $CAP
        pmccollect record -q -- sh -c "kmload thread 50; cat $CAP"
        cat $CAP
        """)
    def test_the_collector_puts_the_cap_back_without_a_word(self, outcome):
        before, during, after = audits(outcome)
        self.assertLess(during, before)
        self.assertEqual((after, outcome.stderr), (before, ""))

    @module_step([X86, TICKLESS_RT], "kmtest watch -e $CLOCK:20000 taskset 2 kmload spin 100")
    def test_the_fastest_clock_is_not_throttled_even_without_a_tick(self, outcome):
        audit = outcome.json()
        self.assertGreater(audit["samples"], 0)
        self.assertEqual(audit["throttles"], 0)

    @module_step(ARM, """
        perf record -q -a -e cycles -c 300007 -o "$TMPDIR/perf.data" -- \\
            kmtest watch -e $CYCLES:100003 -e $CLOCK kmload spin 30
        wc -c <"$TMPDIR/perf.data"
        """)
    def test_a_session_runs_beside_perf_record(self, outcome):
        audit, perf_bytes = audits(outcome)
        self.assertGreater(perf_bytes, 4000)
        self.assertGreater(audit["samples"], 200)
        self.assertEqual((audit["invalid"], audit["throttled"]), (0, 0))


class Rest(unittest.TestCase):
    @module_step(ARM, """
        kmtest watch -S -e $CYCLES -e $INSTRUCTIONS sh -c 'kmload switch-time 300 >during' >audit
        cat during
        kmload switch-time 300
        rmmod pmcsample
        kmload switch-time 300
        insmod "$PMCSAMPLE_KO"
        """)
    def test_a_switch_costs_nothing_more_once_the_session_is_over(self, outcome):
        # This guest's nanoseconds are instructions. The probes take several hundred.
        during, after, unloaded = audits(outcome)
        self.assertGreater(during, unloaded + 300)
        self.assertAlmostEqual(after, unloaded, delta=100)


class TestPmu(unittest.TestCase):
    @module_step(X86, """
        load_test_pmu
        echo 1 >$KNOBS/throttle_at
        kmtest watch -e $PMU:500000 -e $PMU kmload spin 100
        """)
    def test_a_throttled_trigger_is_marked_as_a_lower_bound(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["throttled"], audit["invalid"]), (0b01, 0))
        self.assertLess(total(audit, 0), total(audit, 1))

    @module_step(X86, """
        load_test_pmu host_only=1
        kmtest watch -e $CLOCK -e $PMU kmload spin 10
        pmccollect stat -e testpmu/config=0/ -o counts -- true
        """)
    def test_a_driver_that_demands_it_counts_without_guests_and_is_marked(self, outcome):
        audit = outcome.json()
        self.assertEqual((audit["host_only"], audit["invalid"]), (0b10, 0))
        self.assertGreater(total(audit, 1), 0)
        self.assertIn("leaves out KVM guests", outcome.stderr)

    @module_step(X86, """
        load_test_pmu
        kmtest watch -e $PMU -e $PMU sh -c "echo 1 >$KNOBS/slots; echo 1 >$KNOBS/reschedule"
        """)
    def test_a_counter_that_loses_its_room_in_mid_session_is_marked_invalid(self, outcome):
        self.assertEqual(outcome.json()["invalid"], 0b10)


class Nmis(survival.nmis([X86, TICKLESS_RT], ms=100), unittest.TestCase):
    @module_step(X86, """
        # The compiler may add to the name.
        load_test_pmu nmi_at=$(grep -om 1 ' cross_to_innermost[.a-z0-9]*' /proc/kallsyms | xargs)
        kmtest watch -a $BORDERS -r 10 -e $PMU:400000 kmload spin 20
        cat $KNOBS/at_function
        """)
    def test_an_interrupt_that_is_sampled_before_its_border_has_been_named(self, outcome):
        audit, nmis_at_borders = audits(outcome)
        self.assertGreater(nmis_at_borders, 0)
        self.assertGreater(audit["types"]["irq"], 0)
        self.assertGreater(audit["samples"], 0)


class Upsets(survival.upsets([X86, TICKLESS_RT], rounds=2), unittest.TestCase):
    pass


class Storms(survival.storms([X86, TICKLESS_RT], sessions=3, loads=2, calls=800),
             unittest.TestCase):
    pass


class WithTheCollector(unittest.TestCase):
    def assert_sound(self, outcome, function, *filters):
        recording = outcome.path("pmc.data")
        for parts in tool.json("info", "-i", recording)["ledger"].values():
            self.assertEqual(parts["total"], sum(parts[part] for part in LEDGER_PARTS))
        rows = tool.json("report", "-i", recording, "--children", "--top", "0", *filters)["rows"]
        self.assertIn(function, [row["function"] for row in rows])

    @module_step(TICKLESS_RT, """
        pmccollect record -a -e cpu-clock -o killed.data -- sh -c 'kill -KILL $PPID' ||
            test $? = 137
        pmccollect record -e cpu-clock -F 500 -- sh -ec "
            echo 0 >$CPU1; echo 1 >$CPU1; sleep 0.2; taskset 2 kmload hole 300"
        """)
    def test_after_a_kill_and_hotplug_a_new_program_is_sampled_with_names(self, outcome):
        self.assert_sound(outcome, "spin_below_hole", "--cpu", "1")

    @module_step(X86, """
        load_test_pmu
        pmccollect record -e testpmu/config=0/ -c 1000000 -- kmload syscalls 500
        """)
    def test_samples_from_nmis_unwind_to_their_callers(self, outcome):
        self.assert_sound(outcome, "call_kernel")


class Lockdown(unittest.TestCase):
    """This comes last: there is no way back. The stress tests load a signed module under it."""

    @module_step(X86, """
        mount -t securityfs none /sys/kernel/security
        echo integrity >/sys/kernel/security/lockdown
        kmtest watch $SAMPLE kmload spin 50
        """)
    def test_a_session_works_under_lockdown(self, outcome):
        self.assertGreater(outcome.json()["marked_stacks"], 0)

    @module_step(X86, """
        grep -q securityfs /proc/mounts || mount -t securityfs none /sys/kernel/security
        echo confidentiality >/sys/kernel/security/lockdown
        kmtest watch $SAMPLE true || test $? = 3
        """)
    def test_a_session_is_refused_when_the_kernel_is_confidential(self, outcome):
        refusal = outcome.json()
        self.assertEqual((refusal["errno"], refusal["cause"]), (errno.EPERM, CAUSE_POLICY))
