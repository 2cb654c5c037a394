# SPDX-License-Identifier: GPL-2.0-or-later
"""When something goes wrong around a run, the result is right or says that it is not."""

import re
import unittest

from lib import counts, tool
from lib.guest import Guest, step
from lib.survival import PROGRAMS
from lib.workloads import Workload

GUEST = Guest(cpus=1, programs={
    "kmload": PROGRAMS["kmload"], "mishaps": Workload("mishaps.c"),
    **{f"{age}.so": Workload("mishaps.c", "-shared", "-fPIC", f"-DLIBRARY_FUNCTION={age}_work")
       for age in ("old", "new")}})


class Attribution(unittest.TestCase):
    @step(GUEST, """
        pmccollect stat -e page-faults --save pmc.data -- \\
            sh -c 'i=0; while [ $((i += 1)) -lt 100 ]; do :; done; exec kmload faults 1000'""")
    def test_the_work_before_an_exec_keeps_the_old_name_in_rows_and_filters(self, out):
        rows = counts.rows(out, "process", column="comm")
        faults = {comm: row["values"]["page-faults"] for comm, row in rows.items()}
        self.assertEqual(set(faults), {"sh", "kmload"})
        self.assertGreater(faults["sh"], 30)
        self.assertAlmostEqual(faults["kmload"], 1025, delta=25)
        # The filter goes by the name at the time, which changes part of the way through the exec.
        self.assertAlmostEqual(counts.read(out, "report", "--comm", "sh")["total"]["page-faults"],
                               faults["sh"], delta=5)

    @step(GUEST, "pmccollect record -F 200 -- mishaps swap ../bin/old.so ../bin/new.so")
    def test_a_library_that_was_replaced_unseen_gives_no_name(self, out):
        functions = counts.rows(out, "function")
        self.assertNotIn("old_work", functions)
        self.assertIn("new_work", functions)
        self.assertGreater(counts.read(out, "info")["lost_mappings"], 0)
        self.assertIn("records of mappings were lost", out.stderr)

    @step(GUEST, "pmccollect stat -e cpu-clock --by region --format json -- mishaps daemon")
    def test_a_daemon_that_closes_its_descriptors_still_marks_regions(self, out):
        regions = {row["region"]: row["values"]["cpu-clock"] for row in out.json()["rows"]}
        self.assertGreater(min(regions["before"], regions["after"]), 15e6)


class Series(unittest.TestCase):
    @step(GUEST, """
        printf 'skipped\\nline\\n' >file
        count() { pmccollect stat -e cpu-clock -o counts -r 2 "$@" -- cat; }
        { read -r skipped; count --pre 'cat >/dev/null'; } <file >redirected
        count --input later --pre 'echo named >later' >named
        echo piped | count >piped 2>warning""")
    def test_each_run_reads_the_same_input_or_a_pipe_is_warned_of(self, out):
        self.assertEqual([out.text(name) for name in ("redirected", "named", "piped")],
                         ["line\n" * 2, "named\n" * 2, "piped\n"])
        self.assertIn("--input", out.text("warning"))
        self.assertEqual(out.stderr, "")

    @step(GUEST, """
        pmccollect stat -e cpu-clock -r 2 --save F --append -o counts \\
            --pre 'pmccollect stat --save F --append -- true || echo $? >>statuses' -- true""")
    def test_nobody_takes_the_session_or_the_file_between_runs(self, out):
        self.assertEqual(out.text("statuses"), "2\n2\n")
        self.assertEqual(len(counts.read(out, "info", file="F")["runs"]), 2)


class Outputs(unittest.TestCase):
    @step(GUEST, """
        { pmccollect record -o - -- sleep 60 || echo $? >record; } | true
        { pmccollect stat -e cpu-clock -I 50 --save F -- sh -c 'sleep 0.3; : >finished' ||
            echo $? >stat; } | true""")
    def test_a_reader_that_goes_away_is_a_failure_but_the_saved_run_is_whole(self, out):
        self.assertEqual((out.text("record"), out.text("stat")), ("125\n", "125\n"))
        self.assertRegex(out.stderr, "(?s)standard output has gone.*F is written")
        self.assertTrue(out.path("finished").exists())
        self.assertEqual([run["state"] for run in counts.read(out, "info", file="F")["runs"]],
                         ["ok"])

    @step(GUEST, """
        for wait in : "until [ -e $TMPDIR/gone/F ]; do sleep 0.2; done"; do
            mkdir $TMPDIR/gone
            pmccollect record -o $TMPDIR/gone/F -- sh -c "$wait; rm -r $TMPDIR/gone" || echo $?
        done
        cp $TMPDIR/pmccollect.*.data .""")
    def test_a_recording_whose_folder_is_removed_is_kept_where_the_error_says(self, out):
        self.assertEqual(out.stdout, "125\n125\n")
        kept = re.findall(r"kept in /run/tmp/(\S+)", out.stderr)
        self.assertEqual([counts.read(out, "info", file=name)["incomplete"] for name in kept],
                         [False, False])

    @step(GUEST, """
        cd $TMPDIR
        pmccollect stat -r 2 --save F --pre ': >F' -- true >/dev/null || echo $?
        pmccollect record --save-raw raw -- rm raw || echo $?
        pmccollect stat -I 20 -o counts -- sh -c 'until rm counts; do :; done' || echo $?""")
    def test_other_outputs_that_are_emptied_or_removed_are_errors(self, out):
        self.assertEqual(out.stdout, "125\n" * 3)

    @step(GUEST, "pmccollect record -q -F max -- kmload spin 100")
    def test_a_clock_that_cannot_keep_up_is_warned_of(self, out):
        self.assertIn("periods were stretched", out.stderr)
        (trigger,) = counts.read(out, "info")["triggers"]
        self.assertEqual((trigger["asked_period"], trigger["stretched"]), (20000, True))

    @step(GUEST, """
        mkfifo $TMPDIR/full
        exec 3<>$TMPDIR/full
        head -c 65536 /dev/zero >&3
        stop='kill $PPID; exec sleep 60'
        timeout -s KILL 60 pmccollect record -o - -- sh -c "$stop" >&3 || echo $?
        timeout -s KILL 60 pmccollect stat -- sh -c "$stop" >&3 2>&3 || echo $?""")
    def test_one_signal_stops_it_though_its_output_blocks(self, out):
        self.assertEqual(out.stdout, "125\n125\n")
        self.assertIn("took nothing", out.stderr)

    @step(GUEST, """
        echo old >/tmp/pmc-test-raw
        chmod 644 /tmp/pmc-test-raw
        pmccollect record -q -p $$ --save-raw /tmp/pmc-test-raw -- true
        stat -c %a /tmp/pmc-test-raw""")
    def test_raw_data_is_private_and_the_title_is_what_was_profiled(self, out):
        self.assertEqual(out.stdout, "600\n")
        report = tool.run("report", "-i", out.path("pmc.data")).stdout
        self.assertRegex(report.splitlines()[0], r": process \d+$")
