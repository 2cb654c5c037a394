# SPDX-License-Identifier: GPL-2.0-or-later
"""The names that a recording keeps. It is made in a guest, and read on the host."""

import re

from lib import names, tool
from lib.guest import Guest, step
from lib.guest_files import GuestFiles
from lib.workloads import Workload

GENERATED = {"generated": Workload("names/generated.c")}
TWINS = ["tests/kmod/twins"]
PACKAGES = ["jimsh", "libc6-dbg"]  # a small Tcl, which needs its library libjim
GUEST = Guest(memory="1G", modules=TWINS, packages=PACKAGES, programs={
    **GENERATED,
    "mixer": Workload(names.MIXER),
    "mixer-no-id": Workload(names.MIXER, "-Wl,--build-id=none")})
ARM = Guest("arm64", cpus=1, modules=TWINS, packages=PACKAGES, programs=GENERATED)
BOTH = [GUEST, ARM]
RECORD = "pmccollect record -e cpu-clock"
# The checkout is bound back in, as it may itself be under /tmp.
NEW_TMP = ('(exec 3<"$0"; mount -t tmpfs none /tmp; mkdir -p "$0"; '
           'mount --no-canonicalize --rbind /proc/self/fd/3 "$0")')
PRIVATE_TMP = f"""unshare --mount --pid --fork sh -ec '{NEW_TMP}; exec {{}}' "$ROOT" """
SHARED_TMP = f"""unshare --mount sh -ec '{NEW_TMP}; {{}}' "$ROOT" """
# Long enough for samples in read_zero itself, which spends nearly all its time in a callee.
READ_ZEROS = "dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none"
WITHOUT_SYSLOG = "setpriv --bounding-set=-syslog --inh-caps=-syslog"


class Recorded(names.NamesCase):
    def seen(self, out, file="pmc.data"):
        """Every (function, module) in any stack."""
        self.input = out.path(file)
        return {(row["function"], row["module"])
                for row in self.report("--children", by="function")}

    def stacks(self, out, file="pmc.data"):
        self.input = out.path(file)
        return "\n".join(self.folded())

    def generated_names(self, out, pattern):
        """Pairs of a caller's name for the code that it ran, and a frame that matches pattern."""
        return set(re.findall(rf"(?m)^_start;.*;run_(first|second);.*\b({pattern})(?:;|$)",
                              self.stacks(out)))


class Packages(Recorded):
    @step(BOTH, """
        pmccollect record -e cpu-clock -F 200 -- jimsh -e '
            for {set i 0} {$i < 50000} {incr i} {lappend all [format %.3f $i]}
            time {clock micros} 1500000
            llength $all'""")
    def test_added_packages_run_and_are_read_on_the_host_with_no_option(self, out):
        self.assertEqual(out.stdout, "50000\n")
        files = GuestFiles(self, out)
        files.check_libc_lines()
        files.check_instructions("libjim")
        self.assertIn("[vdso]", files.paths)
        files.check_archive()


class Binaries(Recorded):
    @step(GUEST, f"""
        cp "$(which mixer)" whole; strip whole -o $TMPDIR/mixer
        {RECORD} -- $TMPDIR/mixer 10000000""")
    def test_a_stripped_binary_gains_names_and_lines_from_a_debug_file_given_later(self, out):
        start = names.symbols(out.path("whole"))["mix"].start
        self.assertIn((f"mixer+{start:#x}", "mixer"), self.seen(out))
        debug = names.by_id(self.folder, names.build_id(out.path("whole")), ".debug")
        tool.command("objcopy", "--only-keep-debug", out.path("whole"), debug)
        row = next(row for row in self.report("--debug-dir", self.folder)
                   if row["function"] == "mix")
        self.assertEqual((row["file"], row["line"]),
                         names.llvm_chains(out.path("whole"), [int(row["pc"], 16)])[0][0][1:])

    @step(GUEST, f'cp "$(which mixer-no-id)" mixer; {RECORD} -- ./mixer 10000000')
    def test_a_binary_without_a_build_id_is_known_by_its_content(self, out):
        self.assertIn(("scramble", "mixer"), self.seen(out))
        recorded = re.search(r"(\w{32}) .*/mixer\n", self.run_tool("modules").stdout)[1]
        self.run_tool("archive", "kept")
        with out.path("mixer").open("ab") as file:
            file.write(b"changed")
        self.assertIn("mix", self.functions())
        self.assertRegex("".join(self.warnings), rf"mixer is not used.* \w{{32}}.* {recorded}")
        self.assertNotIn(("scramble", "mixer"), self.seen(out))
        self.assertIn("scramble", self.functions("--children", "--debug-dir", "kept"))


