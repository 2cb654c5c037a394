# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's Redis, added with pmc-vm --package, is profiled in a guest and read on the host."""

import csv
import unittest

from lib import tool
from lib.guest import Guest, step
from lib.guest_files import GuestFiles
from vm.apt import STABLE, Archive
from vm.arch import ARM64

PACKAGES = ["redis-server", "libc6-dbg"]
GUESTS = [Guest("x86_64", "6.12", packages=PACKAGES), Guest("arm64", packages=PACKAGES)]


class Redis(unittest.TestCase):
    @step(GUESTS, """
        pmccollect record -e cpu-clock:u -F 200 -- redis-server --save '' --bind 127.0.0.1 >log &
        for try in $(seq 120); do redis-cli ping >/dev/null 2>&1 && break; sleep 1; done
        redis-benchmark --csv -n 20000 -P 16 -t incr,lpush >rates
        redis-cli get counter:__rand_int__
        redis-cli shutdown
        wait $!""")
    def test_a_server_under_load_is_read_with_no_option(self, out):
        self.assertEqual(out.stdout, "20000\n")
        self.assertEqual([row["test"] for row in csv.DictReader(out.text("rates").splitlines())],
                         ["INCR", "LPUSH"])
        files = GuestFiles(self, out)
        self.assertRegex(files.run("export", "--format=folded").stdout,
                         r"(?m)^_start;.*;main;aeMain;.*;processCommand;call;.*pushGenericCommand")
        files.check_libc_lines()
        # Debian's redis-server is a link to this program.
        files.check_instructions("redis-check-rdb")
        files.check_archive()


class Versions(unittest.TestCase):
    def added(self, status_text):
        status = tool.scratch(self) / "status"
        status.write_text(status_text)
        return Archive(ARM64, STABLE, status).closure(["libc6-dbg"])

    def test_debug_files_bring_their_own_libc_only_if_the_guest_has_another(self):
        archive = Archive(ARM64)
        current = archive.status_of(archive.closure(["libc6"]))
        version = archive.newest("libc6").split("=")[1]
        self.assertEqual(self.added(current), ["libc6-dbg"])
        self.assertEqual(self.added(current.replace(f"Version: {version}", f"Version: {version}~")),
                         ["libc6", "libc6-dbg"])
