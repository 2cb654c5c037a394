; SPDX-License-Identifier: GPL-2.0-or-later
# EXIT STATUS

0 when the gate passes, 1 when it fails, and 2 when there is no verdict.

# FILES

The output folder gets _verdict.txt_, _report.md_ for a pull request, the
differential flame graph _report.html_, and the recordings behind them.

# SEE ALSO

*pmccollect-diff*(1), *pmc-vm*(1), _share/doc/pmccollect/kernel-ci.md_
