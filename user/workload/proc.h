/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef WORKLOAD_PROC_H
#define WORKLOAD_PROC_H

/* The processes that /proc shows. */

#include "util/vec.h"

/* False when /proc is missing, or numbers processes as another pid namespace does. */
bool proc_is_ours(void);

/* Add the ids of all processes to @pids; none unless proc_is_ours(). */
void proc_list(id_vec *pids);

/* Likewise, those of the threads of @pid. */
void proc_list_threads(uint32_t pid, id_vec *tids);

/* Read the number at *@at, and step over it and the character that ends it. */
uint64_t proc_next_number(char **at, int base);

/* This process's resident size, or 0 if it is unknown. */
uint64_t proc_own_resident_kb(void);

struct descendant {
	uint32_t pid;
	uint32_t session;
	char comm[16]; /* the kernel's TASK_COMM_LEN */
};

typedef vec_of(struct descendant) descendant_vec;

/* Add our living descendants to @out, but for those in @spared and theirs. */
void proc_descendants(const descendant_vec *spared, descendant_vec *out);

#endif
