/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands, in the order of --help. COMMAND(x) is "const struct command x_command". */

/* Measuring */
COMMAND(profile)
COMMAND(record)
COMMAND(top)
COMMAND(stat)
COMMAND(compare)

/* Reading */
COMMAND(report)
COMMAND(browse)
COMMAND(info)
COMMAND(dump)

/* Views */
COMMAND(annotate)
COMMAND(export)
COMMAND(diff)
COMMAND(history)
COMMAND(sched)

/* Binaries and streams */
COMMAND(modules)
COMMAND(archive)
COMMAND(aux)

/* The machine */
COMMAND(list)
COMMAND(check)
COMMAND(selftest)
