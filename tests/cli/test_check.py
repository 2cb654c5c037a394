# SPDX-License-Identifier: GPL-2.0-or-later
"""check, on trees that stand for machines."""

import re
import unittest

from lib import machines, tool
from lib.machines import CPU, PMUS, SECURE_BOOT

VERSION = "sys/module/pmcsample/version"
LOCKDOWN = "sys/kernel/security/lockdown"
NMIS = "sys/class/misc/pmcsample/overflows_are_nmis"
ARM = {"proc/sys/kernel/arch": "aarch64", f"{PMUS}/cpu/type": None,
       f"{PMUS}/armv8_pmuv3_0/cpus": "0-3", f"{PMUS}/armv8_pmuv3_0/type": "8"}

# What differs from a tuned machine; then the one check that changes, its status and its remedy.
FAULTS = [
    ({VERSION: None}, "module", "warn", "modprobe pmcsample"),
    ({VERSION: "0.0.1"}, "module", "note", "rmmod pmcsample"),
    ({LOCKDOWN: "none integrity [confidentiality]"}, "lockdown", "stop", "lockdown=integrity"),
    ({"proc/sys/kernel/nmi_watchdog": "1"}, "nmi-watchdog", "warn", "kernel.nmi_watchdog=0"),
    ({"proc/sys/kernel/perf_event_max_sample_rate": "3000"}, "sample-rate-cap", "warn",
     "kernel.perf_event_max_sample_rate=100000"),
    ({f"{CPU}/cpu3/cpufreq/scaling_governor": "powersave"}, "governor", "warn", "echo performance"),
    ({f"{CPU}/intel_pstate/no_turbo": "0"}, "turbo", "warn", f"1 > /{CPU}/intel_pstate/no_turbo"),
    ({f"{CPU}/intel_pstate/no_turbo": None, f"{CPU}/cpufreq/boost": "1"}, "turbo", "warn",
     f"0 > /{CPU}/cpufreq/boost"),
    ({f"{CPU}/cpu1/topology/thread_siblings_list": "1,3"}, "smt", "warn", "smt/control"),
    ({"proc/irq/9/effective_affinity_list": "3"}, "irq-affinity", "warn", "smp_affinity_list"),
    ({"proc/irq/9/effective_affinity_list": None}, "irq-affinity", "warn", "smp_affinity_list"),
    ({"proc/loadavg": "3.10 0.00 0.00 1/200 300"}, "load", "warn", "ps "),
    ({"proc/sys/kernel/randomize_va_space": "2"}, "address-randomisation", "note", "va_space=0"),
    ({"proc/sys/kernel/numa_balancing": "1"}, "numa-balancing", "warn", "numa_balancing=0"),
    ({"proc/cpuinfo": "flags\t: fpu hypervisor lm\n"}, "hypervisor", "warn", "bare metal"),
    ({"sys/hypervisor/type": "xen"}, "hypervisor", "warn", "bare metal"),
    ({f"{PMUS}/cpu/type": None, f"{PMUS}/cpu_core/cpus": "0-1", f"{PMUS}/cpu_atom/cpus": "3",
      f"{PMUS}/cpu_core/type": "4", f"{PMUS}/cpu_atom/type": "10"},
     "hybrid-cores", "warn", "--pin 0-1 "),
    ({"proc/sys/kernel/perf_event_paranoid": "3"}, "perf-paranoid", "note", "paranoid=2"),
    # This kernel was built without them, whatever its command line asks for.
    ({**ARM, NMIS: "0", "proc/cmdline": "irqchip.gicv3_pseudo_nmi=1"},
     "irqs-off-code", "note", "irqchip.gicv3_pseudo_nmi=1"),
]


class Check(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.version = re.match(r"pmccollect ([^,]+)", tool.run("--version").stdout)[1]

    def tree(self, changes):
        files = {**machines.TUNED, VERSION: self.version, **changes}
        return machines.write(tool.scratch(self), files)

    def complaints(self, changes):
        rows = tool.json("check", "--root", self.tree(changes))["rows"]
        return {row["check"]: row for row in rows if row["status"] not in ("ok", "unknown")}

    def test_a_tuned_machine_passes_every_check_that_a_tree_can_answer(self):
        rows = tool.json("check", "--root", self.tree({}))["rows"]
        self.assertEqual([row["check"] for row in rows if row["status"] != "ok"], ["free-counters"])
        self.assertEqual({row["remedy"] for row in rows}, {None})

    def test_each_fault_gives_one_finding_with_its_remedy(self):
        for changes, check, status, remedy in FAULTS:
            with self.subTest(changes=changes):
                found = self.complaints(changes)
                self.assertEqual(list(found), [check])
                self.assertEqual(found[check]["status"], status)
                self.assertIn(remedy, found[check]["remedy"])

    def test_a_signature_is_asked_for_only_until_the_module_is_loaded(self):
        locked = {SECURE_BOOT: "\x06\0\0\0\x01", LOCKDOWN: "none [integrity] confidentiality"}
        self.assertEqual(self.complaints(locked), {})
        found = self.complaints({**locked, VERSION: None})
        self.assertIn("mokutil", found["secure-boot"]["remedy"])
        self.assertIn("mokutil", found["lockdown"]["remedy"])

    def test_without_a_pmu_code_with_irqs_off_cannot_be_sampled(self):
        found = self.complaints({f"{PMUS}/cpu/type": None})
        self.assertEqual(list(found), ["pmu", "irqs-off-code"])

    def test_pseudo_nmis_reach_code_with_irqs_off(self):
        self.assertEqual(self.complaints({**ARM, NMIS: "1"}), {})

    def test_without_isolated_cpus_tasks_and_irqs_go_anywhere(self):
        found = self.complaints({f"{CPU}/isolated": ""})
        self.assertEqual(list(found), ["isolated-cpus", "irq-affinity"])
        self.assertIn("isolcpus=", found["isolated-cpus"]["remedy"])

    def test_the_table_has_a_line_a_finding_and_nothing_is_changed(self):
        root = self.tree({"proc/sys/kernel/nmi_watchdog": "1"})
        before = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
        lines = tool.run("check", "--root", root).stdout.splitlines()
        self.assertEqual(len(lines) - 1, len(tool.json("check", "--root", root)["rows"]))
        self.assertRegex("\n".join(lines), r"(?m)^warn +nmi-watchdog .* sysctl \S+=0$")
        self.assertEqual({p: p.read_bytes() for p in root.rglob("*") if p.is_file()}, before)

    def test_junk_in_every_file_breaks_nothing(self):
        for junk in ("", "\x1b[31m-1,,[", "99999999-"):
            root = machines.write(tool.scratch(self), dict.fromkeys(machines.TUNED, junk))
            output = tool.run("check", "--root", root).stdout
            self.assertIn("hybrid-cores", output)
            self.assertNotIn("\x1b", output)

    def test_a_root_without_proc_is_refused(self):
        result = tool.run("check", "--root", tool.scratch(self), status=2)
        self.assertIn("--root takes", result.stderr)
