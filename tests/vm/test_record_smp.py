# SPDX-License-Identifier: GPL-2.0-or-later
"""record on four CPUs in two NUMA nodes: the ledger, domains, stacks and hotplug."""

import re
import unittest
from collections import Counter

from lib import counts, stacks, tool
from lib.guest import Guest, step
from lib.workloads import Workload

TWO_NODES = "-smp 4,sockets=2,cores=2 " + " ".join(
    f"-object memory-backend-ram,id=m{node},size=512M "
    f"-numa node,memdev=m{node},cpus={2 * node}-{2 * node + 1}" for node in (0, 1))
PROGRAMS = {**counts.programs("hop", "split", "faults"),
            "callers": Workload("counts/callers.c", "-fomit-frame-pointer"),
            "hidden": Workload("stacks/hidden.c", "-fomit-frame-pointer")}
MACHINE = {"cpus": 4, "qemu_opts": TWO_NODES}
X86 = [Guest("x86_64", kernel, **MACHINE, programs={**PROGRAMS, **counts.programs("kvm_guest")})
       for kernel in counts.KERNELS]
# test_record_exact.py has arm64's other kernels.
ARM = Guest("arm64", **MACHINE, programs=PROGRAMS)
ALL = [*X86, ARM]
X86_NOT_RT = [guest for guest in X86 if not guest.name.endswith("-rt")]
NOT_RT = [*X86_NOT_RT, ARM]  # RT has neither NUMA balancing nor transparent huge pages.


def folded(out):
    """Each stack, outermost frame first, with its samples."""
    text = tool.run("export", "--format", "folded", "-i", out.path("pmc.data")).stdout
    return [(stack.split(";"), int(samples))
            for stack, samples in (line.rsplit(" ", 1) for line in text.splitlines())]


class Ledger(unittest.TestCase):
    @step(ALL, "pmccollect record -e cpu-clock,page-faults,cs -- hop 4 10 2000000 0 1 2 3")
    def test_it_closes_with_migrating_threads_and_nothing_is_lost(self, out):
        info = counts.read(out, "info")
        counts.assert_ledger_closes(self, info)
        self.assertEqual((info["cpus"], info["lost_records"], info["shed_stacks"]), (4, 0, 0))
        self.assertEqual(info["ledger"]["cpu-clock"]["lost"], 0)
        self.assertEqual(set(counts.rows(out, "cpu")), {0, 1, 2, 3})

    @step(ALL, counts.BACKGROUND + """
    start -a --buffer 64K
    kill -STOP $!
    hop 2 400 2 0 1
    kill -CONT $!
    finish""")
    def test_it_closes_when_a_stopped_collector_lets_the_buffers_overflow(self, out):
        info = counts.read(out, "info")
        counts.assert_ledger_closes(self, info)
        self.assertGreater(info["lost_records"], 0)
        self.assertGreater(info["ledger"]["cpu-clock"]["lost"], 0)
        self.assertIn("records were lost", out.stderr)

    # After a second, NUMA balancing would make any function fault.
    @step(X86, """
        balancing=/proc/sys/kernel/numa_balancing
        if [ -e $balancing ]; then
            trap "echo $(cat $balancing) >$balancing" EXIT
            echo 0 >$balancing
        fi
        pmccollect record -e cpu-clock,page-faults/period=1/ -- faults 100 2000000""")
    def test_a_trigger_lands_where_it_fires(self, out):
        functions = counts.rows(out, "function")
        self.assertEqual(functions["touch"]["values"]["page-faults/period=1/"], 100)
        self.assertEqual(functions["compute"]["values"]["page-faults/period=1/"], 0)


class Domains(unittest.TestCase):
    @step(ALL, """
        groups=/sys/fs/cgroup
        mkdir $groups/a $groups/b
        pmccollect record -e cpu-clock,page-faults -- sh -c "
            (echo 0 >$groups/a/cgroup.procs; exec split 1 20000000) &
            echo 0 >$groups/b/cgroup.procs; split 1 20000000; wait
            echo \\$\\$ >mover; echo 0 >$groups/a/cgroup.procs; exec split 1 20000000" """)
    def test_busy_cgroups_get_their_own_rows_also_for_a_task_that_moves(self, out):
        for arguments in (), ("--pid", out.text("mover").strip()):
            domains = counts.rows(out, "domain", *arguments)
            for name in "/a", "/b":
                self.assertGreater(domains[name]["values"]["cpu-clock"], 0)

    # On RT, KVM needs a constant TSC, which QEMU does not emulate.
    @step(X86_NOT_RT, """
        modprobe kvm-amd
        pmccollect record -e cpu-clock -- kvm_guest""")
    def test_a_nested_kvm_guest_is_its_own_domain(self, out):
        domain = f"vm:{int(out.stdout)}"
        self.assertGreater(counts.rows(out, "domain")[domain]["samples"], 0)
        self.assertIn("[guest]", counts.rows(out, "function", "--domain", domain))

    @step(ALL, "pmccollect record -e cpu-clock -- hop 1 2 2000 0 1 3")
    def test_dump_shows_cpu_changes_and_each_migration_with_its_class(self, out):
        dump = tool.run("dump", "-i", out.path("pmc.data")).stdout
        self.assertEqual(set(re.findall(r"cpu-change .*to=(\d)", dump)), set("0123"))
        moves = re.findall(r"migration .*comm=hop from=(\d) to=(\d) class=(\w+)", dump)
        self.assertLessEqual({("0", "1"), ("1", "3"), ("3", "0")}, {move[:2] for move in moves})
        for origin, destination, kind in moves:
            crosses = int(origin) // 2 != int(destination) // 2
            self.assertIn(kind, ["other_node"] if crosses else ["shared_cache", "same_node"])


