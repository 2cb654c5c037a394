// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc shows of running processes, in the records that perf would have written. */
#include <sys/sysmacros.h>

#include "live/mappings.h"
#include "live/moved_text.h"
#include "live/perf_records.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/scope.h"
#include "workload/proc.h"

#define MAX_MAPS_SIZE (256U << 20)
#define MAX_PATH_SIZE 4096

struct scan {
	unsigned int parts;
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

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static struct maps_line parse_line(char *text)
{
	struct maps_line line = { 0 };
	const char *permissions;
	uint32_t major;

	if (!text)
		return line;
	line.map.start = proc_next_number(&text, 16);
	line.map.end = proc_next_number(&text, 16);
	permissions = strsep(&text, " ");
	if (!text)
		return line;
	line.is_executable = strchr(permissions, 'x');
	line.map.file_offset = proc_next_number(&text, 16);
	major = proc_next_number(&text, 16);
	line.map.device = makedev(major, proc_next_number(&text, 16));
	line.map.inode = proc_next_number(&text, 10);
	text += strspn(text, " ");
	line.map.path = text[0] ? text : "//anon";
	return line;
}

static void add_mapping(struct scan *scan, uint32_t pid, const struct mapping *map)
{
	struct perf_mmap2 record = { .header.type = PERF_RECORD_MMAP2, .pid = pid, .tid = pid };

	record.start = map->start;
	record.length = map->end - map->start;
	record.file_offset = map->file_offset;
	record.file.major = major(map->device);
	record.file.minor = minor(map->device);
	record.file.inode = map->inode;
	add_record(scan, &record.header, sizeof(record), map->path);
}

/* False if thread @tid shows no memory, as one that has exited does. */
static bool add_mappings(struct scan *scan, uint32_t pid, uint32_t tid)
{
	auto_free char *path = alloc_printf("/proc/%u/task/%u/maps", pid, tid);
	struct maps_line before, line = { 0 }, after = { 0 };
	char *rest;

	if (file_read_all(path, MAX_MAPS_SIZE, &scan->text) < 0 || !scan->text.count)
		return false;
	rest = (char *)scan->text.items;
	do {
		struct mapping original;

		before = line;
		line = after;
		after = parse_line(strsep(&rest, "\n"));
		if (!line.is_executable)
			continue;
		if (moved_text_find((int32_t)pid, &before, &line, &after, &original))
			add_mapping(scan, pid, &original);
		else
			add_mapping(scan, pid, &line.map);
	} while (after.map.path);
	return true;
}

static void add_process(struct scan *scan, uint32_t pid)
{
	auto_free char *folder = alloc_printf("/proc/%u/task", pid);
	auto_vec id_vec tids = { 0 };
	bool mapped = false;

	file_list_numbers(folder, &tids);
	vec_for_each(tid, &tids) {
		struct perf_comm record = { .header.type = PERF_RECORD_COMM, .pid = pid };
		auto_free char *comm = NULL;

		/* Kernel threads, and a leader that has exited, have no mappings. */
		mapped = mapped || (scan->parts & SCAN_CODE && add_mappings(scan, pid, *tid));
		if (mapped || scan->parts & SCAN_ALL_NAMES)
			comm = file_read_text("%s/%u/comm", folder, *tid);
		record.tid = *tid;
		if (comm)
			add_record(scan, &record.header, sizeof(record), comm);
	}
}

struct packet *mappings_scan(const id_vec *pids, unsigned int parts, uint32_t cpu, uint64_t time_ns)
{
	struct scan scan = { parts, .time_ns = time_ns };
	struct packet *packet;

	vec_for_each(pid, pids)
		add_process(&scan, *pid);
	packet = packet_of(PACKET_MAPPINGS, cpu, scan.records.items, scan.records.count);
	vec_fini(&scan.records);
	vec_fini(&scan.text);
	return packet;
}
