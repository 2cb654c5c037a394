# SPDX-License-Identifier: GPL-2.0-or-later
"""Code in memory that no file backs: text that was moved, and a program that was unpacked.

These record page faults on this machine, of which each call of faults() takes 400.
"""

import re
import subprocess
import unittest

from lib import stacks, tool, workloads
from lib.host import ARCH, IS_ROOT, PARANOID
from lib.stacks import TRUNCATED

RECORD = ("record", "--backend=perf", "-e", "page-faults:u", "-c", "40", "--max-stack=16384")
OWN = ("main", "own_run", "faults")
PLUGIN = ("main", "plugin_run", "first", "faults")
# pmccollect reads a process's memory up to 200 ms after it is mapped.
STAYS = "(echo; sleep 1) |"


def build(source, *flags, name=None):
    return workloads.build(f"stacks/{source}.c", "-fomit-frame-pointer", *flags, arch=ARCH,
                           name=name)


def plugin(*flags, name="first"):
    return build("plugin", f"-DNAME={name}", f"-DFRAME_SIZE={40 * len(name)}",
                 *flags or ("-shared", "-fPIC"), name=f"{name}.so")


@unittest.skipIf(PARANOID > 2 and not IS_ROOT, "this machine does not let its users record")
class Recording(unittest.TestCase):
    def setUp(self):
        self.folder = tool.scratch(self)

    def record(self, script, *options):
        return tool.run(*RECORD, *options, "--", "sh", "-ec", script, cwd=self.folder)

    def stacks(self, *options):
        return list(stacks.folded(self.folder / "pmc.data", *options))

    def faulting(self, *options):
        """The distinct stacks in faults(). One that is complete is given from main() on."""
        return sorted({stack[stack.index("main"):] if stack[0] != TRUNCATED else stack
                       for stack in self.stacks(*options) if stack[-1] == "faults"})

    def in_anonymous_code(self, *options):
        return [stack for stack in self.stacks(*options) if stack[-1].startswith("[anon]")]


class MovedWhileRecording(Recording):
    def test_a_program_and_the_library_that_it_needs_keep_their_stacks(self):
        """A replay cannot read the memory, so this holds for a process of any length."""
        moves = build("moves", "-Wl,--no-as-needed", plugin())
        loader = re.search(r"interpreter: (.*)]", tool.command("readelf", "-l", moves).stdout)[1]
        self.record("; ".join(f"echo | {start} {moves} anonymous {which}"
                              for start in ("", loader) for which in ("", plugin())),
                    "--save-raw=raw")
        self.assertEqual(self.faulting(), [OWN, PLUGIN])
        tool.run("record", "--replay=raw", cwd=self.folder)
        self.assertEqual(self.faulting(), [OWN, PLUGIN])

    def test_a_library_that_could_be_closed_is_known_by_its_bytes(self):
        self.record("".join(f"{STAYS} {build('moves')} {way} {plugin()} & "
                            for way in ("anonymous", "memfd")) + "wait")
        self.assertEqual(self.faulting(), [PLUGIN])

    def test_other_code_in_its_place_never_has_its_names(self):
        self.record(f"{STAYS} {build('moves')} other {plugin()}", "--save-raw=raw")
        for _ in "live", "replayed":
            self.assertEqual(len(self.in_anonymous_code()), 1)
            self.assertNotIn("plugin_run", sum(self.stacks(), ()))
            tool.run("record", "--replay=raw", cwd=self.folder)

    def test_not_even_if_the_library_is_back_when_the_memory_is_read(self):
        self.record(f"{STAYS} {build('moves')} other-then-reopen {plugin()}")
        self.assertEqual(len(self.in_anonymous_code()), 1)

    def test_nor_does_other_code_over_a_library_that_stays_loaded(self):
        self.record(f"{STAYS} {build('moves', '-Wl,--no-as-needed', plugin())} other {plugin()}")
        self.assertEqual(len(self.in_anonymous_code()), 1)


