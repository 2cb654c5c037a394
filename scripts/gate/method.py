# SPDX-License-Identifier: GPL-2.0-or-later
"""What is counted on each architecture."""

from dataclasses import dataclass

from vm.arch import ARM64, Arch


@dataclass(frozen=True)
class Method:
    event: str
    sampled: str
    target: str
    scope: str


def method_for(arch: Arch, suite: bool) -> Method:
    if arch == ARM64:
        # The suite defers no work to the idle task, which has only ticks that come and go.
        target, scope = (("-a", "every task but the idle one") if suite
                         else ("-a --idle", "the whole guest"))
        # Only the emulated cycle counter overflows on time. It counts instructions too.
        return Method("instructions:k", "cycles:k,instructions:k", target,
                      f"the kernel instructions of {scope}")
    return Method("cpu-clock", "cpu-clock", "-a",
                  "the user and kernel instructions of every task. An x86-64 guest cannot count "
                  "interrupts taken in idle: an arm64 one can")
