# SPDX-License-Identifier: GPL-2.0-or-later
"""The share of complete stacks in Debian's own programs, which have no frame pointers."""

import unittest

from lib import tool
from lib.guest import Guest, step

X86 = Guest(cpus=1)
ARM = Guest("arm64", cpus=1)  # Its core sets no access flags, so it faults on a forked stack.
BOTH = [X86, ARM]

# Under emulation a sample costs so much that a higher rate leaves the programs little time.
RECORD = 'cd "$TMPDIR"; pmccollect record -e cpu-clock -F 200 -o "$OLDPWD/pmc.data"'
LEAST_SAMPLES = 50


class Complete(unittest.TestCase):
    def assert_nearly_all_complete(self, out):
        info = tool.json("info", "-i", out.path("pmc.data"))
        samples, complete = (sum(process[key] for process in info["processes"])
                             for key in ("samples", "complete"))
        print(f"{out.guest.name} {self.id().split('_of_')[1]}: {complete} of {samples}")
        self.assertGreater(samples, LEAST_SAMPLES)
        self.assertGreaterEqual(complete / samples, 0.995, info["incomplete_stacks"])

    @step(X86, f"""
        {RECORD} -- g++ -O2 -c -x c++ - -o /dev/null <<END
        #include <map>
        int count(std::map<int, long> &seen, int key) {{ return seen.erase(key) + seen[key + 1]; }}
        END""")
    def test_stacks_of_gxx(self, out):
        self.assert_nearly_all_complete(out)

    @step(BOTH, f"""
        {RECORD} -- /usr/bin/python3 -B -c '
        import ast
        compile(ast.parse(open(ast.__file__).read()), "ast", "exec")'""")
    def test_stacks_of_python(self, out):
        self.assert_nearly_all_complete(out)

    @step(BOTH, f"""
        seq 60000 >"$TMPDIR/numbers"; {RECORD} -- xz -6 -T2 numbers""")
    def test_stacks_of_xz(self, out):
        self.assert_nearly_all_complete(out)

    @step(BOTH, f"""
        {RECORD} -- dash -c 'for i in $(seq 100); do /bin/echo $i | wc -c; done >/dev/null'""")
    def test_stacks_of_a_script_that_forks(self, out):
        self.assert_nearly_all_complete(out)
