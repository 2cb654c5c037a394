# SPDX-License-Identifier: GPL-2.0-or-later
"""Generated code: its stacks, jitdumps, maps and advice. tests/interop has real runtimes."""

import platform
import struct
import time
import unittest

from lib import names, perf_data as perf, stacks, tool, workloads
from lib.format_v1 import Recording
from lib.host import ARCH, IS_ROOT, PARANOID
from lib.jit_dump import PROCESSOR_TIME, V8, JitDump
from lib.stacks import TRUNCATED

PID, DUMP, SP = 7, "/app/jit-7.dump", 0x7000_0000


@unittest.skipUnless(platform.machine() == "x86_64", "the shapes are x86-64's")
class EveryInstruction(unittest.TestCase):
    def cut_in(self, program, prefix, leaves, *options):
        """Check every stack, and return the functions in which some stop short of main."""
        folder = tool.scratch(self)
        tool.command(stacks.STEPPER.build("x86_64", "stepper"), "marked",
                     workloads.build("runtimes/shapes.c", name=program), cwd=folder)
        events = tool.json("dump", "-i", folder / "stacks.data", "--no-inline", *options)["events"]
        chains = [(event["pc"], event["frames"]) for event in events
                  if event["type"] == "sample" and event["frames"][0] in leaves]
        self.assertEqual({chain[0] for _, chain in chains}, leaves)
        for pc, (leaf, *callers) in chains:
            true = [f"{prefix}{level}" for level in range(int(leaf[-1]) - 1, 0, -1)]
            self.assertEqual(callers[:len(true)], true, pc)
            self.assertIn((callers[len(true)], callers[-1]),
                          [("main", "_start"), (TRUNCATED, TRUNCATED)], pc)
        return {chain[0] for _, chain in chains if chain[-1] == TRUNCATED}

    def test_hotspots_interpreter_stubs_and_methods_have_their_true_callers(self):
        """The JVM's options are unknown, so jvm1's frame is found from a stack pointer."""
        leaves = {"jvm1", "adapter2", "jvm2", "jvm3", "jvm4", "vtable5", "jvm5"}
        self.assertEqual(self.cut_in("libjvm", "jvm", leaves), {"adapter2", "jvm2"})
        self.assertEqual(self.cut_in("libjvm", "jvm", leaves, "--call-graph=fp"), set())

    def test_v8s_functions_builtins_and_handlers_have_their_true_callers(self):
        leaves = {"js1", "js2", "maker3", "handler3", "js3", "js4"}
        self.assertEqual(self.cut_in("node", "js", leaves), set())


class Imported(names.NamesCase):
    """A perf.data of one process, whose files are under the scratch folder."""

    def start(self, *files, clock=time.CLOCK_MONOTONIC, arch="x86_64", code="//anon",
              command=None):
        self.arch = arch
        self.data = perf.PerfData([perf.Event(
            sample_type=perf.USUAL | perf.REGS_USER | perf.STACK_USER, clock=clock,
            registers=0x1c0 if arch == "x86_64" else 0xf << 29)],
            arch={"arm64": "aarch64"}.get(arch, arch))
        for index, path in enumerate(files):
            self.data.mmap(PID, 0x100000 * (index + 1), 0x1000, path)
        self.data.mmap(PID, 0x1000, 0x10000, code)
        if command:
            self.data.features[11] = self.data.pack("I", len(command.split())) + b"".join(
                map(self.data.string, command.split()))

    def sample(self, pc, when=1, stack=(), fp=0, link=0, pid=PID, sp=SP):
        registers = [fp, sp, pc] if self.arch == "x86_64" else [fp, link, sp, pc]
        self.data.sample(pc, pid=pid, time=when, registers=registers,
                         stack=struct.pack(f"<{len(stack)}Q", *stack))

    def put(self, path, contents):
        (self.subfolder(path.rsplit("/", 1)[0][1:]) / path.rsplit("/", 1)[1]).write_bytes(contents)

    def chains(self, *options):
        """Each sample's, innermost first. Standard error is left in self.said."""
        self.data.write(self.input)
        result = self.run_tool("dump", "--format=json", "--symfs", self.folder, *options)
        self.said = result.stderr
        return [event["frames"] for event in result.json()["events"] if event["type"] == "sample"]

    def leaves(self):
        return [chain[0] for chain in self.chains()]

    def info(self, *options):
        self.data.write(self.input)
        return self.run_tool("info", "--format=json", "--symfs", self.folder, *options).json()


