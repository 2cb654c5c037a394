# SPDX-License-Identifier: GPL-2.0-or-later
"""How record and stat start, place and end a workload, and what the module makes them refuse."""

import unittest

from lib import ROOT, counts, tool
from lib.counts import BACKGROUND
from lib.guest import Guest, step

GUEST = Guest(cpus=2, programs=counts.programs("split", "hop"))
EXACT = Guest(exact=True)
FOR_EVER = "split 1000000 1000000"


def comms(out, **options):
    return set(counts.rows(out, "process", column="comm", **options))


class Targets(unittest.TestCase):
    @step(GUEST, f"""
        {FOR_EVER} & spinner=$!
        until [ "$(cat /proc/$spinner/comm)" = split ]; do sleep 0.1; done
        hop 1 1000000 1000000 0 1 & bystander=$!
        pmccollect record -p $spinner --duration 0.5
        pmccollect record -a -o all.data -- sh -c 'echo $PPID; sleep 0.5'
        mkdir /sys/fs/cgroup/bench /sys/fs/cgroup/bench/inner
        echo $spinner >/sys/fs/cgroup/bench/inner/cgroup.procs
        pmccollect record -G bench -o cgroup.data --duration 0.5
        kill $spinner $bystander""")
    def test_a_pid_a_cgroup_and_everything_cover_what_already_runs_with_its_names(self, out):
        self.assertEqual(comms(out), {"split"})
        self.assertEqual(comms(out, file="cgroup.data"), {"split"})
        self.assertLessEqual({"split", "hop"}, comms(out, file="all.data"))
        self.assertNotIn(int(out.stdout),
                         counts.rows(out, "process", file="all.data", column="pid"))
        for file in "pmc.data", "cgroup.data", "all.data":
            self.assertGreater(counts.rows(out, "function", file=file)["first"]["samples"], 0)

    @step(GUEST, BACKGROUND + """
    sleep 1000 & sleeper=$!
    start -p $sleeper
    kill $sleeper
    wait $!""")
    def test_the_exit_of_the_process_ends_the_run(self, out):
        self.assertIn("wrote", out.stderr)

    @step(GUEST, "pmccollect record -C 1 -- sh -c 'hop 1 2 20000000 0 1; exit 7'", status=7)
    def test_only_the_given_cpus_count_descendants_do_and_the_status_is_the_commands(self, out):
        self.assertEqual(set(counts.rows(out, "cpu")), {1})
        self.assertIn("visit", counts.rows(out, "function"))

    @step(GUEST, "pmccollect record -a --idle --duration 0.3")
    def test_the_idle_task_can_be_a_target(self, out):
        self.assertGreater(counts.rows(out, "domain")["idle"]["samples"], 0)

    @step(GUEST, """
        unshare -pf --mount-proc pmccollect record -- split 1 50000000
        unshare -pf pmccollect record -o old-proc.data -- split 1 50000000""")
    def test_a_pid_namespace_gets_its_own_pids_and_names(self, out):
        for file in "pmc.data", "old-proc.data":
            self.assertEqual(set(counts.rows(out, "process", column="pid", file=file)), {2})
            self.assertIn("first", counts.rows(out, "function", file=file))

    @step(GUEST, "pmccollect record --save-raw raw -- split 1 50000000")
    def test_saved_raw_data_replays_to_the_same_counts(self, out):
        tool.run("record", "--replay", out.path("raw"), "-o", out.path("again.data"))
        self.assertEqual(counts.read(out, "info", file="again.data")["ledger"],
                         counts.read(out, "info")["ledger"])
        live, again = (counts.rows(out, "function", file=file)["first"]
                       for file in ("pmc.data", "again.data"))
        self.assertEqual(again["samples"], live["samples"])
        # The host cannot name the guest's kernel, and the shares are rounded function by function.
        self.assertAlmostEqual(again["values"]["cpu-clock"], live["values"]["cpu-clock"], delta=1)


class Appending(unittest.TestCase):
    @step(GUEST, """
        cp $ROOT/tests/recordings/v1/x86_64.data pmc.data
        pmccollect record -e cpu-clock,page-faults/period=10/ --off-cpu --append -- true""")
    def test_format_1_is_raised_in_place_on_a_shared_folder(self, out):
        before = (ROOT / "tests/recordings/v1/x86_64.data").read_bytes()
        self.assertEqual(out.path("pmc.data").read_bytes()[:len(before)],
                         before[:8] + b"\3" + before[9:])
        self.assertEqual(counts.read(out, "report")["runs"], 3)


