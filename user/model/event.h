/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

/*
 * The one event model: what every source produces, and every view is made from.
 *
 * Any event with a reading closes a window, which is charged to its CPU's state from before the
 * event: thread, role, domain, region and context. Then the event takes effect.
 */

#include "util/error.h"

#define MAX_SLOTS 64 /* counters in a reading; a set of them has a bit for each */
#define MAX_SETS 32
#define MAX_CPUS 8192

#define CPU_UNKNOWN (-1)
#define PID_UNKNOWN (-1) /* as a MAP's pid: the kernel, mapped in every process */
#define TIME_UNKNOWN UINT64_MAX

enum arch {
	ARCH_UNKNOWN,
	ARCH_X86_64,
	ARCH_ARM64
};

/* Recordings store the values of the enums below: add new ones at the end. */

/* Where a thread's windows go in the ledger. */
enum role {
	ROLE_TARGET,
	ROLE_OTHER,
	ROLE_IDLE
};

/* Why a thread left its CPU. */
enum leave_reason {
	LEAVE_UNKNOWN,
	LEAVE_PREEMPTED,
	LEAVE_BLOCKED,
	LEAVE_DEAD
};

enum reading_cause {
	READING_START, /* a CPU's first reading of a run: it closes no window */
	READING_STOP,
	READING_REQUESTED, /* an interval */
	READING_CPU_OFFLINE,
	READING_CPU_ONLINE,
	READING_AFTER_LOSS,
	READING_PAUSE,
	READING_RESUME,
	READING_CAUSE_COUNT
};

/* What a thread that blocks is waiting for. */
enum wait_reason {
	REASON_NONE, /* it is not waiting */
	REASON_UNKNOWN, /* the input does not say */
	REASON_SLEEP,
	REASON_LOCK,
	REASON_IO,
	REASON_POLL,
	REASON_CHILD,
	REASON_OTHER,
	REASON_COUNT
};

/* How the unwinder found a caller. Recordings hold these numbers, so a new one goes last. */
enum unwind_method {
	METHOD_NONE, /* no step was taken */
	METHOD_EH_FRAME,
	METHOD_DEBUG_FRAME,
	METHOD_SIGNAL_FRAME,
	METHOD_RECORDED, /* a call chain that came with the sample */
	METHOD_INSTRUCTIONS, /* no CFI: the code itself shows where its return address is */
	METHOD_LINK_REGISTER,
	METHOD_FRAME_POINTER,
	METHOD_SFRAME,
	METHOD_TRUSTED_FP, /* a frame pointer with nothing for it but --call-graph fp */
	METHOD_GO_TABLE,
	METHOD_COUNT
};

/* The one that is more in doubt. */
static inline enum unwind_method unwind_method_worse(enum unwind_method a, enum unwind_method b)
{
	static const uint8_t doubts[METHOD_COUNT] = {
		[METHOD_EH_FRAME] = 1,	   [METHOD_DEBUG_FRAME] = 2,   [METHOD_SFRAME] = 3,
		[METHOD_GO_TABLE] = 4,	   [METHOD_SIGNAL_FRAME] = 5,  [METHOD_RECORDED] = 6,
		[METHOD_INSTRUCTIONS] = 7, [METHOD_LINK_REGISTER] = 8, [METHOD_FRAME_POINTER] = 9,
		[METHOD_TRUSTED_FP] = 10,
	};

	return doubts[a] > doubts[b] ? a : b;
}

/* Why a stack ends where it does. */
enum stack_end {
	END_UNKNOWN, /* the input does not say */
	END_COMPLETE,
	END_STACK_LIMIT, /* the copy stopped at --max-stack */
	END_STACK_MISSING, /* the copy lacks the memory that a rule needs */
	END_SHED, /* the buffers had no room for the copy */
	END_NO_MAPPING,
	END_NO_BINARY,
	END_NO_CFI,
	END_BAD_CFI,
	END_BAD_FRAME, /* junk in the registers or the stack */
	END_32_BIT,
	END_DEPTH_LIMIT,
	END_TIME_LIMIT, /* the copy ran out of time */
	END_LEFT_OUT, /* by a wrong hint */
	END_COUNT
};

#define MAX_REGISTERS 33

