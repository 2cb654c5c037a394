# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-kernel-gate --bisect on a repository of Debian's source."""

import re
import unittest

from lib import BUILD, ROOT, kernels, tool
from lib.repository import Repository
from gate.suite import SUITE
from vm.host import cached
from vm.source import PACKAGE, unpack_source

COMMITS = 16
# The first commit is number 0. The search tries the broken one first. The next one mends it.
BROKEN, SLOW = 7, 11
NOPS = 200


def make_history(repository):
    """Returns the commits."""
    tree, commits = repository.folder, [repository.commit("Debian's source")]
    for number in range(1, COMMITS):
        if number == BROKEN:
            whole = (tree / "fs/pipe.c").read_text()
            (tree / "fs/pipe.c").write_text(whole + "this is not C\n")
        elif number == BROKEN + 1:
            (tree / "fs/pipe.c").write_text(whole)
        elif number == SLOW:
            patch = kernels.insertion(tree, "net/ipv4/udp.c", "int udp_sendmsg(", "",
                                      kernels.nops(NOPS))
            tool.command("patch", "-p1", input=patch, cwd=tree)
        else:
            with open(tree / "kernel/reboot.c", "a") as file:
                file.write(f"int harmless_{number} = {number};\n")
        repository.git("commit", "--quiet", "--all", f"--message=Change {number}")
        commits.append(repository.git("rev-parse", "HEAD"))
    return commits


class Bisect(unittest.TestCase):
    def test_it_skips_the_broken_commit_and_ends_with_the_slow_one_its_cost_and_function(self):
        tree = tool.scratch(self) / "linux"
        tool.command("cp", "-a", cached(f"sources/{PACKAGE}", unpack_source) / PACKAGE, tree)
        repository = Repository(tree)
        commits = make_history(repository)
        tool.command("rm", "-rf", BUILD / "kernel-gate/bisect")

        arguments = "--suite", "--only=signals,udp", "--bisect", f"{commits[0]}..HEAD"
        results = kernels.gate("bisect", *arguments, status=1, cwd=tree)
        text = (results / "verdict.txt").read_text()
        self.assertIn(f'The slow commit is {commits[SLOW][:12]} ("Change {SLOW}").', text)
        self.assertRegex(text, r"runs:\n- udp_sendmsg: ")
        base, new = (int(count.replace(",", "")) for count in
                     re.search(r"went from ([\d,]+) to ([\d,]+),", text).groups())
        self.assertAlmostEqual((new - base) / (2 * NOPS * SUITE["udp"].rounds), 1, delta=0.02)
        log, = results.glob(f"commits/{commits[BROKEN][:12]}-*.log")
        self.assertIn("fs/pipe.c", log.read_text())
        self.assertEqual(repository.git("status", "--short", "--branch", "-uno"), "## main")

        # A file that no commit touches was compiled for the first kernel alone.
        self.assertLess((results / "build/mm/slub.o").stat().st_mtime,
                        min(file.stat().st_mtime for file in results.glob("commits/*.json")))

        # A second bisection uses the results again, and tries only the broken commit.
        again = tool.command(ROOT / "scripts/pmc-kernel-gate", "--output", results, *arguments,
                             status=1, cwd=tree)
        self.assertEqual(again.stdout, text)
        self.assertEqual(re.findall(r"building and measuring (\w+)", again.stderr),
                         [commits[BROKEN][:12]])
