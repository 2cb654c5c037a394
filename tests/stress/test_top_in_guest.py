# SPDX-License-Identifier: GPL-2.0-or-later
"""top under the module, on the whole machine, with what only the module records."""

import unittest

from lib import counts, tool
from lib.guest import Guest, step
from lib.workloads import Workload

PAGES = 4000
GUEST = Guest(cpus=2, programs={"on_cue": Workload("on_cue.c")}, timeout=900)

# The program enters its region, and gets its name, long before the slices that are kept.
SCRIPT = """
    export LC_ALL=C.UTF-8
    t() { tmux -S "$TMPDIR/tmux" -f /dev/null "$@"; }
    see() {
        for try in $(seq 200); do
            t capture-pane -p >"$1"
            if grep -Eq "$2" "$1"; then return; fi
            sleep 0.2
        done
        cat "$1" >&2; false
    }
    mkfifo "$TMPDIR/cues"
    t new-session -d -x 120 -y 40 "pmccollect top -a -d 0.5 --backend module --contexts \\
        -e page-faults -c 100 -- on_cue $TMPDIR/cues; echo status \\$?; cat"
    see live '^Live'
    echo -n a >"$TMPDIR/cues"
    see first ' earlier '
    sleep 12
    echo -n b0 >"$TMPDIR/cues"
    see ended '^Ended'
    t send-keys S
    see saved 'Saved the last'
    t send-keys r / c u e d Enter Enter
    see region 'Only --region cued'
    t send-keys x / u s e r Enter Enter
    see context 'Only .*--context user'
    t send-keys Q
    see end 'status 0'
    t kill-server
"""


class TopInGuest(unittest.TestCase):
    @step(GUEST, SCRIPT)
    def test_a_slice_knows_what_was_said_before_it(self, out):
        self.assertRegex(out.text("ended"), r"\A.* 0 lost")
        for screen in "region", "context":
            self.assertRegex(out.text(screen), r"(?m)^\* .* later +on_cue")
            self.assertNotIn("earlier", out.text(screen))
        path = out.path("top.data")
        info = tool.json("info", "-i", path)
        self.assertEqual(info["backend"], "module")
        counts.assert_ledger_closes(self, info)
        row, = tool.json("report", "-i", path, "--by=process,region", "--comm=on_cue")["rows"]
        self.assertEqual(row["region"], "cued")
        self.assertGreaterEqual(row["values"]["page-faults"], PAGES)
        self.assertLess(row["values"]["page-faults"], PAGES + 30)
