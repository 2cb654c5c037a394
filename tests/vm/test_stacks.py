# SPDX-License-Identifier: GPL-2.0-or-later
"""The exact chain of callers, from the module's copy of a stack to the report on another machine.

Most cases sample page faults: each call of probe() takes exactly one, whatever the machine's load.
"""

import struct
import unittest
from fnmatch import fnmatchcase

from lib import go, musl, names, raw, reference, sframe, stacks, tool
from lib.guest import Guest, step
from lib.stacks import TRUNCATED
from lib.workloads import Workload

# The C library's own functions have names only where its debug file is installed.
MAIN = "_start __libc_start_main* * main"
THREAD = "* * worker"
SHAPES = {
    "plain": f"{MAIN} plain inner probe",
    "deep": f"{MAIN} deep {'recurse ' * 2000} probe",
    "large": f"{MAIN} large inner probe",
    "untouched": f"{MAIN} untouched inner probe",
    "realigned": f"{MAIN} realigned inner probe",
    "signalled": f"{MAIN} signalled traps_at_once * handler probe",
    "alternate": f"{MAIN} alternate signalled traps_at_once * handler probe",
    "disarmed": f"{MAIN} disarmed signalled traps_at_once * handler probe",
    "nodefer": f"{MAIN} disarmed signalled traps_at_once * handler probe",
    "disarmed_local": f"{MAIN} disarmed_local signalled traps_at_once * handler probe",
    "coroutine": "* plain inner probe",
    "sparse_context": "* half_untouched inner probe",
    "thread": f"{THREAD} plain inner probe",
    "thread_alternate": f"{THREAD} alternate signalled traps_at_once * handler probe",
    "thread_disarmed": f"{THREAD} disarmed signalled traps_at_once * handler probe",
    "thread_untouched": f"{THREAD} untouched inner probe",
    "own_stack": f"{THREAD} plain inner probe",
    "vforked": f"{MAIN} vforked inner probe",
    "thread_exec": f"{MAIN} plain inner probe",
    "main_exits": f"{THREAD} survivor inner probe",
    "secret": f"{MAIN} secret inner probe",
}
RECORD = "pmccollect record -e page-faults/period=1/"
WAITING = f"{MAIN} waits inner probe"


CLEANS_UP = Workload(stacks.THROWS.sources, *stacks.THROWS.flags, "-DCLEANS_UP")
FRAMELESS_CATCHER = Workload(stacks.THROWS.sources, *stacks.THROWS.flags, "-fomit-frame-pointer")
FRAMED = Workload("stacks/stepped.c", "-static", "-fno-omit-frame-pointer")
PROGRAMS = {
    "shapes": Workload("stacks/shapes.c", "-fomit-frame-pointer"),
    "alone": Workload("stacks/shapes.c", "-fomit-frame-pointer", "-static"),
    "other": Workload("stacks/shapes.c", "-O0", "-Dinner=other_inner"),
    "hinted": Workload("stacks/hinted.c", "-fno-omit-frame-pointer", "-fno-toplevel-reorder",
                       "-Wl,-z,now"),
    "loads": Workload("stacks/loads.c", "-fomit-frame-pointer"),
    "remaps": Workload("stacks/remaps.c", "-fomit-frame-pointer", "-no-pie", "-Wl,-z,now"),
    "go_shapes": go.GoProgram("shapes.go", go.STRIPPED),
    "impostor": Workload("go/impostor.c"),
    "calls_c": go.GoProgram("calls_c.go", cgo=True),
    **{f"{name}.so": Workload("stacks/plugin.c", "-shared", "-fPIC", "-fomit-frame-pointer",
                              f"-DNAME={name}", f"-DFRAME_SIZE={size}")
       for name, size in (("first", 200), ("second", 136))},
}
X86 = Guest(cpus=1, programs={
    **PROGRAMS,
    "assembly": Workload(["stacks/assembly.c", "stacks/bare.S"], "-fno-omit-frame-pointer"),
    "i386": Workload("stacks/i386.S", "-m32", "-nostdlib", "-static"),
})
ARM = Guest("arm64", cpus=1, qemu_opts="-cpu max,pauth-impdef=on,sve=off", programs={
    **PROGRAMS,
    "signed": Workload("stacks/shapes.c", "-mbranch-protection=standard"),
    "stepper": stacks.STEPPER,
    "throws": stacks.THROWS,
    "cleans_up": CLEANS_UP,
    "frameless_catcher": FRAMELESS_CATCHER,
    "framed": FRAMED,
    "musl_thread": musl.THREADS["static"],
    "sframe": sframe.program(),
    **stacks.builds("arm64"),
})
BOTH = [X86, ARM]

