# SPDX-License-Identifier: GPL-2.0-or-later
"""For guest tests that check counts: the workloads with known answers, and reading the results."""

import os

from . import tool
from .workloads import Workload

# Each costs minutes on a fresh machine, so "make stress" has the real-time one.
KERNELS = tuple(os.environ.get("PMC_TEST_COUNTING_KERNELS", "6.1 6.12").split())
LEDGER_PARTS = ("attributed", "unsampled", "other", "idle", "lost")

# For a step: "start ARGUMENTS" returns once a recording runs, as $!, and "finish" ends it.
BACKGROUND = """
    pipes=$(mktemp -d)
    mkfifo "$pipes/go" "$pipes/started"
    start() {
        pmccollect record -e cpu-clock,context-switches "$@" -- sh -c 'echo $$; read -r x' \\
            <"$pipes/go" >"$pipes/started" &
        exec 3>"$pipes/go"
        read -r command <"$pipes/started"
    }
    finish() { echo >&3; wait $!; }
"""


def programs(*names):
    """Those of tests/workloads/counts. Static, so that start-up is small and the same each time."""
    return {name: Workload(f"counts/{name}.c", "-static") for name in names}


def read(out, subcommand, *arguments, file="pmc.data"):
    """What a reader says, on the host, of a recording that a step left."""
    return tool.json(subcommand, "-i", out.path(file), *arguments)


def rows(out, key, *arguments, column=None, file="pmc.data"):
    """The report's rows by key, indexed by that column."""
    report = read(out, "report", "--by", key, "--top", "0", *arguments, file=file)
    return {row[column or key]: row for row in report["rows"]}


def assert_ledger_closes(test, info):
    test.assertTrue(info["ledger"])
    for name, ledger in info["ledger"].items():
        test.assertGreater(ledger["total"], 0, name)
        test.assertEqual(ledger["total"], sum(ledger[part] for part in LEDGER_PARTS), name)
