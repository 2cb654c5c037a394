# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks in Debian's own programs, which have no frame pointers: complete, and as libdwfl's."""

import unittest

from lib import reference, tool
from lib.guest import PMC_VM, Guest, step

X86 = Guest(cpus=1)
ARM = Guest("arm64", cpus=1)  # Its core sets no access flags, so it faults on a forked stack.
BOTH = [X86, ARM]

# Under emulation a sample costs so much that a higher rate leaves the programs little time.
RECORD = "pmccollect record -e cpu-clock -F 200"
LEAST_SAMPLES = 50


def recorded(command):
    """A step that leaves the same samples in cached.data and libdwfl.data."""
    return f"""
out=$PWD; cd "$TMPDIR"; seq 60000 >numbers
{RECORD} -o "$out/cached.data" --save-raw raw -- {command}
pmccollect record --replay raw --unwinder libdwfl -o "$out/libdwfl.data"
rm raw
"""


class Real(unittest.TestCase):
    def compare(self, out):
        root = tool.command(PMC_VM, "--arch", out.guest.arch, "--print", "sysroot").stdout.strip()
        kinds = reference.compare(
            self, reference.stacks_of(out.path("cached.data")),
            reference.stacks_of(out.path("libdwfl.data")),
            lambda path: root + path)
        self.assertGreater(kinds[reference.SAME], LEAST_SAMPLES)
        for name, fact in (("cached", None), ("libdwfl", "libdwfl")):
            facts = tool.json("info", "-i", out.path(f"{name}.data"))["facts"]
            self.assertEqual(facts.get("unwinder"), fact)
        return dict(kinds)

    def check(self, out):
        info = tool.json("info", "-i", out.path("cached.data"))
        samples, complete = (sum(process[key] for process in info["processes"])
                             for key in ("samples", "complete"))
        self.assertGreater(samples, LEAST_SAMPLES)
        self.assertGreaterEqual(complete / samples, 0.995, info["incomplete_stacks"])
        print(f"{out.guest.name} {self.id().split('_of_')[1]}: {complete} of {samples} complete;",
              self.compare(out))

    @step(X86, recorded("""g++ -O2 -c -x c++ - -o /dev/null <<END
#include <map>
int count(std::map<int, long> &seen, int key) { return seen.erase(key) + seen[key + 1]; }
END"""))
    def test_stacks_of_gxx(self, out):
        self.check(out)

    @step(BOTH, recorded("""/usr/bin/python3 -B -c '
import ast
compile(ast.parse(open(ast.__file__).read()), "ast", "exec")'"""))
    def test_stacks_of_python(self, out):
        self.check(out)

    @step(BOTH, recorded("xz -6 -T2 numbers"))
    def test_stacks_of_xz(self, out):
        self.check(out)

    @step(BOTH, recorded("dash -c 'for i in $(seq 100); do /bin/echo $i | wc -c; done >/dev/null'"))
    def test_stacks_of_a_script_that_forks(self, out):
        self.check(out)

    @step(BOTH, f"""
        cd "$TMPDIR"; seq 60000 >numbers; cp /usr/bin/xz gone; exec 3<gone; rm gone
        {RECORD} --unwinder libdwfl -o "$OLDPWD/libdwfl.data" -- /proc/self/fd/3 <numbers >/dev/null
        """)
    def test_libdwfl_unwinds_while_recording_even_a_deleted_program(self, out):
        stacks = reference.stacks_of(out.path("libdwfl.data"))
        in_program = [stack for stack in stacks
                      if any("/gone" in frame.path for frame in stack.frames)]
        complete = [stack for stack in in_program
                    if stack.end == "complete" and "/gone" in stack.frames[-1].path]
        self.assertGreater(len(complete), max(LEAST_SAMPLES, 0.9 * len(in_program)))
