/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats that readers open. FORMAT(x) stands for "const struct source_format x_format". */
FORMAT(recording)
FORMAT(perf)
FORMAT(spe)
FORMAT(xentrace)
FORMAT(xctrace)
