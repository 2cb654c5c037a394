/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MACHINE_TOPOLOGY_H
#define MACHINE_TOPOLOGY_H

/* Which CPUs are online, and which share a core, a last-level cache or a node. */

#include "model/catalog.h"

#define SYS_CPU "/sys/devices/system/cpu"

/* Replace @out with the list, such as "0,2-5", in a file. False if there is none or it is empty. */
bool topology_list(id_vec *out, const char *path_format, ...) printf_like(2, 3);

/* Describe each of the @online CPUs in @catalog. @root is as for machine_describe(). */
void topology_read(const char *root, const id_vec *online, struct catalog *catalog);

#endif
