# SPDX-License-Identifier: GPL-2.0-or-later
"""pmc-vm's own promises. Most use arm64, which boots fastest."""

import os
import unittest

from lib import tool
from lib.guest import PMC_VM, Guest, step

X86 = Guest()
ARM = Guest("arm64", exact=True, load=False)


def boot(*words, **options):
    return tool.command(PMC_VM, "--arch", "arm64", "--no-load", *words, **options)


class Environment(unittest.TestCase):
    @step([X86, ARM], "uname -m; id -u; nproc; echo ${PMCCOLLECT_PERIOD-unset}")
    def test_the_guest_is_the_one_asked_for(self, out):
        self.assertEqual(out.stdout.split(), {X86: ["x86_64", "0", "2", "unset"],
                                              ARM: ["aarch64", "0", "1", "100003"]}[out.guest])

    @step([X86, ARM], 'test -c /dev/pmcsample || { echo absent; insmod "$PMCSAMPLE_KO"; }\n'
          "test -c /dev/pmcsample")
    def test_the_module_is_loaded_unless_asked_not_to(self, out):
        self.assertEqual(out.stdout, "" if out.guest is X86 else "absent\n")

    @step([X86, ARM], 'head -1 "$ROOT/Makefile"; touch "$ROOT/written"', status=1)
    def test_the_hosts_other_files_are_read_only(self, out):
        self.assertIn("SPDX", out.stdout)
        self.assertIn("Read-only file system", out.stderr)

    @step([X86, ARM], "which xz python3 devmem pmccollect; python3 -c 'print(6 * 7)'")
    def test_debians_programs_come_before_busyboxs(self, out):
        self.assertEqual(out.stdout.split(), ["/usr/bin/xz", "/usr/bin/python3",
                                              "/run/pmc-vm/busybox/devmem",
                                              "/run/pmc-vm/bin/pmccollect", "42"])

    @step([X86, ARM], "modprobe dummy; test -d /sys/module/dummy; rmmod dummy\n"
          'stat -f -c %T /proc /sys /sys/fs/cgroup "$TMPDIR"; ls /sys/class/net')
    def test_it_has_modules_and_the_usual_mounts_but_no_network(self, out):
        self.assertEqual(out.stdout.split(), ["proc", "sysfs", "cgroup2fs", "tmpfs", "lo"])

    @step([X86, ARM], """
        mkdir -p a/b gone; seq 200000 >a/b/long; mv a c; rmdir gone
        echo one >f; echo two >>f; ln f hard; ln -s f soft; chmod 751 f
        echo long text >short; truncate -s 4 short; touch -d @1000000 short
        exec 4<c/b/long; mv c/b c/d; tail -1 <&4; cat soft
        mkdir many; (cd many; touch $(seq -f 'a-rather-long-file-name-%g' 300); ls | wc -l)
        """)
    def test_file_operations_reach_the_host(self, out):
        self.assertEqual(out.stdout.split(), ["200000", "one", "two", "300"])
        self.assertEqual(sorted(os.listdir(out.folder)),
                         ["c", "f", "hard", "many", "short", "soft"])
        self.assertEqual(out.text("c/d/long").split(), [str(n + 1) for n in range(200000)])
        self.assertEqual(out.path("hard").stat().st_mode, 0o100751)
        self.assertEqual((out.text("short"), out.path("short").stat().st_mtime), ("long", 1000000))


class Verdict(unittest.TestCase):
    def test_arguments_output_and_status_are_the_commands_own(self):
        folder = tool.scratch(self) / "it's, a folder"
        folder.mkdir()
        script = r'printf "%s\0\377" "$1"; pwd >/dev/stderr; sleep 1000 & exit 7'
        result = boot("--", "sh", "-c", script, "-", "a 'b' $c\n--append", cwd=folder, status=7)
        self.assertEqual(result.stdout_bytes, b"a 'b' $c\n--append\0\xff")
        self.assertEqual(result.stderr, f"{folder}\n")

    def test_a_kernel_warning_overrules_success(self):
        result = boot("--module", "tests/warning", "--", "modprobe", "warning", status=125)
        self.assertRegex(result.stderr, r"(?s)^pmc-vm: .*WARNING: .*console log.*Call trace")

    def test_a_kernel_warning_ends_a_command_that_would_go_on(self):
        result = boot("--module", "tests/warning", "--timeout=9999", "--",
                      "sh", "-c", "modprobe warning; sleep 9999", status=125)
        self.assertRegex(result.stderr, r"(?s)^pmc-vm: .*WARNING: .*Call trace.*end trace")

    def test_a_silent_hang_is_told_from_a_long_sleep(self):
        result = boot("--module", "tests/warning", "--cpus=1", "--hang-timeout=8", "--", "sh", "-c",
                      "sleep 9; echo awake; sleep 1; modprobe warning hang=1", status=125)
        self.assertEqual(result.stdout, "awake\n")
        self.assertIn("the guest hangs: its kernel has scheduled no process", result.stderr)

    def test_a_guest_that_stops_early_gives_125(self):
        result = boot("--", "sh", "-c", "echo before; sleep 1; poweroff -f", status=125)
        self.assertEqual(result.stdout, "before\n")
        self.assertIn("stopped before the command ended", result.stderr)

    def test_a_timeout_gives_125(self):
        result = boot("--timeout", "1", "--", "sleep", "1000", status=125)
        self.assertIn("still running after 1 s", result.stderr)

    def test_an_unknown_package_gets_a_remedy_and_is_no_pattern(self):
        result = boot("--package", "jimsh,redis-serve.", "--", "true", status=125)
        self.assertRegex(result.stderr, r"^pmc-vm: no package 'redis-serve\.' in Debian .* arm64: "
                         r".*apt-cache search.*similar names are redis-server")

    def test_an_option_that_qemu_refuses_is_shown(self):
        result = boot("--qemu-opts", "-no-such-option", "--", "true", status=125)
        self.assertIn("-no-such-option: invalid option", result.stderr)


class Exact(unittest.TestCase):
    def test_clock_randomness_and_addresses_repeat_whatever_the_environment(self):
        script = ("echo data >file; cat file /proc/self/maps; rm file; env; "
                  "od -N16 /dev/urandom; grep -m1 ' _stext' /proc/kallsyms; date +%s%N")
        first, second = (boot("--exact", "--", "sh", "-ec", script, cwd=folder, env=env).stdout
                         for folder in [tool.scratch(self)] for env in ({}, {"EXTRA": "1"}))
        self.assertIn("[stack]", first)
        self.assertEqual(first, second)