class Endings(unittest.TestCase):
    @step(GUEST, BACKGROUND + """
    for signal in INT TERM HUP; do
        start -o $signal.data
        kill -$signal $!
        wait $! || echo $?
        test ! -e /proc/$command
    done""")
    def test_a_signal_ends_the_command_and_keeps_a_whole_recording(self, out):
        self.assertEqual(out.stdout.split(), ["143", "143", "129"])
        for signal in "INT", "TERM", "HUP":
            counts.assert_ledger_closes(self, counts.read(out, "info", file=f"{signal}.data"))
            self.assertEqual(tool.run("dump", "-i", out.path(f"{signal}.data")).stderr, "")

    @step(GUEST, f"""
        mkfifo "$TMPDIR/keys"
        script -qec 'pmccollect record -- {FOR_EVER}' "$TMPDIR/log" -f <"$TMPDIR/keys" &
        exec 3>"$TMPDIR/keys"
        until grep -qs Recording: "$TMPDIR/log"; do sleep 0.2; done
        printf '\\003' >&3
        wait $! || echo "status $?" """.replace("script", "TERM=xterm env --default-signal script"))
    def test_a_terminal_shows_one_status_line_until_ctrl_c(self, out):
        self.assertRegex(out.stdout, r"\A(\rRecording: [\d.]+ s, [\d,]+ samples[^\n]*)+pmccollect")
        self.assertRegex(out.stdout, r"wrote [\d,]+ sample.*\nstatus 130")

    @step(GUEST, f"""
        pmccollect record --duration 1 -- sh -c 'trap "" TERM; {FOR_EVER}; true'
        ! pidof split""")
    def test_nothing_outlives_the_duration_though_it_ignores_sigterm(self, out):
        self.assertNotIn("left", out.stderr)

    @step(GUEST, """
        pmccollect record -- sh -c 'setsid sleep 1000 & echo $!' >daemon
        kill "$(cat daemon)" """)
    def test_a_daemon_is_mentioned_and_left_alone(self, out):
        self.assertIn(f"(pid {out.text('daemon').strip()}) running", out.stderr)

    @step(GUEST, f"""
        mkdir "$TMPDIR/small"
        mount -t tmpfs -o size=32k none "$TMPDIR/small"
        pmccollect record -F 2000 -o "$TMPDIR/small/pmc.data" -- {FOR_EVER} || echo $?
        cp "$TMPDIR/small/pmc.data" .""")
    def test_a_full_disk_ends_the_run_and_keeps_what_was_written(self, out):
        self.assertEqual(out.stdout, "125\n")
        self.assertIn("No space left", out.stderr)
        counts.assert_ledger_closes(self, counts.read(out, "info"))


