/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands, in the order of --help. COMMAND(x) is "const struct command x_command". */

/* Measuring */

/* Reading */

/* Views */
COMMAND(export)
COMMAND(sched)

/* Binaries and streams */
COMMAND(aux)

/* The machine */
COMMAND(check)