class GeneratedCode(Recorded):
    def assert_each_has_its_own_name(self, out):
        self.assertEqual(self.generated_names(out, "first|second"),
                         {("first", "first"), ("second", "second")})

    @step(BOTH, f"{RECORD} -- {PRIVATE_TMP.format('generated jit')}")
    def test_a_reused_address_has_each_name_in_turn_even_in_other_namespaces(self, out):
        self.assert_each_has_its_own_name(out)

    @step(GUEST, SHARED_TMP.format(f"{RECORD} -- generated forked"))
    def test_a_forked_child_has_its_own_names(self, out):
        self.assert_each_has_its_own_name(out)

    @step(GUEST, SHARED_TMP.format(f"""
        echo "1 7fffffffffff stale" >/tmp/perf-20000.map; touch -d "1 hour ago" /tmp/perf-20000.map
        {RECORD} -- sh -c "echo 19999 >/proc/sys/kernel/ns_last_pid; generated unlisted & wait"
        pmccollect report --by pid --format json >pids; pmccollect report --top 0"""))
    def test_the_map_of_an_earlier_process_with_that_pid_is_not_used(self, out):
        self.assertIn(20000, [row["pid"] for row in out.json("pids")["rows"]])
        self.assertIn("[anon]+0x", out.stdout)
        self.assertNotIn("stale", out.stdout)

    @step(GUEST, f"cp {names.NODE_PROGRAM} crunch.js; " + SHARED_TMP.format(
        f"{RECORD} -F 100 -- node {' '.join(names.NODE_OPTIONS)} crunch.js 1000"))
    def test_nodes_functions_and_their_callers_are_kept_in_the_recording(self, out):
        self.input = out.path("pmc.data")
        names.check_node_stacks(self, self.folded())


class Kernel(Recorded):
    @step(BOTH, f"""
        sysctl -w kernel.kptr_restrict=2; trap 'sysctl -w kernel.kptr_restrict=0' EXIT
        {RECORD} -- sh -c '{READ_ZEROS}; generated bpf; ls -l /usr/sbin' >/dev/null""")
    def test_kernel_module_and_bpf_names_survive_kptr_restrict(self, out):
        stacks = self.stacks(out)
        self.assertIn("vfs_read;read_zero", stacks)
        self.assertRegex(stacks, r";v9fs_\w+;")
        self.assertEqual({(caller, name.split("_")[-1]) for caller, name
                          in self.generated_names(out, r"bpf_prog_\w{16}_\w+")},
                         {("first", "first"), ("second", "second")})

    @step(GUEST, f"""
        paranoid=$(sysctl -n kernel.perf_event_paranoid)
        trap 'sysctl -qw kernel.kptr_restrict=0 kernel.perf_event_paranoid=$paranoid' EXIT
        sysctl -qw kernel.kptr_restrict=0 kernel.perf_event_paranoid=1
        {WITHOUT_SYSLOG} {RECORD} -o open.data -- {READ_ZEROS}
        sysctl -qw kernel.kptr_restrict=1
        {WITHOUT_SYSLOG} {RECORD} -o hidden.data -- {READ_ZEROS}""")
    def test_without_cap_syslog_names_come_from_kallsyms_or_their_absence_is_explained(self, out):
        self.assertIn("vfs_read;read_zero", self.stacks(out, "open.data"))
        self.assertRegex(self.stacks(out, "hidden.data"), r"read;\[kernel\]\+0xffff")
        self.assertEqual(out.stderr.count("kptr_restrict"), 1)

    @step(GUEST, f"grep -m1 -w read_zero /proc/kallsyms; {RECORD} -- {READ_ZEROS}")
    def test_vmlinux_gives_lines_though_kaslr_moved_the_kernel(self, out):
        """The stand-in for a vmlinux has read_zero() at the page offset where it ran."""
        self.input = out.path("pmc.data")
        identity = re.search(r"(\w+) \[kernel\]", self.run_tool("modules").stdout)[1]
        start = int(out.stdout.split()[0], 16)
        (self.folder / "mem.s").write_text(
            ".type read_zero, @function\nread_zero:\n" + "nop\n" * 1024 + ".size read_zero, 1024\n")
        tool.command("gcc", "-g", "-nostdlib", "-static", "mem.s", "-o", "vmlinux",
                     f"-Wl,-Ttext={0xffffffff80000000 + start % 0x200000:#x},-e,0",
                     f"-Wl,--build-id=0x{identity}", cwd=self.folder)
        rows = [row for row in self.report("--vmlinux", "vmlinux", "--children")
                if row["function"] == "read_zero"]
        self.assertTrue(rows)
        for row in rows:
            self.assertIn(row["line"] - (int(row["pc"], 16) - start), (2, 3))


