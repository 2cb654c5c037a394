// SPDX-License-Identifier: GPL-2.0-or-later
#include "workload/proc.h"

#include "util/alloc.h"
#include "util/file.h"
#include "util/map.h"
#include "util/parse.h"
#include "util/scope.h"

/* From the page tables: on Linux 6.1, getrusage() can lag far behind them. */
uint64_t proc_own_resident_kb(void)
{
	auto_free char *text = file_read_text("/proc/self/smaps_rollup");
	char *line = text ? strstr(text, "\nRss:") : NULL;

	return line ? strtoull(line + strlen("\nRss:"), NULL, 10) : 0;
}

bool proc_is_ours(void)
{
	char self[16] = "";
	uint64_t pid;

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && parse_u64(self, &pid) &&
	       pid == (uint64_t)getpid();
}

void proc_list(id_vec *pids)
{
	if (proc_is_ours())
		file_list_numbers("/proc", pids);
}

void proc_list_threads(uint32_t pid, id_vec *tids)
{
	auto_free char *folder = alloc_printf("/proc/%u/task", pid);

	if (proc_is_ours())
		file_list_numbers(folder, tids);
}

uint64_t proc_next_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* PID (COMM) STATE PARENT GROUP SESSION ... Returns the parent, or 0 for one that is gone. */
static uint32_t read_process(uint32_t pid, struct descendant *process)
{
	auto_free char *text = file_read_text("/proc/%u/stat", pid);
	char *open = text ? strchr(text, '(') : NULL;
	char *at = open ? strrchr(open, ')') : NULL;
	uint32_t parent;

	if (!at || strlen(at) < sizeof(") Z 0") || at[2] == 'Z')
		return 0;
	*process = (struct descendant){ .pid = pid };
	memcpy(process->comm, open + 1, MIN((size_t)(at - open - 1), sizeof(process->comm) - 1));
	at += strlen(") S ");
	parent = proc_next_number(&at, 10);
	proc_next_number(&at, 10);
	process->session = proc_next_number(&at, 10);
	return parent;
}

void proc_descendants(const descendant_vec *spared, descendant_vec *out)
{
	auto_vec descendant_vec all = { 0 };
	auto_vec id_vec pids = { 0 };
	scoped(map_fini) struct map parents = { 0 };
	uint32_t self = getpid();

	proc_list(&pids);
	vec_for_each(pid, &pids) {
		struct descendant process;
		uint32_t parent = read_process(*pid, &process);

		if (parent) {
			map_set(&parents, *pid, parent);
			vec_push(&all, process);
		}
	}
	vec_for_each(process, spared)
		map_remove(&parents, process->pid);
	vec_for_each(process, &all) {
		uint32_t ancestor = map_get(&parents, process->pid);

		/* Bounded, since pids that were reused during the listing could form a loop. */
		for (size_t step = 0; ancestor && ancestor != self && step < all.count; step++)
			ancestor = map_get(&parents, ancestor);
		if (ancestor == self)
			vec_push(out, *process);
	}
}
