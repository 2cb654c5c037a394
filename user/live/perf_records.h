/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef LIVE_PERF_RECORDS_H
#define LIVE_PERF_RECORDS_H

/*
 * The records of a PACKET_MAPPINGS, which linux/perf_event.h describes only in comments. Each ends
 * in its time, a uint64_t.
 */

#include <linux/perf_event.h>
#include <stdint.h>

struct perf_mmap2 {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t length;
	uint64_t file_offset;
	union {
		struct {
			uint32_t major;
			uint32_t minor;
			uint64_t inode;
			uint64_t generation;
		} file;
		struct {
			uint8_t size;
			uint8_t reserved[3];
			uint8_t bytes[20];
		} build_id; /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
	};
	uint32_t protection;
	uint32_t flags;
	char path[];
};

struct perf_comm {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	char comm[];
};

/* Code that the kernel has made or dropped, such as a BPF program. */
struct perf_ksymbol {
	struct perf_event_header header;
	uint64_t start;
	uint32_t length;
	uint16_t kind;
	uint16_t flags;
	char name[];
};

/* Records that found the ring full. The kernel says so only once another record fits. */
struct perf_lost {
	struct perf_event_header header;
	uint64_t id;
	uint64_t count;
	uint64_t time_ns;
};

/* In the header of a loss that we report ourselves, where it began. The kernel's own repeats it. */
#define PERF_LOST_MISC_EARLY (1U << 15)

/* A fork or an exit. */
struct perf_task {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
};

#endif