class Stacks(unittest.TestCase):
    def assert_complete(self, out, comm):
        process, = (row for row in counts.read(out, "info")["processes"] if row["comm"] == comm)
        self.assertGreater(process["samples"], 30)
        self.assertGreaterEqual(process["complete"], 0.99 * process["samples"], process)

    @step(ALL, "head -c 40000 ../bin/split | pmccollect record -e cpu-clock -- xz -6 >/dev/null")
    def test_xz_has_complete_stacks(self, out):
        self.assert_complete(out, "xz")

    @step([X86[0], ARM],
          "pmccollect record -e cpu-clock -- /usr/bin/python3 -Sc 'sorted(dir() * 9000)'")
    def test_python_has_complete_stacks(self, out):
        self.assert_complete(out, "python3")

    def assert_hidden_callers_are_found(self, out):
        probed = {stack[1:] for stack in stacks.folded(out.path("pmc.data"))
                  if stack[-1] == "probe"}
        self.assertEqual(probed, {("outermost", "below_the_hidden", "probe")})

    @step(NOT_RT, "pmccollect record -e page-faults/period=1/ -- hidden balanced")
    def test_callers_are_found_in_pages_that_numa_balancing_has_marked(self, out):
        self.assert_hidden_callers_are_found(out)

    @step(NOT_RT, """
        pmccollect record -e page-faults/period=1/ -- hidden huge >smaps
        grep -q '^AnonHugePages: *2048' smaps""")
    def test_callers_are_found_in_a_huge_page_that_is_marked_likewise(self, out):
        self.assert_hidden_callers_are_found(out)

    @step(ALL, "pmccollect record -e cpu-clock -- callers 150")
    def test_a_system_call_has_named_kernel_frames_above_frames_without_frame_pointers(self, out):
        self.assert_complete(out, "callers")
        chains = [";".join(stack) for stack, _ in folded(out)]
        self.assertTrue(any(";main;outer;inner;compute" in chain for chain in chains))
        in_kernel = re.compile(r"^_start;.*;main;outer;inner;read_zeros;.*;ksys_read;vfs_read;")
        self.assertTrue(any(map(in_kernel.search, chains)), chains)


class Hotplug(unittest.TestCase):
    @step([X86[-1], ARM], counts.BACKGROUND + """
    online=/sys/devices/system/cpu/cpu3/online
    echo 0 >$online
    start -a -F 500
    for turn in 1 2; do
        echo 1 >$online
        cp ../bin/split "$TMPDIR/split$turn"
        taskset -c 3 "$TMPDIR/split$turn" 1 100000000
        [ $turn = 2 ] || echo 0 >$online
    done
    finish""")
    def test_sampling_resumes_with_names_on_a_cpu_that_returns(self, out):
        counts.assert_ledger_closes(self, counts.read(out, "info"))
        for comm in "split1", "split2":
            functions = counts.rows(out, "function", "--cpu", "3", "--comm", comm)
            self.assertGreater(functions["first"]["samples"], 0)


class Workers(unittest.TestCase):
    @step(ALL, """
        pmccollect record --workers 3 -e cpu-clock --save-raw raw -- sh -c '
            hop 4 10 2000000 0 1 2 3
            grep -h Cpus_allowed_list /proc/$PPID/task/*/status'
        for workers in 1 2 7; do pmccollect record --replay raw --workers $workers -o $workers; done
        """)
    def test_each_node_has_a_thread_and_the_stacks_do_not_depend_on_the_workers(self, out):
        self.assertEqual(sorted(re.findall(r"\t(\S+)", out.stdout)),
                         ["0-1", *["0-3"] * 5, "2-3"])
        counts.assert_ledger_closes(self, counts.read(out, "info"))
        self.assertEqual(len({out.path(name).read_bytes() for name in "127"}), 1)
        live, replayed = stacks.folded(out.path("pmc.data")), stacks.folded(out.path("1"))
        self.assertEqual(live.total(), replayed.total())
        # A replay does not know which vDSO ran, and an arm64 shell's signals return through it.
        elsewhere = Counter({stack: samples for stack, samples in replayed.items()
                             if not any(name.startswith("[vdso]") for name in stack)})
        self.assertGreater(elsewhere.total(), max(20, 0.9 * live.total()))
        self.assertEqual(elsewhere - live, Counter())
