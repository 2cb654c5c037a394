# SPDX-License-Identifier: GPL-2.0-or-later
"""Metrics that use each kind of operand and operator, and one at the limit of nesting."""


def write_seeds(folder):
    for index, text in enumerate(("cpi=cycles/instructions:u", "ipc = -(1e3*'cycles' - wall)/ops",
                                  "m=cpu_core/cache-misses/k/samples+entries",
                                  "d=" + "1+2*(" * 64 + "1+2*3" + ")" * 64)):
        (folder / str(index)).write_text(text)