class MovedBefore(Recording):
    def attach(self, *command, everything=False):
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            files = f"/proc/{process.pid}/fd"
            script = f"echo >{files}/0; read -r _ <{files}/1"
            self.record(script, *(["-a"] if everything else ["-p", process.pid]))
        return "--pid", process.pid

    def test_the_text_of_a_running_process_is_found_from_the_rest_of_its_file(self):
        """The last has the text as its first segment, as arm64 does."""
        for linker in "-fuse-ld=bfd", "-fuse-ld=lld", "-Wl,-z,noseparate-code":
            moves = build("moves", linker)
            library = plugin("-shared", "-fPIC", linker)
            for way, which, expected in (("anonymous", [], OWN), ("memfd", [], OWN),
                                         ("anonymous", [library], PLUGIN)):
                with self.subTest(linker=linker, way=way, which=which):
                    self.assertEqual(self.faulting(*self.attach(moves, way, *which)), [expected])

    def test_it_is_found_by_the_gap_that_it_fills_when_its_memory_says_nothing(self):
        for layout in "-Wl,-z,separate-code", "-Wl,-z,noseparate-code":
            own = self.attach(build("moves"), "late", plugin("-shared", "-fPIC", layout))
            self.assertEqual(self.faulting(*own), [PLUGIN])

    def test_other_code_in_that_gap_stays_anonymous(self):
        own = self.attach(build("moves", "-Wl,--no-as-needed", plugin()), "other", plugin())
        self.assertEqual(len(self.in_anonymous_code(*own)), 1)

    @unittest.skipUnless(IS_ROOT, "only root may record the whole machine")
    def test_it_is_found_under_a(self):
        own = self.attach(build("moves"), "anonymous", everything=True)
        self.assertEqual(self.faulting(*own), [OWN])


class Unpacked(Recording):
    UNWOUND = ("main", "unpack", "plugin_run", "first", "faults")

    @staticmethod
    def payload(kind, name="first"):
        return plugin("-nostdlib", "-Wl,-e,plugin_run", "-fno-stack-protector", kind, name=name)

    def warnings(self, binary):
        return tool.run("report", "--children", "--binary", binary, cwd=self.folder).stderr

    def callers(self, *options):
        return sorted(re.sub(r"\+.*", "", stack[-2]) for stack in self.faulting(*options))

    def test_report_names_the_mapping_that_fits_and_says_so(self):
        for kind in "-static-pie", "-static":
            with self.subTest(kind):
                payload = self.payload(kind)
                self.record(f": | {build('unpacks')} {payload}")
                self.assertEqual(self.callers(), ["[anon]"])
                self.assertEqual(self.callers("--binary", payload), ["first"])
                self.assertIn("assumed", self.warnings(payload))

    def test_a_memfd_counts_as_anonymous_in_a_recording_and_in_perf_data(self):
        payload = self.payload("-static-pie")
        script = f": | {build('unpacks', '-DMEMFD')} {payload}"
        self.record(script)
        self.assertEqual(self.callers("--binary", payload), ["first"])
        tool.command("perf", "record", "--no-buildid-cache", "-e", "page-faults:u", "-c", "40",
                     "--call-graph=dwarf", "-o", "pmc.data", "sh", "-ec", script, cwd=self.folder)
        self.assertEqual(self.callers("--binary", payload), ["first"])

    def test_record_says_when_the_process_was_gone_too_soon_to_be_read(self):
        payload = self.payload("-static-pie")
        script = f"kill -STOP $PPID; : | {build('unpacks')} {payload}; kill -CONT $PPID"
        self.assertIn("had ended", self.record(script, "--binary", payload).stderr)
        self.assertEqual(self.callers(), ["first"])

    def test_two_mappings_that_fit_are_not_guessed_between(self):
        payload = self.payload("-static-pie")
        self.record(f": | {build('unpacks')} {payload} {self.payload('-static-pie', 'second')}")
        self.assertEqual(self.callers("--binary", payload), ["[anon]"] * 2)
        self.assertIn("give --slide", self.warnings(payload))

    def test_a_file_that_was_mapped_names_no_anonymous_code(self):
        self.record(f": | LD_PRELOAD={plugin()} {build('unpacks')} {self.payload('-static-pie')}")
        self.assertEqual(self.callers("--binary", plugin()), ["[anon]"])

    def test_record_tells_them_apart_by_their_bytes_and_unwinds_the_right_one(self):
        payload, other = self.payload("-static-pie"), self.payload("-static-pie", "second")
        self.record(f"{STAYS} {build('unpacks')} {other} {payload}", "--binary", payload)
        self.assertEqual(self.callers(), ["[anon]", "first"])
        self.assertIn(self.UNWOUND, self.faulting())
