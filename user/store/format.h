/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

/*
 * The recording, as docs/recording-format.md defines it. A file is a series of compressed chunks
 * (chunk.h). A chunk holds records, which describe its run (run_record.h) and define the names and
 * stacks that it uses (table_*.h), and events (event_*.h), whose times and counts are in columns
 * (columns.h). This header has the file's numbers, and the state that the writer and the reader both
 * keep so that an event can be stored as differences.
 */

#include "model/catalog.h"
#include "util/bytes.h"

/* Below TAG_EVENT, a record is its type, its length and its body; unknown ones are skipped. */
enum record_type {
	RECORD_RUN = 1,
	RECORD_RESULT = 2,
	RECORD_FACTS = 3,
	RECORD_CPUS = 4,
	RECORD_CPU_STATE = 5,
	RECORD_FIELD = 6, /* a further field of the next event; no kind is defined yet */
	RECORD_FORMULAS = 7,
	RECORD_TABLES = 8, /* plus an enum table_kind */
	RECORD_METERS = 13,
	RECORD_LATE_NAMES = 14,
	RECORD_COLUMNS = 15,
};

enum table_kind {
	TABLE_STRINGS,
	TABLE_BINARIES,
	TABLE_SYMBOLS,
	TABLE_FRAMES,
	TABLE_STACKS,
	TABLE_KIND_COUNT
};

#define FRAME_HAS_LINE 4U /* beside its enum frame_kind */

/* A frame's offset is stored relative to this. */
static inline uint64_t frame_origin(const struct symbol *symbol)
{
	return symbol->start == SYMBOL_START_UNKNOWN ? 0 : symbol->start;
}

/* An event's first byte is TAG_EVENT, these flags and its tag. */
#define TAG_EVENT 0x80
#define TAG_READING 0x40
#define TAG_STACK 0x20
#define TAG_THREAD 0x10 /* it is not about the CPU's own thread */
#define TAG_TYPE_MASK 0x0f
#define TAG_CPU_CHANGE TAG_EVENT

/*
 * Each type of event that is stored, with its tag. A tag above TAG_TYPE_MASK is stored as
 * TAG_EXTENSION, then the tag and a length, so that a reader can skip one that it does not know.
 */
#define TAG_EXTENSION 1
/* clang-format off */
#define STORED_EVENTS(X) \
	X(SAMPLE, 2) X(READING, 3) X(SWITCH, 4) X(CURRENT, 5) X(WAKEUP, 6) X(DOMAIN, 7) \
	X(REGION, 8) X(MAP, 9) X(FORK, 10) X(EXEC, 11) X(RENAME, 12) X(EXIT, 13) X(LOSS, 14) \
	X(NAMED, 15) X(KERNEL_SYMBOL, 16) X(TALLY, 17) X(TURN, 18) X(STROBE, 19) \
	X(METER, 20) X(CONTEXT, 21) X(OVERHEAD, 22) X(WAKER, 23) X(WAIT, 24) X(ASLEEP, 25) \
	X(CONTEND, 26) X(ACQUIRE, 27)
/* clang-format on */
#define TAG_BURST 28 /* several events of type CONTEXT, in format 2: see burst.h */

/* A context's name is stored times this, plus what its window has. */
#define CONTEXT_FORMS 4
enum context_form {
	CONTEXT_RESTATED, /* no entry, and no border */
	CONTEXT_RETURNED, /* a border */
	CONTEXT_ENTERED, /* one of each */
	CONTEXT_SUMMED, /* their numbers follow */
};

#define RECENT_COUNT 128
#define RECENT_NEW 0x80

/* Values that come again and again, such as threads, cost one byte once they are here. */
struct recent {
	uint64_t values[RECENT_COUNT];
};

/*
 * With the values of its last reading, this is what a CPU's next event is written relative to.
 * RECORD_CPU_STATE restates it in each chunk.
 */
struct cpu_codec {
	uint64_t thread; /* see thread_key() */
	uint64_t reading_ns;
	uint64_t sp;
	enum role role;
	uint32_t domain; /* in the catalog, like the next */
	uint32_t context;
};

