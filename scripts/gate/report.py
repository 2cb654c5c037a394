# SPDX-License-Identifier: GPL-2.0-or-later
"""The verdicts in words, and the files that tell them."""

import re
from pathlib import Path

from .method import Method
from .results import Results
from .suite import SUITE
from .verdict import TALLY, Rise, Verdict, pmccollect

ONE_RUN = "One run a side says nothing of the noise, so nothing is blamed: raise --runs."
NO_BLAME = ("No function grew by more than it varies from run to run: "
            "raise --runs, or use a longer workload.")


def page_of(folder: Path, workload: str) -> Path:
    return folder / (f"report/{workload}.html" if workload else "report.html")


def clear_reports(folder: Path) -> None:
    pages = [page_of(folder, workload) for workload in ("", *SUITE)]
    for path in (folder / "verdict.txt", folder / "report.md", *pages):
        path.unlink(missing_ok=True)


def outcome(verdict: Verdict) -> str:
    return "FAIL" if verdict.failed else "PASS"


def interval(verdict: Verdict) -> str:
    return "{:+.3f}% to {:+.3f}%".format(*verdict.interval) if verdict.interval else "none"


def sentence(verdict: Verdict, method: Method, runs: int) -> str:
    text = (f"{outcome(verdict)}: {verdict.workload and verdict.workload + ': '}{method.event} "
            f"went from {verdict.base:,.0f} to {verdict.new:,.0f}, {verdict.percent:+.3f}%; "
            f"the limit is +{verdict.limit_percent:g}%.")
    if verdict.interval:
        text += f" Over {runs} runs a side, the 95% interval is {interval(verdict)}."
    if verdict.inconclusive:
        text += " That does not rule out a rise above the limit: raise --runs."
    return text


def listing(title: str, rises: list[Rise]) -> list[str]:
    lines = [f"- {rise.name}: {rise.base:,.0f} to {rise.new:,.0f}, "
             f"{rise.percent:+.3f}% of the total" for rise in rises]
    return ["\n".join([title, *lines])] if lines else []


def details(verdict: Verdict, method: Method, runs: int) -> list[str]:
    """Paragraphs."""
    functions = listing("What grew in the recorded runs:", verdict.functions)
    if verdict.failed and not functions:
        functions = [NO_BLAME if runs > 1 else ONE_RUN]
    return [sentence(verdict, method, runs), *functions, *listing("By context:", verdict.contexts)]


def summary(verdicts: list[Verdict]) -> str:
    failed = [verdict.workload for verdict in verdicts if verdict.failed]
    if failed:
        return (f"FAIL: the kernel does more work in {len(failed)} of {len(verdicts)} workloads: "
                f"{', '.join(failed)}.")
    return f"PASS: none of {len(verdicts)} workloads rose significantly above its limit."


def table(verdicts: list[Verdict], method: Method, markdown: bool) -> str:
    rows = [["workload", "verdict", f"base {method.event}", "change", "95% interval", "limit"],
            *([verdict.workload, outcome(verdict), f"{verdict.base:,.0f}",
               f"{verdict.percent:+.3f}%", interval(verdict), f"+{verdict.limit_percent:g}%"]
              for verdict in verdicts)]
    if markdown:
        rows.insert(1, ["---", "---", *["--:"] * 4])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(cell.ljust(width) if place < 2 else cell.rjust(width)
                               for place, (cell, width) in enumerate(zip(row, widths)))
                     for row in rows)


def notable(verdicts: list[Verdict]) -> list[Verdict]:
    """Those with more to say than their row of the table, the failures first."""
    return sorted((verdict for verdict in verdicts if verdict.failed
                   or verdict.inconclusive or verdict.functions),
                  key=lambda verdict: (not verdict.failed, -verdict.percent))


def text(lead: list[str], verdicts: list[Verdict], method: Method, runs: int,
         markdown: bool) -> str:
    paragraphs = list(lead)
    if len(verdicts) > 1:
        paragraphs += [summary(verdicts), table(verdicts, method, markdown)]
    for verdict in notable(verdicts) if len(verdicts) > 1 else verdicts:
        paragraphs += details(verdict, method, runs)
    paragraphs.append(f"Counted under emulation: {method.scope}.")
    joined = "\n\n".join(paragraphs) + "\n"
    # Markdown would take these for markup in a function's name or a commit's subject.
    return re.sub(r"([\\`*_<\[&~$])", r"\\\1", joined) if markdown else joined


def write_reports(folder: Path, lead: list[str], verdicts: list[Verdict], method: Method,
                  runs: int, base: Results, new: Results) -> None:
    """Lead has the paragraphs that come before the verdicts."""
    markdown = "## Kernel gate\n\n" + text(lead, verdicts, method, runs, markdown=True)
    for verdict in verdicts:
        name = verdict.workload
        before, after = base.path("samples", name), new.path("samples", name)
        page = page_of(folder, name)
        page.parent.mkdir(exist_ok=True)
        pmccollect("export", "--format=html", f"--event={TALLY}", f"--base={before}",
                   f"--input={after}", f"--output={page}")
        if verdict.failed or len(verdicts) == 1:
            markdown += (f"\n### Recorded runs{name and ' of ' + name}: only `executed` leaves out "
                         "the cost of sampling\n\n")
            markdown += pmccollect("diff", "--format=markdown", f"--sort={TALLY}", "--top=15",
                                   before, after).stdout
    (folder / "report.md").write_text(markdown)
    plain = text(lead, verdicts, method, runs, markdown=False)
    (folder / "verdict.txt").write_text(plain)
    print(plain, end="")
