# SPDX-License-Identifier: GPL-2.0-or-later
"""Guests with a modelled PMU, and workloads for them whose true counts are known."""

from .workloads import Workload

PROGRAMS = {"phases": Workload("phases.c", "-static")}
Rates = dict[int, int]  # events a microsecond, by config


def phases(rounds: int, *each: tuple[int, Rates]) -> str:
    """The command for phases, each with its nanoseconds and its rates."""
    return f"phases {rounds} " + " ".join(
        f"{ns}:" + ",".join(f"{config:#x}={rate}" for config, rate in rates.items())
        for ns, rates in each)


def raw_events(configs) -> str:
    return ",".join(f"r{config:x}:u" for config in configs)


def by_function(report: dict) -> dict[str, dict]:
    return {row["function"]: row for row in report["rows"]}
