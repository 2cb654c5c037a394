/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_MACHINE_PARTS_H
#define MACHINE_MACHINE_PARTS_H

/* The steps of machine_describe(). Paths are given from the root. */

#include "machine/machine.h"

#define SYS_CPU "/sys/devices/system/cpu"

struct machine {
	const char *root;
	struct catalog *catalog;
	id_vec online;
};

/* As file_read_text(). */
char *machine_text(const struct machine *machine, const char *path);

/* Replace @out with the list, such as "0,2-5", in a file. False if there is none or it is empty. */
bool machine_list(const struct machine *machine, id_vec *out, const char *path_format, ...)
	printf_like(3, 4);

/* Add @word to the comma-separated fact @key, unless it is there. */
void machine_add_to_fact(struct machine *machine, const char *key, const char *word);

void machine_read_topology(struct machine *machine);
void machine_read_pmus(struct machine *machine);
void machine_read_settings(struct machine *machine);

#endif
