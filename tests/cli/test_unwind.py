# SPDX-License-Identifier: GPL-2.0-or-later
"""The unwinder on stack dumps, against the calls that a single-stepping tracer saw."""

import ctypes
import platform
import random
import re
import shutil
import sys
import unittest
from pathlib import Path

from lib import ROOT, musl, reference, sframe, stacks, tool
from lib.stacks import TRUNCATED, records, section
from lib.workloads import Workload

BUILDS = stacks.builds("x86_64")


def run_stepper(test, build, mode="marked", within=(), path_prefix=""):
    if platform.machine() != "x86_64":
        test.skipTest("the stepper runs x86-64 programs on the host")
    folder = tool.scratch(test)
    workload = {**BUILDS, "throws": stacks.THROWS}.get(build, build)
    tool.command(*within, stacks.STEPPER.build("x86_64", "stepper"), mode,
                 f"{path_prefix}{workload.build('x86_64', 'program')}", cwd=folder)
    return folder


def info(folder, *options):
    return tool.json("info", "-i", folder / "stacks.data", *options)


def causes(folder, *options):
    return {(row["cause"], row["path"] and row["path"].rsplit("/")[-1])
            for row in info(folder, *options)["incomplete_stacks"]}


class EveryInstruction(unittest.TestCase):
    def check(self, build):
        stacks.check_stepped(self, run_stepper(self, build), may_truncate=build == "nothing")

    def test_the_loader_has_its_true_callers_from_the_first_instruction(self):
        folder = run_stepper(self, "gnu_ld", "whole")
        chains = stacks.stepped_chains(folder)
        self.assertGreater(len(chains), 5000)
        self.assertEqual([chain for chain in chains if chain[1] != chain[2]][:3], [])
        self.assertEqual(causes(folder), set())

    def test_a_realigned_frame_without_cfi_has_its_true_callers_whatever_its_padding(self):
        for padding in range(0, 128, 16):
            with self.subTest(padding=padding):
                # The kernel puts the program's path on the stack twice.
                folder = run_stepper(self, "nothing", within=("setarch", "-R"),
                                     path_prefix="/" * (padding // 2))
                stacks.check_stepped(self, folder, may_truncate=True)
                roots = {unwound[-1] for _, unwound, true in stacks.stepped_chains(folder)
                         if "is_realigned" in true[1:]}
                self.assertEqual(roots, {"_start"})

    def test_an_exception_has_its_thrower_and_then_its_catcher(self):
        stacks.check_thrown(self, run_stepper(self, "throws"))

    def test_info_gives_the_worst_method(self):
        for build, method in (("static", "instructions"), ("frame_pointers_only", "frame_pointer")):
            (process,) = info(run_stepper(self, build))["processes"]
            self.assertEqual(process["worst_method"], method)
            self.assertEqual(process["last_method"], "eh_frame")


for name in BUILDS:
    setattr(EveryInstruction, f"test_{name}_has_its_true_callers",
            lambda self, build=name: self.check(build))


class Musl(unittest.TestCase):
    def test_a_program_has_its_true_callers_from_exec_to_exit(self):
        for name in "dynamic", "stripped":
            with self.subTest(name):
                stacks.check_whole(self, run_stepper(self, musl.TOURS[name], "whole"), 10000)

    def test_a_thread_has_its_true_callers_from_clone_to_its_end(self):
        for name, workload in musl.THREADS.items():
            with self.subTest(name):
                stacks.check_whole(self, run_stepper(self, workload, "thread"), 500)


class Sframe(unittest.TestCase):
    def test_it_gives_the_stacks_that_eh_frame_does(self):
        """Only GNU ld merges the tables."""
        for flags in ((), ("-O0", "-fno-omit-frame-pointer"), ("-fuse-ld=lld",),
                      ("-fcf-protection=full", "-Wl,-z,ibtplt")):
            with self.subTest(flags):
                sframe.check_stepped(self, run_stepper(self, sframe.program(*flags)))

    def test_the_linkers_wrong_row_for_a_plt_with_landing_pads_is_overruled(self):
        folder = run_stepper(self, Workload("stacks/one_import.c", *sframe.FLAGS, "-Wl,-z,now",
                                            "-fcf-protection=full", "-Wl,-z,ibtplt"))
        sframe.keep_only_sframe(folder / "program")
        self.assertEqual({stack[3:] for stack in stacks.folded(folder / "stacks.data")
                          if stack[-1] == "getpid@plt"}, {("main", "calls_import", "getpid@plt")})

    def test_each_row_is_the_one_that_readelf_shows(self):
        for arch in "x86_64", "arm64":
            with self.subTest(arch):
                sframe.check_rows(self, sframe.program().build(arch, "program"))

    def stepped_without_other_tables(self):
        folder = run_stepper(self, sframe.program("-s"))
        sframe.keep_only_sframe(folder / "program")
        return folder, bytearray((folder / "program").read_bytes())

    def test_its_segment_finds_it_and_it_bounds_the_functions_of_a_stripped_program(self):
        folder, data = self.stepped_without_other_tables()
        before = stacks.folded(folder / "stacks.data")
        data[0x28:0x30], data[0x3c:0x40] = bytes(8), bytes(4)  # no section headers
        (folder / "program").write_bytes(data)
        after = stacks.folded(folder / "stacks.data")
        symbols = tool.command("nm", sframe.program().build("x86_64", "program")).stdout
        leaf = f"program+0x{int(re.search(r'(.+) t leaf', symbols)[1], 16):x}"
        for found in before, after:
            self.assertGreater(sum(count for stack, count in found.items()
                                   if stack[-1] == leaf and stack[0] != TRUNCATED), 10)

    def test_an_unknown_version_or_damage_is_named(self):
        folder, whole = self.stepped_without_other_tables()
        start = section(folder / "program", ".sframe").start
        for offset, problem in ((2, "has the unknown version 99"), (11, "is damaged")):
            data = whole.copy()
            data[start + offset] = 99
            (folder / "program").write_bytes(data)
            self.assertIn(f"the SFrame table of program {problem}",
                          tool.run("report", "-i", folder / "stacks.data").stderr)


def sample_bodies(data):
    """The range of each sample's registers and stack."""
    for at, end, is_sample in records(data):
        if is_sample:
            yield range(at + 32, at + 32 + 17 * 8, 8), range(at + 32 + 18 * 8, end - 8, 8)


def own_vdso():
    limits = re.search(r"^(\w+)-(\w+) .*\[vdso]", Path("/proc/self/maps").read_text(), re.M)
    start, end = (int(limit, 16) for limit in limits.groups())
    return ctypes.string_at(start, end - start)


class Libdwfl(unittest.TestCase):
    def compare(self, folder):
        return reference.compare_perf_data(self, folder / "stacks.data")

    def process(self, folder):
        return info(folder, "--unwinder=libdwfl")["processes"][0]

    def test_each_instruction_agrees_or_differs_in_a_known_way(self):
        for build in ("gnu_ld", "lld", "not_pie", "static", "debug_frame_only", "throws"):
            with self.subTest(build):
                kinds = self.compare(run_stepper(self, build))
                self.assertGreater(kinds[reference.SAME], 0.9 * kinds.total(), kinds)

    def test_a_stack_through_code_without_cfi_is_never_called_complete(self):
        folder = run_stepper(self, "frame_pointers_only")
        self.assertGreater(self.compare(folder)["no_cfi"], 200)
        self.assertEqual(self.process(folder)["complete"], 0)

    def test_the_cfi_of_a_dropped_function_is_not_used_for_live_code(self):
        folder = run_stepper(self, Workload(
            ["stacks/dropped.c", "stacks/stepped.c"], *stacks.NO_EH_FRAME, "-ffunction-sections",
            "-fomit-frame-pointer", "-Wl,-z,now,--gc-sections"))
        self.assertRegex(tool.command("readelf", "--debug-dump=frames", folder / "program").stdout,
                         r"pc=0+\.\.0+80")
        stacks.check_stepped(self, folder, may_truncate=True)
        self.assertIn(("bad_cfi", "program"), causes(folder, "--unwinder=libdwfl"))
        self.assertEqual(self.process(folder)["complete"], 0)

    def test_eh_frame_is_found_with_neither_an_index_nor_section_headers(self):
        folder = run_stepper(self, "gnu_ld")
        before = self.process(folder)
        data = bytearray((folder / "program").read_bytes())
        index = section(folder / "program", ".eh_frame_hdr").start
        data[index + 2:index + 4] = b"\xff\xff"  # DW_EH_PE_omit
        data[40:48], data[60:64] = bytes(8), bytes(4)  # e_shoff; e_shnum and e_shstrndx
        (folder / "program").write_bytes(data)
        self.assertGreater(before["complete"], 200)
        self.assertEqual(self.process(folder), before)

    def test_cfi_in_a_separate_debug_file_is_used(self):
        folder = run_stepper(self, "debug_frame_only")
        before = self.process(folder)
        tool.command("objcopy", "--only-keep-debug", "program", "program.debug", cwd=folder)
        tool.command("objcopy", "-g", "--add-gnu-debuglink=program.debug", "program", cwd=folder)
        self.assertGreater(before["complete"], 200)
        self.assertEqual(self.process(folder), before)
        (folder / "program.debug").unlink()
        self.assertEqual(self.process(folder)["complete"], 0)

    def test_a_frame_that_was_interrupted_is_not_reused_as_a_caller(self):
        """Backwards, a sample just after a call comes before the samples inside that call."""
        folder = run_stepper(self, "static")
        data = (folder / "stacks.data").read_bytes()
        parts = [(data[at:end], is_sample) for at, end, is_sample in records(data)]
        samples = [part for part, is_sample in reversed(parts) if is_sample for _ in range(2)]
        others = [part for part, is_sample in parts if not is_sample]
        (folder / "stacks.data").write_bytes(b"".join([data[:16], *others, *samples]))
        self.assertGreater(self.compare(folder)[reference.SAME], 400)

    def test_what_perf_records_agrees_in_short_processes_and_the_vdso(self):
        if not shutil.which("perf"):
            self.skipTest("perf is not installed")
        folder = tool.scratch(self)
        script = (f"for i in $(seq 100); do seq 20000 | sort -r; done >/dev/null; {sys.executable} "
                  "-c 'import time; [time.time() for _ in range(10**6)]'")
        done = tool.command("perf", "record", "--no-bpf-event", "-e", "cpu-clock:u", "-c", "200000",
                            "--call-graph", "dwarf", "-o", "stacks.data", "--", "dash", "-c",
                            script, cwd=folder, env={"HOME": str(folder)}, status=None)
        if done.status and "perf_event_" in done.stderr:
            self.skipTest("this machine does not let perf record")
        done.expect(0)
        (folder / "vdso").write_bytes(own_vdso())
        kinds = reference.compare_perf_data(
            self, folder / "stacks.data", lambda path: path.replace("[vdso]", f"{folder}/vdso"))
        self.assertGreater(kinds[reference.SAME], 200)
        self.assertNotIn("no_vdso", kinds)
        self.assertIn(("[vdso]", "complete"),
                      {(stack.frames[0].path, stack.end)
                       for stack in reference.stacks_of(folder / "stacks.data", "libdwfl")})

    def test_an_unknown_unwinder_is_refused_with_the_choices(self):
        for command in ("record", "report"):
            error = tool.run(command, "--unwinder=libunwind", status=None)
            self.assertNotEqual(error.status, 0)
            self.assertRegex(error.stderr, "unwinder 'libunwind'.*cached.*libdwfl")

    def test_a_recording_says_that_it_cannot_be_unwound_again(self):
        result = tool.run("report", "--unwinder=libdwfl", "-i",
                          ROOT / "tests/recordings/v1/x86_64.data")
        self.assertIn("already unwound", result.stderr)


class Damage(unittest.TestCase):
    def setUp(self):
        self.folder = run_stepper(self, "gnu_ld")
        self.program = self.folder / "program"
        self.samples = info(self.folder)["samples"]

    def assert_every_sample_is_kept(self):
        for unwinder in ("--unwinder=cached", "--unwinder=libdwfl"):
            self.assertEqual(stacks.folded(self.folder / "stacks.data", unwinder).total(),
                             self.samples)

    def assert_the_program_is_blamed(self):
        self.assertEqual(causes(self.folder), {("no_binary", "program")})
        self.assertIn(("no_binary", "program"), causes(self.folder, "--unwinder=libdwfl"))

    def test_a_missing_binary_is_blamed(self):
        self.program.unlink()
        self.assert_the_program_is_blamed()

    def test_a_binary_for_another_architecture_is_not_used(self):
        self.program.write_bytes(stacks.builds("arm64")["gnu_ld"].build("arm64", "a").read_bytes())
        self.assert_the_program_is_blamed()

    def test_a_cut_binary_ends_stacks_and_not_the_report(self):
        whole = self.program.read_bytes()
        for size in (0, 20, 64, 500, 4200, section(self.program, ".eh_frame").start + 100):
            with self.subTest(size=size):
                self.program.write_bytes(whole[:size])
                self.assert_every_sample_is_kept()

    def test_damaged_headers_and_cfi_end_stacks_and_not_the_report(self):
        whole = self.program.read_bytes()
        parts = [range(16, 800), *(section(self.program, name)
                                   for name in (".eh_frame", ".eh_frame_hdr"))]
        seen = set()
        for seed in range(30):
            generator, damaged = random.Random(seed), bytearray(whole)
            for at in generator.sample(parts[seed % 3], 12):
                damaged[at] = generator.randrange(256)
            self.program.write_bytes(damaged)
            with self.subTest(seed=seed):
                self.assert_every_sample_is_kept()
                seen |= causes(self.folder)
        self.assertIn(("bad_frame", "program"), seen)

    def test_a_register_numbered_in_the_millions_is_damage_and_takes_no_memory(self):
        """libdw would fill 16 bytes for each register below it: 1.6 GB."""
        for build, table, header_size in (("gnu_ld", ".eh_frame", 17), ("static", ".eh_frame", 17),
                                          ("hardened_debug_frame_only", ".debug_frame", 24)):
            folder = run_stepper(self, build)
            program = folder / "program"
            main = re.search(r"(\w+) T main$", tool.command("nm", program).stdout, re.M)[1]
            entries = tool.command("readelf", "--debug-dump=frames", program).stdout
            entry = int(re.search(rf"^(\w+) .* FDE .* pc={main}", entries, re.M)[1], 16)
            with program.open("r+b") as file:
                file.seek(section(program, table).start + entry + header_size)
                file.write(b"\x07\x80\x80\x80\x30")  # DW_CFA_undefined
            for unwinder in "--unwinder=cached", "--unwinder=libdwfl":
                with self.subTest(build=build, unwinder=unwinder):
                    self.assertIn(("bad_cfi", "program"), causes(folder, unwinder))
                    found = stacks.folded(folder / "stacks.data", unwinder)
                    self.assertIn((TRUNCATED, "main", "takes_signal"), [one[:3] for one in found])
                    _, peak = tool.run_with_peak_kb("info", unwinder, "-i", folder / "stacks.data")
                    self.assertLess(peak, 500_000)

    def test_junk_in_registers_and_stack_ends_only_those_stacks(self):
        path = self.folder / "stacks.data"
        before = [chain for _, chain, _ in stacks.stepped_chains(self.folder)]
        data, generator = bytearray(path.read_bytes()), random.Random(1)
        for registers, stack in list(sample_bodies(data))[::2]:
            for at in [*generator.sample(registers, 3), *stack[generator.randrange(8):]]:
                data[at:at + 8] = generator.randbytes(8)
        path.write_bytes(data)
        after = [chain for _, chain, _ in stacks.stepped_chains(self.folder)]
        self.assertEqual(after[1::2], before[1::2])
        self.assertEqual({chain[-1] for chain in after[::2]}, {TRUNCATED})
        self.assertEqual([chain for chain in after if "[unknown]" in chain[1:]], [])