for guest in BOTH:
    guest.add("shapes", f"""
        for case in {' '.join(SHAPES)}; do
            ln -s "$(command -v shapes)" "$TMPDIR/$case"
            echo "$TMPDIR/$case $case"
        done >cases
        {RECORD} -- sh -e cases""")


class StackTest(unittest.TestCase):
    def assert_probed(self, recording, chains, *filters):
        """The samples in probe() have these chains, one each. A word may be a shell pattern."""
        found = [stack for stack in stacks.folded(recording, *filters).elements()
                 if stack[-1] == "probe"]
        for chain in chains:
            patterns = chain.split()
            matches = [stack for stack in found if len(stack) == len(patterns) and all(
                name == pattern or (name != TRUNCATED and "*" in pattern and
                                    fnmatchcase(name, pattern))
                for name, pattern in zip(stack, patterns))]
            self.assertTrue(matches, f"no {chain[:200]} among {str(found)[:2000]}")
            found.remove(matches[0])
        self.assertEqual(found, [])


class Shapes(StackTest):
    def check(self, case):
        for guest in BOTH:
            with self.subTest(guest=guest.name):
                recording = guest.outcome("shapes").path("pmc.data")
                self.assert_probed(recording, [SHAPES[case]], "--comm", case[:15])

    def test_every_fault_of_those_programs_has_a_complete_stack(self):
        """Most are in the loader, before main."""
        for guest in BOTH:
            found = stacks.folded(guest.outcome("shapes").path("pmc.data"))
            self.assertGreater(found.total(), 500)
            self.assertEqual([stack for stack in found if TRUNCATED in stack], [], guest.name)

    def test_a_recording_holds_no_stack_memory(self):
        for guest in BOTH:
            content = stacks.decompressed(guest.outcome("shapes").path("pmc.data"))
            self.assertIn(b"traps_at_once", content)
            self.assertNotIn(b"hunter", content)

    @step(BOTH, f"{RECORD} --max-stack 16384 -- shapes deep")
    def test_past_the_limit_the_inner_frames_stay_and_info_names_the_option(self, out):
        (stack,) = [stack for stack in stacks.folded(out.path("pmc.data")) if stack[-1] == "probe"]
        self.assertEqual(stack, (TRUNCATED, *["recurse"] * (len(stack) - 2), "probe"))
        self.assertIn(len(stack), range(16384 // 96, 16384 // 80 + 5))
        self.assertIn("--max-stack", tool.run("info", "-i", out.path("pmc.data")).stdout)

    @step(BOTH, f"{RECORD} -- alone context_ends")
    def test_the_code_that_a_coroutine_returns_to_is_outermost(self, out):
        found = stacks.folded(out.path("pmc.data"))
        self.assertTrue({("__start_context",), ("__startcontext",)} & set(found), found)
        self.assertEqual([stack for stack in found if TRUNCATED in stack], [])

    @step(ARM, f"grep -q paca /proc/cpuinfo; {RECORD} -- signed alternate")
    def test_signed_return_addresses_are_followed(self, out):
        self.assert_probed(out.path("pmc.data"), [SHAPES["alternate"]])


for shape in SHAPES:
    setattr(Shapes, f"test_exact_callers_of_{shape}", lambda self, case=shape: self.check(case))

for guest in BOTH:
    guest.add("hinted", f"""
        {RECORD} -o odd.data -- hinted odd
        {RECORD} -o bare.data -- hinted bare
        {RECORD} -o whole.data --no-hints -- hinted bare
        {RECORD} --save-raw raw -- hinted""")


class Hints(StackTest):
    """Once a program's code is known to keep frame records, the module leaves out its locals."""

    ROUND = [f"{MAIN} roomy inner probe", f"{MAIN} {'recurse ' * 2000} probe",
             f"{MAIN} huge inner probe", f"{MAIN} variable inner probe",
             f"{MAIN} called_back lfind compare inner probe", f"{THREAD} roomy inner probe",
             f"{MAIN} signalled *kill * handler inner probe"]

    CASE = f"{MAIN} run_case"
    FIRST = [f"{CASE} before_recordless inner probe", f"{CASE} before_bare inner probe"]

    def test_stacks_stay_exact(self):
        for guest in BOTH:
            self.assert_probed(guest.outcome("hinted").path("pmc.data"), self.ROUND * 3)

    def test_a_recordless_neighbour_a_realigned_leaf_and_a_leaf_handler_keep_their_callers(self):
        for guest in BOTH:
            path = guest.outcome("hinted").path("odd.data")
            self.assert_probed(path, [*self.FIRST, f"{self.CASE} recordless inner probe"])
            found = [" ".join(stack) for stack in stacks.folded(path).elements()]
            for chain in "realigned", "unready * leaf_handler":
                matches = [one for one in found if fnmatchcase(one, f"{self.CASE} {chain}")]
                self.assertEqual(len(matches), 2, f"{chain} on {guest.name}")

    def test_a_wrong_hint_cuts_one_stack_and_is_named_as_the_cause(self):
        whole = f"{self.CASE} bare inner probe"
        for guest in BOTH:
            out = guest.outcome("hinted")
            self.assert_probed(out.path("bare.data"),
                               [*self.FIRST, f"{TRUNCATED} bare inner probe", whole])
            self.assertRegex(tool.run("info", "-i", out.path("bare.data")).stdout,
                             r"(?s)left_out.*--no-hints")
            self.assert_probed(out.path("whole.data"), [*self.FIRST, whole, whole])

    def test_a_frame_of_4000_bytes_is_copied_in_the_first_round_and_not_in_the_last(self):
        for guest in BOTH:
            out = guest.outcome("hinted")
            samples = [event for event in tool.json("dump", "-i", out.path("pmc.data"))["events"]
                       if event["type"] == "sample"]
            copied = [struct.unpack_from("<I", record, 48)[0]
                      for record in raw.records(out.path("raw").read_bytes()) if record[0] == 5]
            roomy = [size for size, sample in zip(copied, samples, strict=True)
                     if "probe inner roomy main" in " ".join(sample["frames"])]
            self.assertEqual(len(roomy), 3)
            self.assertGreater(roomy[0], 4000)
            self.assertLess(roomy[2], 1000)


class Processes(StackTest):
    @step(BOTH, f"{RECORD} -- loads plugins ../bin/first.so ../bin/second.so ../bin/first.so")
    def test_a_library_in_the_place_of_another_has_its_own_rules(self, out):
        self.assertEqual(len(set(out.stdout.split())), 1, "the libraries lay apart")
        self.assert_probed(out.path("pmc.data"), [f"{MAIN} through_plugin plugin_run {name} probe"
                                                  for name in ("first", "second", "first")])

    @step(BOTH, f"""
        {RECORD} -- sh -ec 'for program in shapes other; do
            echo 19999 >/proc/sys/kernel/ns_last_pid
            $program plain & echo $!; wait
        done'""")
    def test_a_reused_pid_has_the_new_programs_rules(self, out):
        self.assertEqual(out.stdout.split(), ["20000", "20000"])
        self.assert_probed(out.path("pmc.data"),
                           [SHAPES["plain"], f"{MAIN} plain other_inner probe"])

    @step(BOTH, f"""
        cd "$TMPDIR"; mkfifo go ready; cp "$(command -v shapes)" running
        ./running waits <>go >ready &
        exec 3<ready; read -r line <&3; rm running
        {RECORD} -o "$OLDPWD/pmc.data" -p $! -- sh -c 'echo >go; cat <&3'""")
    def test_a_process_that_was_running_from_a_deleted_file_is_unwound(self, out):
        self.assert_probed(out.path("pmc.data"), [WAITING])

    @step(BOTH, f"{RECORD} -- sh -ec 'for i in $(seq 20); do alone plain; done'")
    def test_processes_that_end_at_once_are_unwound(self, out):
        self.assert_probed(out.path("pmc.data"), [SHAPES["plain"]] * 20)

    @step(X86, f"{RECORD} -- i386")
    def test_a_32_bit_process_keeps_its_counts_and_pc_and_info_says_why_no_more(self, out):
        self.assertEqual(stacks.folded(out.path("pmc.data"))[TRUNCATED, "touch_pages"], 50)
        self.assertIn("32-bit", tool.run("info", "-i", out.path("pmc.data")).stdout)


def while_it_waits(command, action=":"):
    """A script that records a command which ends in "waits", doing something while it does."""
    return f"""
        folder=$(mktemp -d); cp ../bin/shapes ../bin/alone ../bin/other "$folder"; cd "$folder"
        mkfifo go ready
        {RECORD} -o "$OLDPWD/pmc.data" -- {command} waits <>go >ready &
        read -r line <ready; {action}; sleep 0.5; echo >go; wait $!"""


class Binaries(StackTest):
    @step(BOTH, while_it_waits("./shapes", "rm shapes"))
    def test_a_binary_that_is_deleted_is_unwound(self, out):
        self.assert_probed(out.path("pmc.data"), [WAITING])

    @step(BOTH, f"""
        cd "$TMPDIR"; cp "$(command -v shapes)" program; cp "$(command -v other)" next
        {RECORD} -o "$OLDPWD/pmc.data" -- sh -ec '
            ./program plain; sleep 0.5; mv next program; ./program plain'""")
    def test_a_binary_that_is_replaced_keeps_its_own_rules(self, out):
        self.assert_probed(out.path("pmc.data"),
                           [SHAPES["plain"], f"{MAIN} plain other_inner probe"])

    @step(BOTH, while_it_waits("loads memfd ./shapes"))
    def test_a_binary_in_a_memfd_is_unwound(self, out):
        self.assert_probed(out.path("pmc.data"), [WAITING])

    @step(BOTH, while_it_waits("chroot . /alone"))
    def test_a_binary_in_a_chroot_is_unwound(self, out):
        self.assert_probed(out.path("pmc.data"), [WAITING])

    @step(BOTH, while_it_waits("""unshare --mount --pid --fork sh -ec '
        mount --bind shapes other; exec ./other "$0"'"""))
    def test_a_binary_in_other_namespaces_is_not_taken_for_ours_of_that_path(self, out):
        self.assert_probed(out.path("pmc.data"), [WAITING])


class Go(go.Checks, StackTest):
    @step(BOTH, go.without_huge_pages(f"{RECORD} --save-raw raw -- go_shapes"))
    def test_a_stripped_program_has_the_callers_that_its_runtime_sees(self, out):
        self.assert_runtime_agrees(out.path("pmc.data"), out.stderr)
        self.assert_crosses_system_stack(out.path("pmc.data"))
        self.assert_copies_are_small(out.path("pmc.data"), out.path("raw"))

    @step(BOTH, f"{RECORD} -- calls_c")
    def test_calls_to_c_and_back_skip_no_caller(self, out):
        self.assert_crosses_c(out.path("pmc.data"))

    @step(BOTH, f"{RECORD} -- impostor")
    def test_a_program_that_only_looks_like_go_keeps_its_stacks(self, out):
        self.assert_probed(out.path("pmc.data"), [f"{MAIN} pretend probe"] * 5)


class WithoutCfi(StackTest):
    @step(X86, f"{RECORD} -- assembly")
    def test_assembly_gives_its_true_caller_or_is_truncated(self, out):
        self.assert_probed(out.path("pmc.data"), [f"{MAIN} caller bare_frameless probe",
                                                  f"{MAIN} caller bare_clobbers_rbp probe",
                                                  f"{TRUNCATED} bare_opaque probe"])

    @step(BOTH, f"""
        echo 2 >/proc/sys/vm/nr_hugepages
        mkdir "$TMPDIR/huge"; mount -t hugetlbfs none "$TMPDIR/huge"
        {RECORD} -- sh -ec 'for way in transparent anonymous memfd "$TMPDIR/huge"; do
            remaps $way
        done'
        umount "$TMPDIR/huge"; echo 0 >/proc/sys/vm/nr_hugepages""")
    def test_text_that_was_moved_onto_huge_pages_keeps_its_callers(self, out):
        self.assert_probed(out.path("pmc.data"), [f"{MAIN} moved probe"] * 4)


def edit_arm64_samples(path, edit):
    """Have `edit` change the words of each of the stepper's samples: x0 to pc, and the stack."""
    data = bytearray(path.read_bytes())
    for at, end, is_sample in stacks.records(data):
        if is_sample:
            words = memoryview(data)[at + 32:end - 8].cast("Q")
            edit(words[:33], words[34:])
    path.write_bytes(data)


class EveryInstruction(unittest.TestCase):
    """The x86-64 builds are stepped on the host, in cli/test_unwind.py."""

    @step(ARM, "stepper marked ../bin/throws")
    def test_an_exception_has_its_thrower_and_then_its_catcher(self, out):
        stacks.check_thrown(self, out.folder)

    @step(ARM, "stepper marked ../bin/frameless_catcher")
    def test_a_catcher_without_a_frame_record_has_no_caller_skipped(self, out):
        found = stacks.folded(out.path("stacks.data"))
        callers = {stack[stack.index("catcher") - 1] for stack in found if "catcher" in stack}
        self.assertEqual(callers - {TRUNCATED}, {"main"})

    @step(ARM, "stepper marked ../bin/cleans_up")
    def test_a_throw_is_not_misled_by_locals_that_point_into_mapped_text(self, out):
        symbols = names.symbols(CLEANS_UP.build("arm64", "cleans_up"))
        header = symbols["_init"].start & -4096  # the ELF header starts the first function's page
        text_end = symbols["_fini"].start

        def point_at_header(registers, stack):
            for at, word in enumerate(stack):
                if not header <= word < text_end and abs(word - registers[31]) > 1 << 20:
                    stack[at] = header + 16

        edit_arm64_samples(out.path("stacks.data"), point_at_header)
        found = stacks.folded(out.path("stacks.data"))
        # Only the last instructions of each of the two jumps.
        self.assertLessEqual(sum(found[stack] for stack in found if stack[0] == TRUNCATED), 4)
        self.assertEqual({stack[3:stack.index("_Unwind_Resume")] for stack in found
                          if stack[0] != TRUNCATED and "_Unwind_Resume" in stack},
                         {("main", "catcher", "passer"), ("main", "catcher")})

    @step(ARM, "stepper marked ../bin/framed")
    def test_zeros_in_a_half_delivered_signal_are_not_the_end_of_the_stack(self, out):
        """The kernel points pc, sp and fp at the handler before it sets the link register."""
        handler = names.symbols(FRAMED.build("arm64", "framed"))["handles_signal"].start

        def restore_link_register(registers, stack):
            if registers[32] == handler:
                registers[30] = stack[312 // 8 + 30]  # as saved in the sigcontext
                stack[:16] = memoryview(bytes(128)).cast("Q")  # a siginfo that nobody asked for

        edit_arm64_samples(out.path("stacks.data"), restore_link_register)
        self.assertEqual([stack for stack in stacks.folded(out.path("stacks.data"))
                          if stack[0] != "_start"], [(TRUNCATED, "takes_signal", "handles_signal")])

    @step(ARM, "stepper marked ../bin/hardened")
    def test_libdwfl_agrees_on_signed_return_addresses_on_any_host(self, out):
        kinds = reference.compare_perf_data(self, out.path("stacks.data"))
        self.assertGreater(kinds[reference.SAME], 200, kinds)
        self.assertIn("lazy_binding", kinds)

    @step(ARM, "stepper thread ../bin/musl_thread")
    def test_a_thread_of_musl_has_its_true_callers(self, out):
        stacks.check_whole(self, out.folder, 500)

    @step(ARM, "stepper marked ../bin/sframe")
    def test_sframe_gives_the_stacks_that_eh_frame_does(self, out):
        sframe.check_stepped(self, out.folder, "sframe")

    @step(ARM, "stepper marked ../bin/static")
    def test_the_signal_trampoline_is_known_without_the_vdso_that_holds_it(self, out):
        dump, copy = out.path("stacks.data"), bytes(out.path("vdso"))
        dump.write_bytes(dump.read_bytes().replace(copy, b"[vdso]".ljust(len(copy), b"\0")))
        handled = [stack for stack in stacks.folded(dump) if stack[-1] == "handles_signal"]
        self.assertEqual([(stack[0], *stack[3:6], stack[6][:6]) for stack in handled],
                         [("_start", "main", "takes_signal", "kill", "[vdso]")])


def add_stepped_test(build):
    def test(self, out):
        stacks.check_stepped(self, out.folder, may_truncate=build == "nothing")

    test.__qualname__ = f"EveryInstruction.test_arm64_{build}_has_its_true_callers"
    setattr(EveryInstruction, test.__qualname__.split(".")[1],
            step(ARM, f"stepper marked ../bin/{build}")(test))


for name in stacks.builds("arm64"):
    add_stepped_test(name)


class Timed(unittest.TestCase):
    @step(BOTH, "pmccollect record -e cpu-clock -F 2000 -- shapes reads_clock")
    def test_samples_in_the_vdso_have_their_callers(self, out):
        modules = tool.json("report", "-i", out.path("pmc.data"), "--by=module")["rows"]
        self.assertIn("[vdso]", [row["module"] for row in modules])
        in_clock = [stack for stack in stacks.folded(out.path("pmc.data"))
                    if any("clock_gettime" in name or "[vdso]" in name for name in stack)]
        for stack in in_clock:
            self.assertEqual((stack[0], *stack[3:5]), ("_start", "main", "reads_clock"))
        self.assertGreaterEqual(max(map(len, in_clock)), 7)

    @step(BOTH, "pmccollect record -e cpu-clock -F 2000 -- shapes calls_kernel")
    def test_a_system_call_has_named_kernel_frames_above_its_callers(self, out):
        text = tool.run("export", "-i", out.path("pmc.data"), "--format=folded").stdout
        self.assertRegex(text, r"(?m)^_start;.*;main;calls_kernel;syscall;"
                               r"(entry_SYSCALL_64\w*;do_syscall_64|el0t_64_sync;.*el0_svc)")
