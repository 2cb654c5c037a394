# SPDX-License-Identifier: GPL-2.0-or-later
"""Results in version 1 of the format of docs/history.md, written without the product."""


def result_text(label, added_ns, mean, functions=None, benchmark="parse", cpu="x", sample=0,
                exact=0, rest=0):
    return "\n".join([
        f'<pmccollect-result version="1" benchmark="{benchmark}" label="{label}" '
        f'added_ns="{added_ns}" runs="1" cpu="{cpu}">',
        f'<counter name="cycles" mean="{mean}" resolution="1" sample="{sample}" exact="{exact}"/>',
        *(f'<function name="{name}" c0="{value}"/>' for name, value in (functions or {}).items()),
        f'<rest c0="{rest}"/>' if rest else "<rest/>",
        "</pmccollect-result>\n"])


def write_result(folder, label, *arguments, benchmark="parse", **options):
    path = folder / benchmark / f"{label}.xml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(result_text(label, *arguments, benchmark=benchmark, **options))
    return path
