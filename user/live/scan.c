// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/scan.h"

#include <dirent.h>

#include "live/perf_records.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/map.h"
#include "util/parse.h"
#include "util/scope.h"

#define MAX_MAPS_SIZE (256U << 20)
#define MAX_PATH_SIZE 4096

bool proc_is_ours(void)
{
	char self[16] = "";
	uint64_t pid;

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 && parse_u64(self, &pid) &&
	       pid == (uint64_t)getpid();
}

static void list_ids(const char *folder, id_vec *ids)
{
	DIR *entries = opendir(folder);
	uint64_t id;

	if (!entries)
		return;
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (parse_u64(entry->d_name, &id))
			vec_push(ids, id);
	}
	closedir(entries);
}

void proc_list(id_vec *pids)
{
	if (proc_is_ours())
		list_ids("/proc", pids);
}

struct scan {
	uint64_t time_ns;
	byte_vec records;
	byte_vec text;
};

/* Add the @size bytes of @record, then @text and the time. */
static void add_record(struct scan *scan, struct perf_event_header *record, size_t size,
		       const char *text)
{
	size_t start = scan->records.count, length = strnlen(text, MAX_PATH_SIZE);
	uint8_t *at;

	record->size = size + roundup(length + 1, sizeof(uint64_t)) + sizeof(scan->time_ns);
	vec_extend(&scan->records, start + record->size);
	at = scan->records.items + start;
	memcpy(at, record, size);
	memcpy(at + size, text, length);
	memcpy(at + record->size - sizeof(scan->time_ns), &scan->time_ns, sizeof(scan->time_ns));
}

/* Read the number at *@at, and step over it and the character that ends it. */
static uint64_t next_number(char **at, int base)
{
	uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static void add_mapping(struct scan *scan, uint32_t pid, char *line)
{
	struct perf_mmap2 record = { .header.type = PERF_RECORD_MMAP2, .pid = pid, .tid = pid };
	const char *permissions;

	record.start = next_number(&line, 16);
	record.length = next_number(&line, 16) - record.start;
	permissions = strsep(&line, " ");
	if (!line || !strchr(permissions, 'x'))
		return;
	record.file_offset = next_number(&line, 16);
	record.file.major = next_number(&line, 16);
	record.file.minor = next_number(&line, 16);
	record.file.inode = next_number(&line, 10);
	line += strspn(line, " ");
	add_record(scan, &record.header, sizeof(record), line[0] ? line : "//anon");
}

/* False if thread @tid shows no memory, as one that has exited does. */
static bool add_mappings(struct scan *scan, uint32_t pid, uint32_t tid)
{
	auto_free char *path = alloc_printf("/proc/%u/task/%u/maps", pid, tid);

	if (file_read_all(path, MAX_MAPS_SIZE, &scan->text) < 0 || !scan->text.count)
		return false;
	for (char *rest = (char *)scan->text.items; rest;)
		add_mapping(scan, pid, strsep(&rest, "\n"));
	return true;
}

static void add_process(struct scan *scan, uint32_t pid)
{
	auto_free char *folder = alloc_printf("/proc/%u/task", pid);
	auto_vec id_vec tids = { 0 };
	bool mapped = false;

	list_ids(folder, &tids);
	vec_for_each(tid, &tids) {
		struct perf_comm record = { .header.type = PERF_RECORD_COMM, .pid = pid };
		auto_free char *comm = NULL;

		/* This leaves out kernel threads, and a leader that has exited. */
		mapped = mapped || add_mappings(scan, pid, *tid);
		comm = mapped ? file_read_text("%s/%u/comm", folder, *tid) : NULL;
		record.tid = *tid;
		if (comm)
			add_record(scan, &record.header, sizeof(record), comm);
	}
}

struct chunk *proc_scan(const id_vec *pids, uint32_t cpu, uint64_t time_ns)
{
	struct scan scan = { .time_ns = time_ns };
	struct chunk *chunk;

	vec_for_each(pid, pids)
		add_process(&scan, *pid);
	chunk = chunk_of(CHUNK_MAPPINGS, cpu, scan.records.items, scan.records.count);
	vec_fini(&scan.records);
	vec_fini(&scan.text);
	return chunk;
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
	parent = next_number(&at, 10);
	next_number(&at, 10);
	process->session = next_number(&at, 10);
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
