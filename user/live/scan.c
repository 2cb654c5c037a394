// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc shows of running processes, in the records that perf would have written. */
#include "live/mappings.h"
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
static void add_mapping(struct scan *scan, uint32_t pid, char *line)
{
	struct perf_mmap2 record = { .header.type = PERF_RECORD_MMAP2, .pid = pid, .tid = pid };
	const char *permissions;

	record.start = proc_next_number(&line, 16);
	record.length = proc_next_number(&line, 16) - record.start;
	permissions = strsep(&line, " ");
	if (!line || !strchr(permissions, 'x'))
		return;
	record.file_offset = proc_next_number(&line, 16);
	record.file.major = proc_next_number(&line, 16);
	record.file.minor = proc_next_number(&line, 16);
	record.file.inode = proc_next_number(&line, 10);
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