class ReloadedModules(Recorded):
    """Two modules take turns at one address. A shell named after each makes it spin."""

    PREPARE = """
        for twin in first second; do
            cp /bin/sh $TMPDIR/$twin
            echo "modprobe $twin; grep -w spin_in_$twin /proc/kallsyms" >load-$twin
            echo "$TMPDIR/$twin -c 'echo 100 >/sys/module/$twin/parameters/spin'" >use-$twin
        done"""

    def spinners(self, out):
        addresses = {line.split()[0] for line in out.stdout.splitlines() if "spin_in_" in line}
        self.assertEqual(len(addresses), 1, "the modules did not share an address")
        self.input = out.path("pmc.data")
        return {(row["comm"], row["function"])
                for row in self.report("--children", by="comm,function")
                if re.match(r"spin_in_|\[module\]", row["function"])}

    @step(BOTH, PREPARE + f"""
        {RECORD} -- sh -ec 'for twin in first second; do
            . ./load-$twin; . ./use-$twin; sleep 2; rmmod $twin; done'""")
    def test_each_has_its_own_names(self, out):
        self.assertEqual({pair for pair in self.spinners(out) if "spin" in pair[1]},
                         {("first", "spin_in_first"), ("second", "spin_in_second")})

    @step(BOTH, PREPARE + f"""
        . ./load-first; {RECORD} -- sh ./use-first; rmmod first""")
    def test_a_module_has_its_lines_on_the_host_with_no_option(self, out):
        self.input = out.path("pmc.data")
        identity = re.search(r"(\w+) \S*first.ko", self.run_tool("modules").stdout)[1]
        self.env.clear()
        self.run_tool("archive", "kept")
        module = names.by_id(self.folder / "kept", identity)
        slide = int(out.stdout.split()[0], 16) - names.symbols(module)["spin_in_first"].start
        rows = [row for row in self.report() if row["function"] == "spin_in_first"]
        self.assertTrue(any(row["line"] for row in rows))
        chains = names.llvm_chains(module, [int(row["pc"], 16) - slide for row in rows])
        # For an address without a line, LLVM has "" and 0 where we have null.
        self.assertEqual([(row["file"] or "", row["line"] or 0) for row in rows],
                         [chain[0][1:] for chain in chains])

    # The first recording takes the unloads that earlier steps left for the next one.
    @step(GUEST, PREPARE + f"""
        {RECORD} -o $TMPDIR/earlier.data -- true
        . ./load-first
        {RECORD} -- sh -ec 'kill -STOP $PPID; . ./use-first; rmmod first
                            . ./load-second; kill -CONT $PPID'
        rmmod second""")
    def test_one_that_goes_before_it_is_named_never_gets_its_successors_names(self, out):
        self.assertEqual({name for comm, name in self.spinners(out) if comm == "first"}, set())
        self.assertRegex(self.stacks(out), r"param_attr_store;\[kernel\]\+0x")

    @step(GUEST, PREPARE + f"""
        {RECORD} -r 2 --pre 'if test -e now; then rmmod first; twin=second; else twin=first; fi
                             . ./load-$twin; cp use-$twin now' -- sh -e now
        rmmod second""")
    def test_they_may_change_between_runs(self, out):
        self.assertEqual(self.spinners(out),
                         {("first", "spin_in_first"), ("second", "spin_in_second")})