/* Copied user memory, from @address upwards. */
struct stack_piece {
	uint64_t address;
	uint64_t size;
	const uint8_t *data;
};

/*
 * Frame records (hints.h) that stand in for the memory around them. A link has one record's return
 * address, and the distance to the record that its frame pointer leads to.
 */
struct frame_chain {
	uint64_t first; /* the addresses of the first link's record, and of the last's */
	uint64_t last;
	const uint64_t *links;
	uint32_t count;
};

#define LINK_CALLER_MASK ((1ULL << 48) - 1)
#define LINK_STEP_SHIFT 45
#define LINK_STEP_MASK 0x3fff8ULL
#define LINK_DOUBTED (1ULL << 63) /* it matters only to the copy */

static inline uint64_t link_caller(uint64_t link)
{
	return link & LINK_CALLER_MASK;
}

/* 0 if the frame pointer is 0. */
static inline uint64_t link_step(uint64_t link)
{
	return link >> LINK_STEP_SHIFT & LINK_STEP_MASK;
}

/* What the unwinder makes a stack from. Each part is optional. */
struct raw_stack {
	/* Recorded chains, innermost first: an interrupted PC, then return addresses. */
	const uint64_t *kernel_chain;
	uint32_t kernel_depth;
	const uint64_t *user_chain;
	uint32_t user_depth;

	/*
	 * User registers by DWARF number (x86-64: 0 to 15; arm64: x0 to x30, then sp), with a bit
	 * in register_mask for each one given. 0 means no user context.
	 */
	uint64_t register_mask;
	uint64_t registers[MAX_REGISTERS];
	uint64_t user_pc;
	uint64_t pac_mask; /* arm64: the bits to strip from a return address */

	const struct stack_piece *pieces; /* in any order */
	uint32_t piece_count;
	struct frame_chain chain;
	const uint32_t *forecast; /* see forecast.h; or NULL */
	bool hit_limit; /* the live stack went on past the copy */
	bool out_of_time;
	bool shed;
	bool is_32_bit;
	bool in_guest; /* the stack is the one frame "[guest]" */
	bool kernel_only; /* known to have no user context: the kernel chain is all of it */
	bool kernel_chain_cut;
};

/* A sample's stack, or that of a thread that blocks. */
struct call_stack {
	const struct raw_stack *raw; /* if set, the unwinder replaces it with the fields below */
	uint32_t id; /* in the catalog; 0 for none */
	uint8_t end; /* enum stack_end */
	uint8_t last_method; /* enum unwind_method */
	uint8_t worst_method;
	uint64_t pc; /* run-time addresses, set by the source; 0 when unknown */
	uint64_t sp;
};

/* An imported sample's own value for one counter. */
struct sample_value {
	uint32_t counter;
	uint64_t value;
};

#define MAX_BUILD_ID 32

struct build_id {
	uint8_t size; /* 0 when unknown */
	uint8_t bytes[MAX_BUILD_ID];
};

/* A range of executable memory. It replaces whatever it overlaps. */
struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint32_t binary; /* in the catalog; if 0, the unwinder finds it from the fields below */
	const char *path; /* as the kernel gives it: "/bin/sh", "[vdso]", "//anon" */
	const struct build_id *build_id; /* or NULL */
	uint64_t device; /* with the inode, 0 when unknown */
	uint64_t inode;
};

#define MAX_BLOCK_LENGTH 512
#define MAX_TALLY_BLOCKS 4096 /* in one event */

/*
 * A block is a run of instructions. The table of stacks holds it, with the first instruction as the
 * outermost frame, so the part of it before a fault is one of its parents.
 */
struct block_count {
	uint32_t block;
	uint64_t executions;
};

struct context_switch {
	int32_t next_pid; /* PID_UNKNOWN when only the leaver is known */
	int32_t next_tid;
	enum role next_role;
	enum leave_reason reason;
};

/* A border is an entry to a context, or an exit from one. An OVERHEAD is that of so many. */
#define OVERHEAD_BORDERS 8

struct wait {
	uint64_t lock; /* its address, or 0 */
	uint32_t lock_name; /* of the symbol that holds it, or 0 */
	uint32_t context; /* WAIT: the thread's */
	enum wait_reason reason; /* WAIT */
	bool wants_name; /* the stack stage is to look the lock up */
};