class Dumps(Imported):
    def changing(self, **options):
        dump = JitDump(**options).load(0x1000, "old", time=10).load(0x3000, "fixed", time=10)
        self.put(DUMP, dump.move(0x1000, 0x2000, time=20).load(0x1020, "new", time=30).data)
        for pc, when in (0x1030, 11), (0x3000, 12), (0x2030, 21), (0x1030, 31):
            self.sample(pc, when)

    def test_a_sample_has_the_function_that_was_there_at_its_time(self):
        for order in "<>":
            self.start(DUMP)
            self.changing(order=order)
            self.sample(0x1030, 22)
            self.assertEqual(self.leaves(), ["old", "fixed", "old", "[anon]+0x1030", "new"])
            self.assertEqual(self.said, "")

    def test_with_different_clocks_a_reused_address_has_no_name(self):
        for clock, flags, remedy in ((None, 0, "-k mono"), (time.CLOCK_BOOTTIME, 0, "-k mono"),
                                     (time.CLOCK_MONOTONIC, PROCESSOR_TIME, "CLOCK_MONOTONIC")):
            self.start(DUMP, clock=clock)
            self.changing(flags=flags)
            self.assertEqual(self.leaves(), ["[anon]+0x1030", "fixed", "old", "[anon]+0x1030"])
            self.assertIn(remedy, self.said)

    def test_a_forked_child_has_its_parents_functions(self):
        self.start(DUMP)
        self.put(DUMP, JitDump().load(0x1000, "inherited").data)
        self.data.fork(8, PID, time=1)
        self.sample(0x1000, 2, pid=8)
        self.assertEqual(self.leaves(), ["inherited"])

    def test_damage_is_named_and_what_precedes_it_is_kept(self):
        first = JitDump().load(0x1000, "first").data
        whole = JitDump().load(0x1000, "first").load(0x2000, "second").data
        huge_code = whole[:len(first) + 40] + b"\xff" * 8 + whole[len(first) + 48:]
        for contents, kept, words in (
                (whole[:-1], "first", "ends inside a record"),
                (first + struct.pack("<IIQ", 0, 15, 0), "first", "impossible size"),
                (first + struct.pack("<IIQ", 0, 2**31, 0), "first", "limit of 64 MB"),
                (huge_code, "first", "damaged record"),
                (JitDump(version=9).data + whole[40:], "[anon]+0x1000", "unknown version"),
                (b"x" + whole, "[anon]+0x1000", "not a jitdump")):
            self.start(DUMP)
            self.put(DUMP, contents)
            self.sample(0x1000)
            self.sample(0x2000)
            self.assertEqual(self.leaves(), [kept, "[anon]+0x2000"])
            self.assertRegex(self.said, f"jit-7.dump .*{words}")

    def lines_at(self, dump, *addresses):
        self.start(DUMP)
        self.put(DUMP, dump.data)
        for address in addresses:
            self.sample(address)
        self.data.write(self.input)
        found = self.lines("--symfs", self.folder)
        return [found[address] for address in addresses]

    def test_lines_hold_up_to_the_next_and_move_with_their_function(self):
        dump = JitDump().lines(0x1000, [(8, 5, b"a.src"), (0x10, 6, b"\xff"), (0x20, 7, b"b.src")])
        dump.load(0x1000, "lined").move(0x1000, 0x2000).load(0x3000, "unlined")
        self.assertEqual(self.lines_at(dump, 0x2007, 0x200f, 0x2010, 0x203f, 0x3010),
                         [(None, None), ("a.src", 5), ("a.src", 6), ("b.src", 7), (None, None)])

    def test_v8s_lines_lose_their_bias_and_its_spoilt_file_names_are_mended(self):
        path, spoilt = b"/home/someone/project/app.js", b"AW\xf0D\0\0\0\0\xce\xae\x7f \xe3<\xe6\xd9"
        dump = JitDump(padding=V8).lines(0x1000, [
            (0x40, 1, spoilt + path[16:]), (0x50, 2, spoilt + b"inlined.js"),
            (0x60, 3, b"sound.js"), (0x70, 4, spoilt + path[16:])])
        dump.load(0x1000, f"JS:*get size {path.decode()}:1:20")
        self.assertEqual(self.lines_at(dump, 0x1000, 0x1010, 0x1020, 0x1030),
                         [(path.decode(), 1), (None, None), ("sound.js", 3), (path.decode(), 4)])

    def test_a_missing_dump_is_named_and_an_archive_has_it(self):
        self.start(DUMP)
        self.sample(0x1000)
        self.assertEqual(self.leaves(), ["[anon]+0x1000"])
        self.assertIn(f"{DUMP} was not found", self.said)
        self.put(DUMP, JitDump().load(0x1000, "kept").data)
        self.run_tool("archive", "--symfs", self.folder, "-o", "symbols")
        (self.folder / DUMP[1:]).unlink()
        self.assertEqual(self.functions("--debug-dir", "symbols"), {"kept"})

    def test_its_cfi_leaves_a_function_whose_code_shows_no_way_out(self):
        """An endless loop in a frame of 32 bytes, which also holds an old return address."""
        for arch, loop, cfi in (("x86_64", b"\xeb\xfe", b"\x0e\x20"),
                                ("arm64", b"\0\0\0\x14", b"\x0e\x20\x9e\x01")):
            for has_cfi, caller in (True, "caller"), (False, TRUNCATED):
                dump = JitDump(arch).load(0x2000, "caller").load(0x3000, "returned")
                if has_cfi:
                    dump.unwinding(arch, len(loop), cfi)
                self.start(DUMP, arch=arch)
                self.put(DUMP, dump.load(0x1000, "loop", loop).data)
                self.sample(0x1000, stack=[0x3008, 0, 0, 0x2008], link=0x3008)
                self.assertEqual(self.chains()[0][:2], ["loop", caller], arch)

    def test_its_cfi_may_hold_an_expression_but_no_register_numbered_in_the_millions(self):
        """The CFA is rsp + 32, and a register is undefined: number 3, or 100,663,296."""
        for number, caller in (b"\x03", "caller"), (b"\x80\x80\x80\x30", TRUNCATED):
            dump = JitDump().load(0x2000, "caller")
            dump.unwinding("x86_64", 2, b"\x0f\x02\x77\x20\x07" + number)
            self.start(DUMP)
            self.put(DUMP, dump.load(0x1000, "loop", b"\xeb\xfe").data)
            self.sample(0x1000, stack=[0, 0, 0, 0x2008])
            self.assertEqual(self.chains()[0][:2], ["loop", caller])

    def test_v8s_last_call_on_arm64_is_not_taken_for_its_caller(self):
        """blr x17; nop; br x17. It is sampled at the jump, which leads to a builtin."""
        code = struct.pack("<3I", 0xd63f0220, 0xd503201f, 0xd61f0220)
        for link, caller in (0x1004, TRUNCATED), (0x9004, "far"):
            self.start(DUMP, "/bin/node", arch="arm64")
            self.put(DUMP, JitDump("arm64").load(0x1000, "baseline", code)
                     .load(0x9000, "far", code).data)
            self.sample(0x1008, link=link)
            self.assertEqual(self.chains()[0][:2], ["baseline", caller])

    def test_v8s_caller_is_not_skipped_when_its_code_has_been_replaced(self):
        """A stub without a frame jumps on, or else calls. What called it is now other code."""
        self.start(DUMP, "/bin/node")
        stub = bytes.fromhex("4885c0 7402 ffe1 ffd2 ebfe")
        self.put(DUMP, JitDump().load(0x1000, "stub", stub).load(0x2000, "new", b"\x90" * 64)
                 .load(0x3000, "far", b"\xff\xd0" * 32).data)
        self.sample(0x1000, stack=[0x2008, 0, 0x3008], fp=SP + 8)
        self.assertEqual(self.chains(), [["stub", TRUNCATED]])

    def test_replaced_code_is_unwound_as_it_was_at_the_time(self):
        self.start(DUMP)
        dump = JitDump().load(0x2000, "near").load(0x3000, "far")
        dump.load(0x1000, "small", b"\x48\x83\xc4\x08\xc3".ljust(64, b"\xcc"), time=1)
        dump.load(0x1000, "large", b"\x48\x83\xc4\x18\xc3".ljust(64, b"\xcc"), time=3)
        self.put(DUMP, dump.data)
        for when in 2, 4:
            self.sample(0x1000, when, stack=[0, 0x2008, 0, 0x3008])
        self.assertEqual([chain[:2] for chain in self.chains()],
                         [["small", "near"], ["large", "far"]])


