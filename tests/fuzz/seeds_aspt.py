# SPDX-License-Identifier: GPL-2.0-or-later
"""A profile in each layout, with a full stack, an undeclared module and a cut row."""

from lib import aspt


def write_seeds(folder):
    for layout in aspt.LAYOUTS:
        rows = aspt.Rows(*layout)
        odd = rows.sample(0, aspt.UNDECLARED, (9, 9), aspt.OTHER_VM, *[aspt.BRIDGE] * 98)
        content = aspt.profile(aspt.app(), "/app.abc", rows)
        (folder / f"plain{layout[1]}").write_bytes(content)
        (folder / f"odd{layout[1]}").write_bytes(content + odd + content[:-3])