/* Who woke a thread. */
struct waker {
	uint64_t time_ns;
	uint32_t thread; /* in the catalog; 0 if it was an interrupt, or is unknown */
	uint32_t interrupt; /* its context */
	uint32_t stack; /* or 0 */
	int16_t cpu;
	bool is_target;
};

/* Recordings and raw files store these values. */
enum meter_flag {
	METER_FINAL = 1 << 0, /* the run's last reading */
	METER_STOPPED = 1 << 1, /* some part of it has not counted throughout */
};

/* What a meter (meters.h) has counted since its run began, pauses left out. */
struct meter_reading {
	uint32_t index; /* in the catalog */
	uint32_t flags; /* enum meter_flag */
	uint64_t count; /* before the scale */
	uint64_t measured_ns;

	/* Filled in by the tagger: the step from the reading before. */
	uint64_t since_ns;
	double per_second; /* NAN if nothing was measured in it */
};

enum event_type {
	EVENT_RUN_BEGIN, /* the catalog's last run starts; threads and CPUs start afresh */
	EVENT_RUN_END, /* that run's results are in the catalog */
	EVENT_SAMPLE,
	EVENT_READING,
	EVENT_SWITCH, /* pid and tid leave the CPU */
	EVENT_CURRENT, /* restates who is on the CPU: pid, tid and role */
	EVENT_WAKEUP, /* pid and tid become runnable; cpu is the waker's */
	EVENT_DOMAIN, /* holds for the CPU's windows that close after it */
	EVENT_REGION, /* pid and tid enter a region */
	EVENT_MAP,
	EVENT_UNMAP_ALL, /* pid has begun an exec; or if it is unknown, mappings have been lost */
	EVENT_KERNEL_SYMBOL, /* a BPF program: the map's path is its name, or "" when it goes */
	EVENT_MODULE_UNLOAD, /* a kernel module has given up the map's addresses */
	EVENT_FORK, /* pid and tid are the new thread's */
	EVENT_EXEC,
	EVENT_RENAME, /* also gives a thread its first name */
	EVENT_EXIT,
	EVENT_LOSS, /* records were dropped; the CPU's next window is lost */
	EVENT_INTERVAL, /* every CPU has just taken the reading that ends an interval */
	EVENT_BLOCK, /* the stack stage puts this code's id in the event's stack, and keeps the event */
	EVENT_TALLY, /* what a target has executed since its last TALLY, by an emulator's count */
	EVENT_TURN, /* from here on, that set of counters has the turn on this CPU */
	EVENT_STROBE, /* a short window opens here, and the next reading closes it; the stack is one frame */
	EVENT_METER, /* of the whole machine: it has no CPU or thread, and no filter applies */
	EVENT_CONTEXT, /* the CPU's from here on; it is kept up to date only while that is measured */
	EVENT_OVERHEAD, /* what this CPU counts in OVERHEAD_BORDERS borders alone */
	EVENT_WAKER, /* made the WAKEUP that follows; without one, it was the CPU's thread */
	EVENT_WAIT, /* why pid and tid block, in the SWITCH or the ASLEEP that follows */
	EVENT_ASLEEP, /* they have been blocked since counting began or resumed; cpu is their last */
	EVENT_CONTEND, /* they find a lock of the kernel's taken */
	EVENT_ACQUIRE, /* they get it, or give up */
	EVENT_NAMED, /* anything else, for dump */
	EVENT_TYPE_COUNT
};

/*
 * Pointers in an event are valid only during the call that passes it. Names are string ids in the
 * catalog. The idle task has tid 0.
 */
struct event {
	enum event_type type;
	bool implied; /* a NAMED event shows the same record, so dump leaves this one out */
	int32_t cpu; /* below MAX_CPUS, or CPU_UNKNOWN */
	int32_t pid; /* or PID_UNKNOWN */
	int32_t tid;
	uint64_t time_ns; /* or TIME_UNKNOWN */
	const uint64_t *reading; /* cumulative, one value a slot of the run; or NULL */
	struct call_stack stack; /* SAMPLE; under --off-cpu, also the events of waits */