class Placement(unittest.TestCase):
    @step(GUEST, """
        show='grep -E "^(Cpus_allowed_list|SigBlk|SigIgn|THP_enabled)" /proc/self/status
              cut -d " " -f 19,40,41 /proc/self/stat; ulimit -n'
        ulimit -S -n 200
        nice -n 3 sh -c "$show" >plain
        nice -n 3 pmccollect record -r 2 --collector-cpu 0 --pre "$show" -- sh -c "$show" """)
    def test_the_workload_inherits_the_callers_settings_in_every_run(self, out):
        self.assertEqual(out.stdout, 4 * out.text("plain"))

    @step(GUEST, """
        pmccollect stat -o counts --user nobody --pin 1 --collector-cpu 0 -- sh -c '
            id -un; id -G; grep -h Cpus_allowed_list /proc/self/status /proc/$PPID/status'""")
    def test_user_pin_and_collector_cpu_place_each_side(self, out):
        self.assertEqual(out.stdout.split(), ["nobody", "65534", "Cpus_allowed_list:", "1",
                                              "Cpus_allowed_list:", "0"])

    @step(GUEST, f"pmccollect record --buffer 1M -F 2000 --duration 3 -- chrt -f 99 {FOR_EVER}")
    def test_a_real_time_spinner_causes_no_loss(self, out):
        info = counts.read(out, "info")
        self.assertEqual(info["lost_records"], 0)
        self.assertIn("first", counts.rows(out, "function"))

    @step(EXACT, """
        echo 0 >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs
        grep -q '.always. ' /sys/kernel/mm/transparent_hugepage/enabled
        for run in 1 2 3; do
            pmccollect record -e cpu-clock -F 4000 -o $run.data -- sh -ec '
                pmccollect selftest --workload; grep AnonHugePages /proc/$PPID/smaps_rollup'
        done""")
    def test_a_starved_khugepaged_does_not_hold_up_the_draining(self, out):
        shed = [counts.read(out, "info", file=f"{run}.data")["shed_stacks"] for run in "123"]
        self.assertEqual(shed, [0, 0, 0])
        self.assertEqual(out.stdout.split(), 3 * ["AnonHugePages:", "0", "kB"])

    @step(GUEST, """
        unshare -m sh -ec '
            cd /sys/bus/event_source/devices
            mount -t tmpfs none .; cd "$PWD"
            mkdir -p cpu_core/events cpu_atom/events
            echo 1 | tee cpu_core/type >cpu_atom/type
            echo 0 >cpu_core/cpus; echo 1,5 >cpu_atom/cpus
            echo config=0 | tee cpu_core/events/tick cpu_atom/events/tick >cpu_core/events/big-tick
            pmccollect stat --format json -e tick/name=cycles/,tick/name=instructions/,big-tick \\
                -- hop 1 2 2000000 0 1'""")
    def test_hybrid_cores_get_their_own_totals_and_ipc(self, out):
        # Both PMUs of the fixture stand for the software one, whose event 0 is cpu-clock.
        result = out.json()
        cores = {row["core_type"]: row for row in result["core_types"]}
        self.assertIsNone(cores["cpu_atom"]["values"]["big-tick"])
        self.assertEqual(cores["cpu_core"]["values"]["big-tick"], result["total"]["big-tick"])
        self.assertEqual(sum(row["values"]["cycles"] for row in cores.values()),
                         result["total"]["cycles"])
        self.assertEqual([row["metrics"]["ipc"] for row in cores.values()], [1, 1])


class Refusals(unittest.TestCase):
    def assert_refused(self, out, *words):
        self.assertEqual(len(out.stderr.splitlines()), 1, out.stderr)
        for word in words:
            self.assertIn(word, out.stderr)
        self.assertEqual([path.name for path in out.folder.iterdir()], ["pmc.data"])
        self.assertEqual(out.text("pmc.data"), "precious\n")

    @staticmethod
    def refused(script):
        return step(GUEST, f"echo precious >pmc.data\n{script}", status=2)

    @refused("setpriv --bounding-set=-all pmccollect record -- touch ran")
    def test_without_permission(self, out):
        self.assert_refused(out, "no permission", "sudo")

    @refused(BACKGROUND + """
    start -q -o /dev/null 2>/dev/null
    trap finish EXIT
    echo $!
    pmccollect record -- touch ran""")
    def test_a_second_session_names_the_first(self, out):
        self.assert_refused(out, f"pid {out.stdout.strip()} (pmccollect)")

    @refused("pmccollect record -- no-such-command")
    def test_a_command_that_does_not_exist(self, out):
        self.assert_refused(out, "no-such-command", "PATH")

    @refused("pmccollect record -e cycles -- touch ran")
    def test_a_hardware_event_without_a_pmu(self, out):
        self.assert_refused(out, "'cycles' needs a PMU", "cpu-clock")

    @refused("pmccollect record -o /no/such/folder -- touch ran")
    def test_a_recording_that_cannot_be_written(self, out):
        self.assert_refused(out, "/no/such/folder")

    @refused("pmccollect stat -o /no/such/folder -- touch ran")
    def test_counts_that_cannot_be_written(self, out):
        self.assert_refused(out, "/no/such/folder")

    @refused("pmccollect stat --save pmc.data --metric 'x=cpu-clock/*2' -- touch ran")
    def test_a_bad_expression_with_its_position(self, out):
        self.assert_refused(out, "--metric", "column 13")

    @refused("pmccollect record --pre false -- touch ran")
    def test_a_failing_pre_command(self, out):
        self.assert_refused(out, "--pre 'false' failed")