class Maps(Imported):
    def test_a_deleted_file_or_a_memfd_is_generated_code_only_if_it_is_listed(self):
        for path in "/tmp/code (deleted)", "/memfd:code (deleted)":
            for line, name in (b"1000 100 listed\n", "listed"), (b"90000 10 other\n", "code+0x10"):
                self.start(code=path)
                self.put("/tmp/perf-7.map", line)
                self.sample(0x1010)
                self.assertEqual(self.leaves()[0].removeprefix("memfd:"), name)

    def test_pythons_trampolines_are_unwound_from_their_lines(self):
        """The frame pointer is junk, and the word before the return address an old one."""
        for arch, size, after_call in ("x86_64", 11, 6), ("x86_64", 15, 10), ("arm64", 20, 12):
            for name, caller in ("py::inner:a.py", "caller"), ("other", TRUNCATED):
                self.start("/usr/bin/python3.12", arch=arch)
                self.put("/tmp/perf-7.map",
                         f"1000 {size:x} {name}\n2000 40 caller\n3000 40 returned\n".encode())
                self.sample(0x1000 + after_call, stack=[0x3008, 0x2008], link=0x1000 + after_call)
                self.assertEqual(self.chains()[0][:2], [name, caller], (arch, size))


class FramePointers(Imported):
    """inner() was called by middle(), and that by outer(). No code is at hand."""

    def record(self, *files, command=None, old=(0, 0x4008)):
        """old is a word in the frame of each of the first two."""
        self.start(*files, command=command)
        self.put("/tmp/perf-7.map", b"1000 40 inner\n2000 40 middle\n3000 40 outer\n4000 40 gone\n")
        self.sample(0x1010, stack=[old[0], SP + 32, 0x2008, old[1], 0, 0x3008], fp=SP + 8)

    def test_an_old_return_address_ends_the_stack_unless_the_runtime_is_known_to_keep_them(self):
        flag = "-XX:+PreserveFramePointer"
        for file, command, is_known in (
                ("/bin/other", None, False), ("/bin/node", None, True),
                ("/lib/libnode.so.108", None, True), ("/bin/node_exporter", None, False),
                ("/lib/node.napi.node", None, False),
                ("/lib/libjvm.so", "perf record -g java A", False),
                ("/lib/libjvm.so", f"perf record -- /bin/java -cp . {flag} A", True),
                ("/lib/libjvm.so", f"perf record javac A.java -J{flag}", True),
                ("/lib/libjvm.so", f"perf record java -jar launcher.jar {flag}", False),
                ("/lib/libjvm.so", f"perf record java {flag} {flag.replace('+', '-')} A", False),
                ("/lib/libjvm.so", f"perf record -ga java {flag} A", False)):
            self.record(file, command=command)
            self.assertEqual(self.chains(), [["inner", "middle", *["outer"] * is_known, TRUNCATED]],
                             (file, command))

    def test_even_so_an_interrupted_function_may_have_no_frame(self):
        self.record("/bin/node", old=(0x4008, 0))
        self.assertEqual(self.chains(), [["inner", TRUNCATED]])

    def test_a_maps_line_may_show_where_the_return_address_is(self):
        """The top word and the link register lead to top(), and the frame pointer to record()."""
        java, on = "int A.f()", "perf record java -XX:+PreserveFramePointer A"
        for arch, file, command, name, offset, sp, fp, caller in (
                ("x86_64", "node", None, "JS:*f", 0, 8, 16, "top"),
                ("arm64", "node", None, "JS:*f", 0, 0, 16, "top"),
                ("x86_64", "node", None, "JS:*f", 1, 8, 16, TRUNCATED),
                ("x86_64", "node", None, "BytecodeHandler:Add", 0, 8, 16, TRUNCATED),
                ("x86_64", "other", None, "vtable chunks", 8, 8, 16, TRUNCATED),
                ("x86_64", "libjvm", None, "vtable chunks", 8, 8, 16, "top"),
                ("arm64", "libjvm", None, "vtable chunks", 8, 0, 16, "top"),
                ("x86_64", "libjvm", on, "StubRoutines (1)", 200, 0, 16, TRUNCATED),
                ("x86_64", "libjvm", on, java, 200, 8, 16, "top"),  # about to return
                ("x86_64", "libjvm", on, java, 200, 0, 16, "record"),
                ("x86_64", "libjvm", None, java, 200, 0, 16, TRUNCATED),
                ("arm64", "libjvm", on, java, 200, 0, 16, TRUNCATED),
                ("x86_64", "libjvm", on, java, 7, 0, 16, TRUNCATED),  # perhaps in its prologue
                ("x86_64", "libjvm", on, java, 15, 0, 0, TRUNCATED)):
            self.start(f"/bin/{file}", arch=arch, command=command)
            self.put("/tmp/perf-7.map", f"1000 100 {name}\n2000 40 top\n3000 40 record\n".encode())
            self.sample(0x1000 + offset, sp=SP + sp, fp=SP + sp + fp, link=0x2008,
                        stack=[0x2008, 0, 0, 0x3008] if fp else [0, 0x3008, 0, 0x2008])
            self.assertEqual(self.chains()[0][1], caller, (arch, file, name, offset, sp))

    def test_call_graph_fp_trusts_them_and_every_view_says_so(self):
        self.record(old=(0x4008, 0x4008))
        self.assertEqual(self.chains("--call-graph=dwarf"), [["inner", TRUNCATED]])
        self.assertNotIn("call_graph", self.info()["facts"])
        self.assertEqual(self.chains("--call-graph=fp"), [["inner", "middle", "outer", TRUNCATED]])
        info = self.info("--call-graph", "fp")
        self.assertEqual(info["facts"]["call_graph"], "fp")
        self.assertEqual(info["processes"][0]["worst_method"], "trusted_fp")
        self.assertIn("may skip a caller", " ".join(
            self.run_tool("info", "--call-graph=fp").stdout.split()))
        for view in ["report"], ["report", "--tree"], ["export", "--format=folded"]:
            trusting = self.run_tool(*view, "--call-graph", "fp")
            self.assertRegex(trusting.stdout + trusting.stderr, r"may\s+skip\s+a\s+caller")
            self.assertNotIn("skip", self.run_tool(*view).stderr)
        self.assertIn("--tree", self.run_tool("report", "--call-graph=flat", status=2).stderr)
        self.assertIn("does nothing",
                      self.run_tool("info", "--call-graph=fp", "--unwinder=libdwfl").stderr)

    def test_the_advice_fits_the_runtime(self):
        for file, for_stacks, for_names in (
                ("/lib/libjvm.so", "-XX:+PreserveFramePointer", "-XX:+DumpPerfMapAtExit"),
                ("/bin/node", "node with --perf-prof", "--perf-basic-prof"),
                ("/lib/libpython3.13.so.1.0", "-X perf_jit", "-X perf_jit"),
                ("/bin/luajit", "write a jitdump", "write /tmp/perf-PID.map")):
            self.start(file)
            self.sample(0x1000)
            (row,) = self.info()["incomplete_stacks"]
            self.assertIn(for_stacks, row["remedy"])
            self.assertIn(for_names, self.run_tool("report", "--symfs", self.folder).stderr)