/* Starts afresh with each chunk. */
struct chunk_codec {
	uint64_t time_ns;
	uint64_t highest_stack; /* of the ids that its events have used */
	struct recent threads, bases, qualities;
};

/* A thread's ids in one word, laid out as in an event, so that one load fetches both. */
static inline uint64_t thread_key(int32_t pid, int32_t tid)
{
	return pair_key(tid, pid);
}

static inline int32_t key_tid(uint64_t key)
{
	return (int32_t)(uint32_t)(key >> 32);
}

static inline int32_t key_pid(uint64_t key)
{
	return (int32_t)(uint32_t)key;
}

/* The file has the tid's distance from the pid instead, which is usually small. */
static inline uint64_t thread_to_file(uint64_t key)
{
	return pair_key((uint32_t)key_tid(key) - (uint32_t)key_pid(key), key_tid(key));
}

static inline uint64_t thread_from_file(uint64_t number)
{
	return pair_key(number, number - (number >> 32));
}

static inline void cpu_codec_switch(struct cpu_codec *cpu, const struct context_switch *change)
{
	cpu->thread = thread_key(change->next_pid, change->next_tid);
	cpu->role = change->next_role;
}

/* What an event does to its CPU's state. */
static inline void cpu_codec_follow(struct cpu_codec *cpu, const struct event *event)
{
	if (event->type == EVENT_SWITCH) {
		cpu_codec_switch(cpu, &event->context_switch);
	} else if (event->type == EVENT_CURRENT) {
		cpu->thread = thread_key(event->pid, event->tid);
		cpu->role = event->role;
	} else if (event->type == EVENT_DOMAIN) {
		cpu->domain = event->domain;
	} else if (event->type == EVENT_CONTEXT) {
		cpu->context = event->context.name;
	} else if (event->type == EVENT_EXEC && event->reading) {
		cpu->thread = thread_key(event->pid, event->tid);
	}
}

static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ (0 - (number & 1));
}

#define MAX_VARINT_BYTES 10

static inline uint8_t *encode_varint(uint8_t *out, uint64_t value)
{
	/* Most steps of a time or a count take two bytes. */
	if (likely(value - 0x80 < 0x4000 - 0x80)) {
		uint16_t both = htole16(value + (value & ~0x7fULL) + 0x80);

		memcpy(out, &both, sizeof(both));
		return out + 2;
	}
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

/* Write the size of a @body, which starts at least MAX_VARINT_BYTES after @out, and then the body. */
static inline uint8_t *encode_sized(uint8_t *out, const uint8_t *body, const uint8_t *end)
{
	size_t size = end - body;

	return (uint8_t *)memmove(encode_varint(out, size), body, size) + size;
}

static inline void put_varint(byte_vec *out, uint64_t value)
{
	vec_reserve(out, out->count + MAX_VARINT_BYTES);
	out->count = encode_varint(out->items + out->count, value) - out->items;
}

static inline void put_text(byte_vec *out, const char *text)
{
	size_t size = strlen(text) + 1;

	vec_append(out, text, size);
}

static inline void put_record(byte_vec *out, unsigned int type, const byte_vec *body)
{
	vec_push(out, type);
	put_varint(out, body->count);
	vec_append(out, body->items, body->count);
}

/* A record that is written in place has a length of this many bytes, whatever its value. */
#define PADDED_LENGTH_BYTES 4

/* Returns where the body starts, for record_end(). */
static inline size_t record_begin(byte_vec *out, unsigned int type)
{
	vec_push(out, type);
	vec_extend(out, out->count + PADDED_LENGTH_BYTES);
	return out->count;
}

static inline void record_end(byte_vec *out, size_t start)
{
	uint8_t *length = out->items + start - PADDED_LENGTH_BYTES;

	for (int i = 0; i < PADDED_LENGTH_BYTES; i++)
		length[i] = ((out->count - start) >> 7 * i & 0x7f) |
			    (i + 1 < PADDED_LENGTH_BYTES ? 0x80 : 0);
}

/* A number below @limit. Any other marks @in as overrun, and gives 0. */
static inline uint64_t get_below(struct bytes *in, uint64_t limit)
{
	uint64_t value = bytes_varint(in);

	if (likely(value < limit))
		return value;
	in->overrun = true;
	return 0;
}

#endif
