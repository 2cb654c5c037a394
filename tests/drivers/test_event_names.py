# SPDX-License-Identifier: GPL-2.0-or-later
"""The vendors' names under the kernel's own drivers, whose modelled events have known counts."""

import unittest

from lib.event_tables import needs_table
from lib.guest import Guest, Outcome, step
from lib.workloads import Workload

PROGRAMS = {"set_rates": Workload("set_rates.c", "-static")}
INTEL, ZEN4 = (Guest(pmu=name, exact=True, programs=PROGRAMS) for name in ("intel", "amd"))
ARM = Guest("arm64", exact=True)
# Only the event with that config follows the rates that the workload sets.
COUNT = """
    count() { pmccollect record -o $1.data -e "cycles,$2" -- set_rates $1 >$1.truth
              pmccollect report -i $1.data --region set --format json >$1.json; }
    pmccollect list --format json vendor metric >list.json
    """


@needs_table
class Names(unittest.TestCase):
    def check_counts(self, out: Outcome, *configs: str) -> None:
        for config in configs:
            report = out.json(f"{config}.json")
            truth = sum(out.json(f"{config}.truth").values())
            # Even two counters of one event differ by a few. Another event would be 80% lower.
            self.assertAlmostEqual(report["total"][report["counters"][1]] / truth, 1, delta=1e-6,
                                   msg=config)

    def listed(self, out: Outcome) -> dict[str, str]:
        return {row["name"]: row["config"] for row in out.json("list.json")["rows"]}

    @step(INTEL, COUNT + """
        count 0x10008b0 ARITH:IDIV_ACTIVE:u
        count 0x2a4 topdown.backend_bound_slots:u
        count 0x10001ae cpu/UOPS_ISSUED.ANY,cmask=1/u
        """)
    def test_sapphire_rapids_counts_what_the_names_say(self, out: Outcome) -> None:
        self.check_counts(out, "0x10008b0", "0x2a4", "0x10001ae")
        self.assertEqual(self.listed(out)["int_misc.uop_dropping"], "0x10ad")
        self.assertIn("tma_retiring", self.listed(out))

    @step(ZEN4, COUNT + """
        count 0x100001ea0 de_no_dispatch_per_slot.backend_stalls:u
        count 0xc1 EX_RET_OPS:u
        """)
    def test_zen_4_counts_what_the_names_say(self, out: Outcome) -> None:
        self.check_counts(out, "0x100001ea0", "0xc1")
        self.assertEqual(self.listed(out)["de_src_op_disp.all"], "0x7aa")

    @step(ARM, """
        pmccollect list --format json vendor >list.json
        pmccollect stat -e INST_RETIRED,ld_spec -- true
        """)
    def test_an_arm_guest_has_its_table_and_warns_of_what_qemu_lacks(self, out: Outcome) -> None:
        self.assertEqual(self.listed(out)["ld_spec"], "0x70")
        self.assertIn("QEMU does not count 'ld_spec'", out.stderr)
        self.assertNotIn("not count 'INST_RETIRED'", out.stderr)