class LateNames(unittest.TestCase):
    def test_an_address_has_the_late_name_of_its_own_run(self):
        made = Recording("cycles").switch(7, "a").sample_generated("early", 5).end_run()
        made.begin_run().switch(7, "a").sample_generated("later", 9).end_run()
        made.save(path := tool.scratch(self) / "pmc.data")
        self.assertEqual([event["frames"] for event in tool.json("dump", "-i", path)["events"]
                          if event["type"] == "sample"], [["early"], ["later"]])
        (row,) = tool.json("report", "-i", path, "--function=later")["rows"]
        self.assertEqual(row["values"], {"cycles": 9})


@unittest.skipUnless(IS_ROOT or PARANOID <= 2, "this user may not record")
class Live(unittest.TestCase):
    """Each page fault is a sample. The listings are gone before anything is reported."""

    def run_compiler(self, case, *options):
        """Others' page faults, or whole stacks in the burst at start-up, could fill the buffers."""
        as_a_user = ["setpriv", "--bounding-set=-all"] * (IS_ROOT and PARANOID <= 2)
        tool.command(*as_a_user, tool.PATH, "record", "--backend=perf", "-e", "page-faults", "-c",
                     "1", "--max-stack=4K", *options, "--",
                     workloads.build("runtimes/compiler.c", arch=ARCH), case, cwd=self.folder)

    def record(self, case, *options):
        """The callers of touch() in each sample there, innermost first."""
        self.folder = tool.scratch(self)
        self.run_compiler(case, *options)
        events = tool.json("dump", "--no-inline", cwd=self.folder)["events"]
        return [event["frames"][1:] for event in events
                if event["type"] == "sample" and event["frames"][0] == "touch"]

    def test_a_dump_gives_names_lines_and_callers_as_its_code_moves_and_is_replaced(self):
        chains = self.record("dump")
        self.assertEqual([chain[0] for chain in chains],
                         ["first"] * 2 + ["second"] * (len(chains) - 2))
        self.assertEqual({(chain[1], chain[-1]) for chain in chains}, {("run", "_start")})
        rows = tool.json("report", "--by=line", "--children", "--top=0", cwd=self.folder)["rows"]
        self.assertLessEqual({("first", "first.src", 11), ("second", "second.src", 22)},
                             {(row["function"], row["file"], row["line"]) for row in rows})

    def test_code_whose_record_is_still_in_a_buffer_does_not_get_the_old_name(self):
        self.assertRegex(self.record("buffered")[1][0], r"^\[anon\]\+")

    def test_a_name_that_comes_only_at_exit_is_kept_in_the_recording(self):
        self.assertEqual({chain[0] for chain in self.record("late")}, {"first", "second"})
        rows = tool.json("report", "--by=line", "--children", "--top=0", cwd=self.folder)["rows"]
        self.assertEqual({(row["function"], row["line"]) for row in rows
                          if row["module"] == "[anon]"}, {("first", 11), ("second", 22)})
        # The one sample in the code itself is counted long before its name is read.
        for options in [], ["--by=line"], ["--no-kernel"], ["--function=second"]:
            rows = tool.json("report", "--top=0", *options, cwd=self.folder)["rows"]
            self.assertEqual([row["function"] for row in rows if row.get("module") == "[anon]"],
                             ["second"], options)

    def test_each_appended_run_has_its_late_names_in_every_export(self):
        self.record("late")
        self.run_compiler("late", "--append")
        for command in (["dump"], *(["export", "--format", name, "-o", "-"]
                                    for name in ("folded", "trace", "script", "firefox"))):
            text = tool.run(*command, cwd=self.folder).stdout
            self.assertIn("second", text, command)
            self.assertNotIn("[anon]+", text, command)

    def test_code_is_read_from_its_process_wherever_it_is_mapped_from(self):
        for case in "anonymous", "memfd", "deleted":
            self.assertEqual({(*chain[:3], chain[-1]) for chain in self.record(case)},
                             {("listed", "run", "run_until_seen", "_start")}, case)

    def test_a_recording_says_that_frame_pointers_were_trusted(self):
        for mode, fact in ("fp", "fp"), ("dwarf,16384", None):
            self.record("anonymous", "--call-graph", mode)
            self.assertEqual(tool.json("info", cwd=self.folder)["facts"].get("call_graph"), fact)
        self.assertIn("already unwound",
                      tool.run("report", "--call-graph=fp", cwd=self.folder).stderr)
