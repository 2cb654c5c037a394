# SPDX-License-Identifier: GPL-2.0-or-later
from lib.histories import result_text


def write_seeds(folder):
    for name, means, exact in (("exact", (0, 5e5, 5e5, 9e5), 1),
                               ("noisy", (1010, 990, 1000, 5000, 1005, 2000, 2010, 1990), 0),
                               ("drift", range(1000, 3000, 90), 0)):
        (folder / name).write_text("\0".join(
            result_text(f"c{n}", n, mean, {"f": mean}, exact=exact, rest=1)
            for n, mean in enumerate(means)))
