# SPDX-License-Identifier: GPL-2.0-or-later
"""The unwinder on stack dumps, against the calls that a single-stepping tracer saw."""

import platform
import random
import re
import struct
import unittest

from lib import stacks, tool
from lib.stacks import TRUNCATED

BUILDS = stacks.builds("x86_64")


def run_stepper(test, build, mode="marked"):
    if platform.machine() != "x86_64":
        test.skipTest("the stepper runs x86-64 programs on the host")
    folder = tool.scratch(test)
    tool.command(stacks.STEPPER.build("x86_64", "stepper"), mode,
                 {**BUILDS, "throws": stacks.THROWS}[build].build("x86_64", "program"), cwd=folder)
    return folder


def info(folder):
    return tool.json("info", "-i", folder / "stacks.data")


def causes(folder):
    return {(row["cause"], row["path"] and row["path"].rsplit("/")[-1])
            for row in info(folder)["incomplete_stacks"]}


class EveryInstruction(unittest.TestCase):
    def check(self, build):
        stacks.check_stepped(self, run_stepper(self, build), may_truncate=build == "nothing")

    def test_the_loader_has_its_true_callers_from_the_first_instruction(self):
        folder = run_stepper(self, "gnu_ld", "whole")
        chains = stacks.stepped_chains(folder)
        self.assertGreater(len(chains), 5000)
        self.assertEqual([chain for chain in chains if chain[1] != chain[2]][:3], [])
        self.assertEqual(causes(folder), set())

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


def section(program, name):
    """Its range in the file."""
    listing = tool.command("readelf", "-SW", program).stdout
    offset, size = re.search(rf" {re.escape(name)} +\S+ +\S+ (\S+) (\S+)", listing).groups()
    return range(int(offset, 16), int(offset, 16) + int(size, 16))


def sample_bodies(data):
    """The range of each sample's registers and stack in a file of the stepper's."""
    at = 16
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        if kind == 9:
            yield range(at + 32, at + 32 + 17 * 8, 8), range(at + 32 + 18 * 8, at + size - 8, 8)
        at += size


class Damage(unittest.TestCase):
    def setUp(self):
        self.folder = run_stepper(self, "gnu_ld")
        self.program = self.folder / "program"
        self.samples = info(self.folder)["samples"]

    def assert_every_sample_is_kept(self):
        self.assertEqual(stacks.folded(self.folder / "stacks.data").total(), self.samples)

    def test_a_missing_binary_is_blamed(self):
        self.program.unlink()
        self.assertEqual(causes(self.folder), {("no_binary", "program")})

    def test_a_binary_for_another_architecture_is_not_used(self):
        self.program.write_bytes(stacks.builds("arm64")["gnu_ld"].build("arm64", "a").read_bytes())
        self.assertEqual(causes(self.folder), {("no_binary", "program")})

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
