# SPDX-License-Identifier: GPL-2.0-or-later
"""How often diff finds a change between recordings of the same work, in a guest with real noise.

The rates depend on the host, so they are printed: run this with --verbose.
"""

import itertools
import sys
import unittest

from lib import tool
from lib.guest import Guest, step

RECORDINGS, RUNS = 12, 5
GUEST = Guest(cpus=1)


class FalseAlarms(unittest.TestCase):
    @step(GUEST, f"""
        head -c 60000 /usr/bin/xz >$TMPDIR/input
        measure() {{ pmccollect record -e cpu-clock "$@" -- xz -1 -kf $TMPDIR/input; }}
        for run in $(seq {RUNS}); do
            for n in $(seq {RECORDINGS}); do measure --append -o $TMPDIR/in-turn-$n.data; done
        done
        for n in $(seq {RECORDINGS}); do measure -r {RUNS} -o $TMPDIR/in-blocks-$n.data; done
        cp $TMPDIR/*.data .
    """)
    def test_few_pairs_recorded_in_turn_show_a_significant_row(self, out):
        rates = {}
        for order in ("in-turn", "in-blocks"):
            results = [tool.json("diff", "--top=0", *pair) for pair in
                       itertools.combinations(sorted(out.folder.glob(f"{order}-*.data")), 2)]
            rows = sum(any(row["significant"] for row in one["rows"]) for one in results)
            totals = sum(one["totals"][0]["significant"] for one in results)
            rates[order] = rows / len(results)
            print(f"{order}: of {len(results)} pairs, {rows} have a significant row among about "
                  f"{len(results[0]['rows'])}, and {totals} a significant total", file=sys.stderr)
        # The pairs share recordings, so one odd recording can raise an alarm in 11 of the 66.
        self.assertLessEqual(rates["in-turn"], 0.2)
