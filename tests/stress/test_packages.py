# SPDX-License-Identifier: GPL-2.0-or-later
"""make deb and make static. DKMS compiles the module under emulation, which takes minutes."""

import unittest

from lib import BUILD, ROOT, tool
from lib.guest import Guest, step

GUEST = Guest(load=False, memory="2G", timeout=7200)
RECORD = "record -e cpu-clock -- dd if=/dev/urandom of=/dev/null bs=1M count=20"


def setUpModule():
    tool.command("make", "-s", "-C", ROOT, "deb", "static", timeout=None)


class Packages(unittest.TestCase):
    def test_lintian_has_nothing_to_say(self):
        changes, = BUILD.glob("deb/*.changes")
        result = tool.command("lintian", "--allow-root", "--fail-on", "error,warning", changes)
        self.assertEqual(result.stdout, "")

    def test_the_collector_has_every_optional_library(self):
        program, = BUILD.glob("deb/*/debian/pmccollect/usr/bin/pmccollect")
        for library in (b"libcapstone.so", b"libexpat.so", b"libipt.so", b"libminizip.so",
                        b"libncursesw.so"):
            self.assertTrue(library in program.read_bytes(), library)

    def test_the_static_binary_has_history(self):
        done = tool.command(BUILD / "static/pmccollect", "history", tool.scratch(self), status=2)
        self.assertIn("has no results", done.stderr)

    def test_the_collector_has_its_event_table(self):
        program, = BUILD.glob("deb/*/debian/pmccollect/usr/bin/pmccollect")
        listed = tool.command(program, "list", "--cpu-id", "AuthenticAMD-25-11-1")
        self.assertIn("ex_ret_ops", listed.stdout)

    @step(GUEST, 'sh "$ROOT/tests/stress/install-packages" "$ROOT"/build/deb/*.deb')
    def test_they_install_record_and_go_again(self, out):
        self.assertRegex(out.text("dkms-status"), r"^pmcsample/.*: installed")
        self.assertIn("chacha", tool.run("report", "-i", out.path("pmc.data")).stdout)
        self.assertEqual(out.text("left-behind"), "")

    @step(GUEST, f"""
        insmod "$PMCSAMPLE_KO"
        mkdir -p "$TMPDIR/image/bin"; cd "$TMPDIR/image"
        cp "$ROOT/build/static/pmccollect" /run/pmc-vm/busybox/busybox bin; ln -s busybox bin/dd
        for folder in dev proc sys; do mkdir $folder; mount --rbind /$folder $folder; done
        chroot . /bin/pmccollect {RECORD}
        chroot . /bin/pmccollect report
        rmmod pmcsample
        """)
    def test_the_static_binary_records_in_an_image_without_libraries(self, out):
        self.assertIn("chacha", out.stdout)