	union {
		struct {
			/* With a reading: the slot that overflowed. */
			uint32_t trigger_slot;
			/* Without one: the sample's own values. */
			uint32_t value_count;
			const struct sample_value *values;
		} sample;
		enum reading_cause cause; /* READING */
		struct context_switch context_switch; /* SWITCH */
		enum role role; /* CURRENT */
		struct {
			uint32_t name; /* 0 leaves the region */
			bool restated; /* after a loss: it counts as no entry */
		} region;
		uint32_t domain; /* DOMAIN and ASLEEP */
		struct {
			uint32_t name;
			uint32_t entries; /* in the window that it opens */
			uint32_t borders; /* entries, and returns from an inner context */
		} context;
		const uint64_t *overhead; /* OVERHEAD: a value for each slot */
		struct wait wait; /* WAIT, CONTEND and ACQUIRE */
		uint32_t interrupt; /* WAKER: its context, which hit pid and tid; or 0 */
		struct waker waker; /* WAKEUP: filled in by the tagger */
		uint32_t set; /* TURN: from 1; or 0 for none */
		bool is_blank; /* STROBE: the window holds little but the interrupt's own counts */
		struct mapping map; /* MAP, KERNEL_SYMBOL and MODULE_UNLOAD */
		struct {
			int32_t parent_pid;
			int32_t parent_tid;
		} fork;
		struct {
			uint32_t comm; /* 0 keeps the name */
			int32_t old_tid; /* differs from tid when a non-leader called exec; or 0 */
			bool keeps_mappings; /* they are already the new program's */
		} exec;
		struct meter_reading meter; /* METER */
		uint32_t comm; /* RENAME */
		uint64_t lost_records; /* LOSS */
		struct {
			uint64_t address;
			uint32_t length; /* from 1 to MAX_BLOCK_LENGTH */
			const uint8_t *sizes; /* of each instruction */
		} block;
		struct {
			uint32_t domain; /* the thread's at the time, whatever it is now */
			uint32_t region;
			uint32_t count;
			const struct block_count *blocks;
		} tally;
		struct {
			const char *name;
			const char *detail;
		} named;
	};

	/* Filled in by the tagger; sources leave them alone. */
	struct {
		uint32_t thread; /* of pid and tid, in the catalog; 0 when unknown */
		uint32_t running; /* the CPU's thread before the event; else the same as thread */
		uint32_t next_thread; /* SWITCH; and EXEC, after which the thread is a new entry */
		int32_t migrated_from; /* SWITCH: next_thread's last CPU, if another; or CPU_UNKNOWN */
		uint32_t domain; /* of the CPU; a DOMAIN event has the new one */
		uint32_t region; /* of the thread, before the event */
		uint32_t context; /* of the CPU, before the event; 0 when unknown */
		enum role role; /* of the CPU's thread, before the event */
		bool selected; /* the filters keep this event */
		bool was_asleep; /* WAKEUP: since counting began, though no ASLEEP said so */
	} tags;
};

/* An event of @type about which nothing else is known yet. */
static inline struct event event_of(enum event_type type)
{
	return (struct event){ .type = type,
			       .cpu = CPU_UNKNOWN,
			       .pid = PID_UNKNOWN,
			       .tid = PID_UNKNOWN,
			       .time_ns = TIME_UNKNOWN };
}

/* Whether it says where code lies. Such an event may bear any time, and come from any CPU. */
static inline bool event_places_code(const struct event *event)
{
	return event->type >= EVENT_MAP && event->type <= EVENT_MODULE_UNLOAD;
}

const char *event_type_name(enum event_type type);
const char *unwind_method_name(enum unwind_method method);
const char *stack_end_name(enum stack_end end);
const char *wait_reason_name(enum wait_reason reason); /* NULL for REASON_NONE */
const char *arch_name(enum arch arch);

/* Takes uname's spellings and ours. */
enum arch arch_from_name(const char *name);

#define BUILD_ID_TEXT_SIZE (2 * MAX_BUILD_ID + 1)

/* Lower-case hexadecimal; "" when unknown. Returns @out. */
const char *build_id_text(const struct build_id *id, char out[BUILD_ID_TEXT_SIZE]);
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif
