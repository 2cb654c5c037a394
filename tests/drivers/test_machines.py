# SPDX-License-Identifier: GPL-2.0-or-later
"""The module among a lab machine's devices, nodes and policies."""

import errno
import re
import unittest

from lib import tool
from lib.guest import Guest
from lib.survival import PROGRAMS, module_step
from lib.workloads import Workload

# QEMU logs each read of a device's registers.
DEVICE = Guest(pmu="intel", cpus=1, programs=PROGRAMS,
               qemu_opts="-device pci-testdev,addr=0x10 -trace memory_region_ops_read -D reads.log")
NODES = ("-smp 2,sockets=2 -object memory-backend-ram,id=a,size=512M -numa node,memdev=a,cpus=0 "
         "-object memory-backend-ram,id=b,size=512M -numa node,memdev=b,cpus=1")
NUMA = Guest(qemu_opts=NODES, programs=PROGRAMS)
DEBIAN = Guest(kernel="6.12",
               programs={**PROGRAMS, "forbid_perf": Workload("forbid_perf.c", "-static")})
CAUSE_POLICY = 9


class Memory(unittest.TestCase):
    @module_step(DEVICE, """
        echo 1 >$PCI/enable
        kmtest watch -e $CYCLES:2000000 kmload device 200 <$PCI/resource0
        """, PCI="/sys/bus/pci/devices/0000:00:10.0")
    def test_the_copy_of_a_stack_reads_no_register_of_the_device_above_it(self, outcome):
        reads = (DEVICE.folder / "reads.log").read_text().count("pci-testdev-mmio")
        self.assertEqual(reads, 1, "the workload's own read should be the only one")
        self.assertGreater(outcome.json()["marked_stacks"], 10)

    @module_step(DEBIAN, """
        echo 4 >/proc/sys/vm/nr_hugepages
        kmtest watch $SAMPLE kmload huge 200
        """)
    def test_a_stack_on_a_huge_page_is_copied(self, outcome):
        self.assertGreater(outcome.json()["marked_stacks"], 10)

    @module_step(NUMA, """
        free="grep -h MemFree /sys/devices/system/node/node?/meminfo"
        $free >before
        taskset 1 kmtest watch -b $((64 << 20)) -e $CLOCK sh -c "$free >during"
        """)
    def test_each_cpu_has_its_buffer_on_its_own_node(self, outcome):
        before, during = (map(int, re.findall(r"(\d+) kB", outcome.text(name)))
                          for name in ("before", "during"))
        self.assertEqual([round((a - b) / 65536) for a, b in zip(before, during)], [1, 1])

    @module_step(NUMA, """
        limit=/proc/sys/kernel/sched_rt_runtime_us
        trap "echo $(cat $limit) >$limit" EXIT
        echo -1 >$limit
        taskset -p 1 $$ >/dev/null
        chrt -f 1 taskset 2 kmload spin 30000 &
        sleep 1
        pmccollect stat -C 0 -e cpu-clock -- kill $!
        wait $! || echo $? >status
        """)
    def test_a_session_starts_while_real_time_work_holds_a_whole_node(self, outcome):
        self.assertEqual(outcome.text("status"), "143\n")


class Policy(unittest.TestCase):
    @module_step(DEBIAN, """
        forbid_perf kmtest watch -e $CLOCK true || test $? = 3
        forbid_perf pmccollect stat -- true || test $? = 2
        """)
    def test_a_security_module_that_forbids_perf_forbids_a_session(self, outcome):
        refusal = outcome.json()
        self.assertEqual((refusal["errno"], refusal["cause"]), (errno.EACCES, CAUSE_POLICY))
        self.assertIn("security module", outcome.stderr)

    @module_step(DEBIAN, """
        cp "$(which pmccollect)" "$(which kmload)" $TMPDIR
        chmod 777 $TMPDIR
        record() {
            echo $1 >/proc/sys/kernel/perf_event_paranoid
            setpriv --reuid=1000 --inh-caps=+perfmon --ambient-caps=+perfmon \\
                $TMPDIR/pmccollect record -o $TMPDIR/pmc.data -- $TMPDIR/kmload spin 100
        }
        record 3 2>refusal || test $? = 2
        record 2
        cp $TMPDIR/pmc.data .
        """)
    def test_cap_perfmon_records_or_is_told_which_setting_is_in_its_way(self, outcome):
        self.assertIn("kernel.perf_event_paranoid=2", outcome.text("refusal"))
        rows = tool.json("report", "-i", outcome.path("pmc.data"))["rows"]
        self.assertIn("spin", [row["function"] for row in rows])
