# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading stacks back, and the ways to build a program that matter to an unwinder."""

import ctypes
import re
import struct
from collections import Counter

from . import tool
from .workloads import Workload

TRUNCATED = "[truncated]"
LAZY = "-Wl,-z,lazy"
NO_EH_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
FRAME_POINTERS_ONLY = (*NO_EH_FRAME, "-g0", "-fno-omit-frame-pointer", "-DALIGNMENT=16")
SIGNALLERS = ("kill", "__restore_sigs")  # where glibc and musl take a signal of their own
STEPPER = Workload(["stacks/stepper.c", "stacks/perf_file.c"])
THROWS = Workload("stacks/throws.cc", "-static", "-fno-reorder-blocks-and-partition")


def folded(recording, *filters):
    """How often each user stack was sampled. A stack is a tuple of names, outermost first."""
    text = tool.run("export", "-i", recording, "--format=folded", "--no-kernel", "--no-inline",
                    *filters).stdout
    lines = (line.rsplit(" ", 1) for line in text.splitlines())
    return Counter({tuple(stack.split(";")): int(count) for stack, count in lines})


def decompressed(recording):
    """The contents of all the chunks of a recording."""
    library = ctypes.CDLL("libzstd.so.1")
    data, content = recording.read_bytes()[16:], b""
    while data:
        stored_size, size = struct.unpack_from("<II", data, 8)
        out = ctypes.create_string_buffer(size)
        assert size == library.ZSTD_decompress(out, ctypes.c_size_t(size), data[32:],
                                               ctypes.c_size_t(stored_size))
        data, content = data[32 + stored_size:], content + out.raw
    return content


def section(program, name):
    """Its range in the file."""
    listing = tool.command("readelf", "-SW", program).stdout
    offset, size = re.search(rf" {re.escape(name)} +\S+ +\S+ (\S+) (\S+)", listing).groups()
    return range(int(offset, 16), int(offset, 16) + int(size, 16))


def builds(arch):
    """Builds of stepped.c by name. All but the last have what it takes to unwind every stack."""
    def gcc(*flags):
        return Workload("stacks/stepped.c", "-fomit-frame-pointer", "-Wl,-z,now", *flags)

    def clang(*flags):
        target = "aarch64" if arch == "arm64" else arch
        return Workload("stacks/stepped.c", f"--target={target}-linux-gnu", "-fomit-frame-pointer",
                        "-Wl,-z,now", *flags, compiler="clang")

    hardening = "-mbranch-protection=standard" if arch == "arm64" else "-fcf-protection=full"
    return {
        "gnu_ld": gcc(LAZY),
        "gold": gcc("-fuse-ld=gold", LAZY),
        "lld": clang("-fuse-ld=lld", LAZY),
        "mold": clang("-fuse-ld=mold", LAZY),
        "unoptimised": gcc("-O0", "-fno-omit-frame-pointer"),
        "not_pie": gcc("-fno-pie", "-no-pie"),
        "static": gcc("-static"),
        "static_pie": gcc("-static-pie"),
        "no_eh_frame_hdr": gcc("-Wl,--no-eh-frame-hdr"),
        "debug_frame_only": gcc(*NO_EH_FRAME, "-gz"),
        "frame_pointers_only": gcc(*FRAME_POINTERS_ONLY, "-s"),
        "clang_frame_pointers_only": clang(*FRAME_POINTERS_ONLY, "-s"),
        "hardened": gcc(hardening, LAZY),
        "hardened_debug_frame_only": gcc(hardening, *NO_EH_FRAME),
        "hardened_frame_pointers_only": gcc(hardening, *FRAME_POINTERS_ONLY),
        "nothing": gcc(*NO_EH_FRAME, "-g0"),
    }


def records(data):
    """The range of each record in a file of the stepper's, and whether it is a sample."""
    at = 16
    while at < len(data):
        kind, _, size = struct.unpack_from("<IHH", data, at)
        yield at, at + size, kind == 9
        at += size


def stepped_chains(folder):
    """For each instruction that the stepper sampled: its PC, the unwound chain and the true one."""
    def samples(name):
        events = tool.json("dump", "-i", folder / name, "--no-inline")["events"]
        return [event for event in events if event["type"] == "sample"]

    def named_alike(unwound, true):
        """The true chain has the signal trampoline as a return address, named a byte early."""
        trampolines = [at - 1 for at, name in enumerate(true) if name in SIGNALLERS and at > 1]
        return [unwound[at] if at in trampolines and at < len(unwound) else name
                for at, name in enumerate(true)]

    return [(ours["pc"], ours["frames"], named_alike(ours["frames"], truth["frames"]))
            for ours, truth in zip(samples("stacks.data"), samples("truth.data"), strict=True)]


def check_stepped(test, folder, may_truncate=False):
    """The stepper started inside main, so it did not see main's three callers."""
    chains = stepped_chains(folder)
    outermost = chains[0][1][1:]
    test.assertGreater(len(chains), 200)
    test.assertTrue(len(outermost) == 3 or may_truncate, outermost)
    reach_main = sum(unwound[:len(true)] == true for _, unwound, true in chains)
    test.assertGreater(reach_main, len(chains) / 2)
    for pc, unwound, true in chains:
        expected = true + outermost
        if may_truncate and unwound[-1] == TRUNCATED:
            expected = expected[:len(unwound) - 1] + [TRUNCATED]
        test.assertEqual(unwound, expected, f"at {pc}")


def check_whole(test, folder, at_least):
    """The stepper saw every call. Only the jump that leaves a loader may be truncated."""
    chains = stepped_chains(folder)
    test.assertGreater(len(chains), at_least)
    differing = [(pc, unwound, true) for pc, unwound, true in chains if unwound != true]
    test.assertIn([unwound for _, unwound, _ in differing[:3]], ([], [["__dls3", TRUNCATED]]),
                  differing[:3])


def check_thrown(test, folder):
    """Once the catcher's registers are being installed, the frames between are gone."""
    found = folded(folder / "stacks.data")
    throwing = [stack for stack in found.elements() if "_Unwind_RaiseException" in stack]
    callers = Counter(stack[:stack.index("_Unwind_RaiseException")][3:] if stack[0] != TRUNCATED
                      else TRUNCATED for stack in throwing)
    # The jump itself, whose CFI describes neither side.
    test.assertLess(callers.pop(TRUNCATED, 0), 20)
    test.assertEqual(set(callers), {("main", "catcher", "passer", "thrower", "__cxa_throw"),
                                    ("main", "catcher")})
