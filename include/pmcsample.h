/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of pmcsample.ko: sessions, buffers and records.
 *
 *	open(PMCSAMPLE_DEVICE, O_RDWR)	needs CAP_PERFMON or CAP_SYS_ADMIN, else EPERM
 *	PMCSAMPLE_GET_INFO		check abi_version before anything else
 *	PMCSAMPLE_SETUP			claim the machine's one session; create counters and buffers
 *	mmap()				the control area and the buffers
 *	PMCSAMPLE_START			then poll() and drain; PAUSE, RESUME and READ at will
 *	PMCSAMPLE_STOP			then drain what is left; GET_STATUS has the totals
 *	munmap(), close()		the last of these frees everything, in any state
 *
 * Terms:
 *	collector	the process that calls SETUP, and drains the buffers
 *	target		a thread that the session profiles
 *	trigger		a counter with a period, whose overflows cause samples
 *	reading		the value of every counter of one CPU at one moment
 *	window		what a CPU counted between two successive readings
 *	domain		what a CPU is working for: the idle task, a cgroup or a KVM guest
 *	region		a part of a program, which it names with pmcmark.h
 *	context		what a CPU is in: a thread's own code, a system call, an interrupt or a softirq
 *	set		counters that take their turn on the PMU together
 *	measured CPU	one in the session's CPU mask; only these have counters
 *
 * An open file runs one session, once. Fields are native-endian. Reserved fields and unknown flags
 * must be zero. Times are CLOCK_MONOTONIC nanoseconds of the initial time namespace, like perf's.
 *
 * Thread and process ids, in both directions, are those of the pid namespace of the process that
 * called SETUP. A thread that it cannot see has PMCSAMPLE_ID_FOREIGN set in its ids and is never a
 * target. The idle task is 0.
 */
#ifndef PMCSAMPLE_H
#define PMCSAMPLE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMCSAMPLE_DEVICE "/dev/pmcsample"

/* Changes only when old programs would break. Additions get a feature bit instead. */
#define PMCSAMPLE_ABI_VERSION 1

#define PMCSAMPLE_MAX_COUNTERS 8
#define PMCSAMPLE_MAX_WIDE_COUNTERS 32 /* with PMCSAMPLE_FEATURE_WIDE */
#define PMCSAMPLE_MAX_SETS 32
#define PMCSAMPLE_MAX_KERNEL_FRAMES 128
#define PMCSAMPLE_MAX_STACK_BYTES (64U << 20)
#define PMCSAMPLE_MIN_BUFFER_BYTES (64U << 10)
#define PMCSAMPLE_MAX_BUFFER_BYTES (1U << 30)
#define PMCSAMPLE_MAX_RATE_HZ 50000 /* of one trigger on one CPU */
#define PMCSAMPLE_MIN_CLOCK_PERIOD_NS (1000000000 / PMCSAMPLE_MAX_RATE_HZ)
#define PMCSAMPLE_MAX_PERIOD (1ULL << 40)
#define PMCSAMPLE_MAX_REGIONS 1024 /* distinct names in a session */
#define PMCSAMPLE_REGION_BYTES 64 /* with the NUL; longer names are cut */
#define PMCSAMPLE_PATH_BYTES 2048 /* with the NUL; deeper components are left out */
#define PMCSAMPLE_COMM_BYTES 16

#define PMCSAMPLE_ID_FOREIGN 0x40000000U

/* ---- The module ---- */

#define PMCSAMPLE_FEATURE_CGROUPS (1U << 0) /* without it, every cgroup domain is "/" */
#define PMCSAMPLE_FEATURE_MARKS (1U << 1)
#define PMCSAMPLE_FEATURE_OFF_CPU (1U << 2)
#define PMCSAMPLE_FEATURE_FREQUENCY (1U << 3)
#define PMCSAMPLE_FEATURE_NAMES (1U << 4)
#define PMCSAMPLE_FEATURE_STRETCH_ALL (1U << 5)
#define PMCSAMPLE_FEATURE_RESERVE (1U << 6)
#define PMCSAMPLE_FEATURE_TALLY (1U << 7)
#define PMCSAMPLE_FEATURE_WIDE (1U << 8) /* more_counters, and GET_WIDE_STATUS */
#define PMCSAMPLE_FEATURE_SETS (1U << 9)
#define PMCSAMPLE_FEATURE_STROBE (1U << 10)
#define PMCSAMPLE_FEATURE_CONTEXTS (1U << 11)
#define PMCSAMPLE_FEATURE_WAITS (1U << 12) /* the session's flag, and GET_SLEEPER */
#define PMCSAMPLE_FEATURE_TRACEPOINTS (1U << 13) /* as counters */
#define PMCSAMPLE_FEATURE_PROCESSES (1U << 14) /* ADD_PROCESS */
#define PMCSAMPLE_FEATURE_TOTALS (1U << 15)
#define PMCSAMPLE_FEATURE_HINTS (1U << 16)

enum pmcsample_arch {
	PMCSAMPLE_ARCH_X86_64 = 1,
	PMCSAMPLE_ARCH_ARM64 = 2,
};

/* This structure and its ioctl stay the same in every ABI version. */
struct pmcsample_info {
	__u32 abi_version;
	__u32 features;
	__u32 arch; /* enum pmcsample_arch */
	__u32 nr_cpus; /* the highest possible CPU number, plus one */
	__u32 nr_regs; /* user registers in a sample */
	__u32 owner_pid; /* the pid that has or has reserved the session, or 0 */
	__u64 pac_mask; /* arm64: the bits of a user return address that hold its signature */
	__u64 reserved[4];
};

/*
 * NAME_ADDRESS turns a kernel, module or BPF @address into "name+0xOFFSET/0xSIZE [module]". It
 * gives "0x..." if the address has no name, or if the name may be that of newer code: that is, if a
 * module has freed code there since @time_ns, or since the latest START if that is later.
 */
struct pmcsample_name {
	__u64 address;
	__u64 time_ns;
	char text[640];
};

/* ---- Setting up a session ---- */

#define PMCSAMPLE_TYPE_ABSENT 0xffffffffU /* this CPU lacks the event; it reads 0 there */

/* As in struct perf_event_attr. Only events that count one CPU's own work are accepted. */
struct pmcsample_event {
	__u32 type;
	__u32 reserved;
	__u64 config;
	__u64 config1;
	__u64 config2;
};

#define PMCSAMPLE_COUNTER_EXCLUDE_USER (1U << 0)
#define PMCSAMPLE_COUNTER_EXCLUDE_KERNEL (1U << 1)
#define PMCSAMPLE_COUNTER_EXCLUDE_HV (1U << 2)
#define PMCSAMPLE_COUNTER_EXCLUDE_GUEST (1U << 3)
#define PMCSAMPLE_COUNTER_EXCLUDE_HOST (1U << 4)
#define PMCSAMPLE_COUNTER_FREQUENCY (1U << 5) /* period is in Hz; the module finds the mean */

/*
 * A counter with a period is a trigger. Each of its periods is drawn uniformly from within 50% of
 * the mean, and is at least what the driver allows. If a CPU's overflows come faster than
 * PMCSAMPLE_MAX_RATE_HZ, or take too much of its time, periods are stretched (made longer): there
 * are fewer samples, but no count is lost. Software events other than the clocks are stretched only
 * with PMCSAMPLE_SESSION_STRETCH_ALL. A trigger's samples are only in the modes that it counts.
 *
 * A PMU's counter that is no trigger may be in sets. Its value then stands still, except in windows
 * during which one of them has its turn: see PMCSAMPLE_ROTATE.
 */
struct pmcsample_counter {
	struct pmcsample_event event;
	__u64 cpu_events; /* 0, or the address of info.nr_cpus events that replace @event by CPU */
	__u64 period; /* 0 to count only */
	__u32 flags;
	union {
		__u32 sets; /* bit n - 1 for set n; 0 to count throughout */
		__u32 reserved; /* its name without PMCSAMPLE_FEATURE_SETS */
	};
};

/* The process that calls SETUP, with all its threads, is never a target. */
enum pmcsample_target {
	PMCSAMPLE_TARGET_ALL = 0,
	/* a process from its first exec after START, and its descendants */
	PMCSAMPLE_TARGET_COMMAND = 1,
	/* a process, and the descendants that it forks after START */
	PMCSAMPLE_TARGET_PROCESS = 2,
	/* whatever is in a v2 cgroup or below it */
	PMCSAMPLE_TARGET_CGROUP = 3,
};

#define PMCSAMPLE_SESSION_IDLE (1U << 0) /* the idle task is a target too */
#define PMCSAMPLE_SESSION_OFF_CPU (1U << 1) /* write BLOCK records */
#define PMCSAMPLE_SESSION_WAKEUPS (1U << 2) /* write WAKEUP records */
#define PMCSAMPLE_SESSION_PAUSED (1U << 3) /* start paused */
#define PMCSAMPLE_SESSION_STRETCH_ALL (1U << 4) /* stretch the periods of software events too */
#define PMCSAMPLE_SESSION_TALLY (1U << 5) /* signal to an emulator: see pmcsample_tally.h */
#define PMCSAMPLE_SESSION_CONTEXTS (1U << 6) /* write CONTEXT records; not with a strobe */
/* With WAKEUPS, write WAKER records; with OFF_CPU, WAIT, CONTEND and ACQUIRE records. */
#define PMCSAMPLE_SESSION_WAITS (1U << 7)
/* Write TOTAL records, and no SWITCH or MARK. Not with a trigger, OFF_CPU, TALLY or CONTEXTS. */
#define PMCSAMPLE_SESSION_TOTALS (1U << 8)
#define PMCSAMPLE_SESSION_HINTS (1U << 9) /* leave out locals: see struct pmcsample_chain */

/* Why SETUP failed, and the errno that goes with it. @ names a field of pmcsample_error. */
enum pmcsample_cause {
	PMCSAMPLE_CAUSE_NONE = 0, /* errno says it all: ENOMEM, EFAULT, EALREADY */
	PMCSAMPLE_CAUSE_FIELD = 1, /* EINVAL: a value out of range, or a reserved bit set */
	PMCSAMPLE_CAUSE_BUSY = 2, /* EBUSY: @owner_pid has a session */
	/* ESRCH, EBADF: no such process or v2 cgroup. EINVAL: the process is the caller */
	PMCSAMPLE_CAUSE_TARGET = 3,
	/* ENODEV: @cpu cannot exist; or, if it is -1, no CPU in the mask is online */
	PMCSAMPLE_CAUSE_CPUS = 4,
	PMCSAMPLE_CAUSE_RATE = 5, /* ERANGE: @counter's period or frequency is out of range */
	PMCSAMPLE_CAUSE_EVENT = 6, /* perf's errno: the kernel refused @counter on @cpu */
	/* EOPNOTSUPP: @counter is an uncore event, ftrace's function event or the like */
	PMCSAMPLE_CAUSE_UNCHARGEABLE = 7,
	PMCSAMPLE_CAUSE_NO_FIT = 8, /* ENOSPC: the PMU of @cpu has no room for @counter */
	PMCSAMPLE_CAUSE_POLICY = 9, /* EPERM, EACCES: lockdown or a security module forbids it */
};

struct pmcsample_error {
	__u32 cause; /* enum pmcsample_cause */
	__s32 counter; /* index, or -1 */
	__s32 cpu; /* or -1 */
	__u32 owner_pid;
};

/* What to mmap(), MAP_SHARED. A child does not inherit the mappings. */
struct pmcsample_layout {
	__u64 control_bytes; /* at offset 0, read and write: nr_cpus struct pmcsample_control */
	__u64 data_offset; /* read only: CPU n's buffer is at data_offset + n * buffer_bytes */
	__u32 buffer_bytes; /* a power of two */
	__u32 subbuffer_bytes; /* a power of two; no record spans two sub-buffers */
};

struct pmcsample_setup {
	__u32 abi_version;
	__u32 flags; /* PMCSAMPLE_SESSION_* */
	__u32 target; /* enum pmcsample_target */
	__s32 target_id; /* a pid; a descriptor of the cgroup's directory; 0 for all */
	__u64 seed; /* for drawing the periods */
	__u64 cpu_mask; /* 0 to measure all; else an address: CPU n is bit n % 8 of byte n / 8 */
	__u32 cpu_mask_bytes; /* at most 8192 */
	__u32 max_stack_bytes; /* the most user stack that a sample copies; 0 for none */
	__u32 buffer_bytes; /* for each CPU, rounded up to a power of two; 0 for a default */
	__u32 nr_counters; /* at least 1; the rest of counters[] must be zero */
	struct pmcsample_counter counters[PMCSAMPLE_MAX_COUNTERS];
	union {
		struct {
			__u64 more_counters; /* 0, or the address of those beyond counters[] */
			__u64 strobe_period; /* 0, or see struct pmcsample_strobe */
		};
		__u64 reserved[4];
	};

	/* Written by the module, also on failure. After a failure SETUP may be tried again. */
	struct pmcsample_layout layout;
	struct pmcsample_error error;
};

/* ---- Totals ---- */

/* Which counters cannot be trusted. Bit n stands for counter n. A bit, once set, stays set. */
struct pmcsample_health {
	__u8 invalid; /* it stopped counting, or did not fit when its CPU returned */
	__u8 throttled; /* the kernel stopped it for a while: its count is a lower bound */
	__u8 absent; /* PMCSAMPLE_TYPE_ABSENT */
	__u8 host_only; /* its driver counts nothing in KVM guests, though that was asked for */
	__u8 reserved[4];
};

#define PMCSAMPLE_ALL_CPUS (-1)

/*
 * One CPU's figures, or their sum. After STOP they are final, and each total equals the sum of the
 * last readings. Before, they are as of each CPU's latest reading.
 */
struct pmcsample_status {
	__s32 cpu; /* in: a CPU number or PMCSAMPLE_ALL_CPUS. All the rest is output */
	__u32 nr_measured; /* CPUs that have counted */
	__u64 start_ns; /* just before the first reading */
	__u64 stop_ns; /* just after the last; 0 until then */
	__u64 totals[PMCSAMPLE_MAX_COUNTERS];
	struct pmcsample_health health;
	__u64 samples; /* SAMPLE records written */
	__u64 switches; /* SWITCH records written */
	__u64 lost_records; /* dropped for want of space; the sum of the LOSS records */
	__u64 shed_stacks; /* samples with PMCSAMPLE_STACK_SHED */
	__u64 skipped_samples; /* in a switch, a write or the wrong mode; no count is lost */
	__u64 stretched_periods; /* of targets: made longer, or late; no count is lost */
	__u64 throttles; /* times that the kernel stopped a trigger */
	__u64 dropped_marks; /* targets' marks that found the buffer or the name table full */

	/* Always 0, for unknown: kernel.perf_event_max_sample_rate is the collector's to watch. */
	__u32 rate_cap_before;
	__u32 rate_cap_lowered;
	__u32 rate_cap_after;
	__u32 reserved0;
	__u64 reserved[4];
};

/* The same for every counter, where the structures above have room for the first few. */
struct pmcsample_wide_health {
	__u32 invalid;
	__u32 throttled;
	__u32 absent;
	__u32 host_only;
};

struct pmcsample_wide_status {
	struct pmcsample_status status;
	struct pmcsample_wide_health health;
	__u64 totals[PMCSAMPLE_MAX_WIDE_COUNTERS];
};

#define PMCSAMPLE_IOCTL 0xB9
#define PMCSAMPLE_GET_INFO _IOR(PMCSAMPLE_IOCTL, 0x20, struct pmcsample_info)
#define PMCSAMPLE_SETUP _IOWR(PMCSAMPLE_IOCTL, 0x21, struct pmcsample_setup)
/*
 * These five take a reading on every measured CPU, and return once it is committed. The argument is
 * NULL, or receives a time just after the last of those readings. EINVAL in the wrong state; PAUSE
 * when paused and RESUME when running just take the readings.
 */
#define PMCSAMPLE_START _IOR(PMCSAMPLE_IOCTL, 0x22, __u64)
#define PMCSAMPLE_STOP _IOR(PMCSAMPLE_IOCTL, 0x23, __u64)
#define PMCSAMPLE_PAUSE _IOR(PMCSAMPLE_IOCTL, 0x24, __u64)
#define PMCSAMPLE_RESUME _IOR(PMCSAMPLE_IOCTL, 0x25, __u64)
#define PMCSAMPLE_READ _IOR(PMCSAMPLE_IOCTL, 0x26, __u64)
#define PMCSAMPLE_GET_STATUS _IOWR(PMCSAMPLE_IOCTL, 0x27, struct pmcsample_status)
/* Needs no session, but CAP_SYSLOG, as the addresses in /proc/kallsyms do. */
#define PMCSAMPLE_NAME_ADDRESS _IOWR(PMCSAMPLE_IOCTL, 0x28, struct pmcsample_name)

/*
 * For a series of sessions: until this file is closed, SETUP fails with EBUSY in every other
 * process. It fails with EBUSY itself if there is a session or a reservation.
 */
#define PMCSAMPLE_RESERVE _IO(PMCSAMPLE_IOCTL, 0x29)
#define PMCSAMPLE_GET_WIDE_STATUS _IOWR(PMCSAMPLE_IOCTL, 0x2a, struct pmcsample_wide_status)

/*
 * Give the turn to the set whose number, from 1, is the argument. On each CPU one reading ends the last
 * turn, and another begins this one. No set has the turn after START, or on a CPU that has just come
 * online. A counter that does not fit becomes invalid. EINVAL unless the session is running.
 */
#define PMCSAMPLE_ROTATE _IO(PMCSAMPLE_IOCTL, 0x2b)

/*
 * Before START, add the process whose pid is the argument to a PMCSAMPLE_TARGET_PROCESS. It fails as
 * PMCSAMPLE_CAUSE_TARGET does.
 */
#define PMCSAMPLE_ADD_PROCESS _IO(PMCSAMPLE_IOCTL, 0x2c)

/*
 * Describe the thread header.tid, which may have blocked before the session began. ESRCH unless it is
 * a target that is asleep, and last ran on a measured CPU.
 */
#define PMCSAMPLE_GET_SLEEPER _IOWR(PMCSAMPLE_IOCTL, 0x2d, struct pmcsample_sleeper)

/* ---- Buffers ---- */

#define PMCSAMPLE_COMMIT_WRITING 1ULL
#define PMCSAMPLE_CLOCK_SLACK_NS 1000000

/*
 * Positions count bytes since SETUP; position p is at offset p & (buffer_bytes - 1). Whole records
 * lie from @consumed up to @commit, and stay untouched until @consumed passes them. A CPU that has
 * never been online has no buffer: its commit is 0, and touching its part of the mapping is SIGBUS.
 *
 * To merge the CPUs in time order, a collector needs each one's watermark: a time before which it
 * will commit no more records. Read the clock, then load @commit. If PMCSAMPLE_COMMIT_WRITING is
 * clear, the watermark is that time less PMCSAMPLE_CLOCK_SLACK_NS. If it is set, keep the CPU's
 * previous watermark, or the time of its last record if that is later.
 *
 * The module stores @commit with release, after the records. Load it with acquire, or you may read
 * a record that is half written. Store @consumed with release, after reading the records: the
 * module loads it with acquire, and then overwrites them.
 *
 * poll() gives POLLIN while some buffer is a quarter full, once after a CPU has come online, and
 * (with POLLHUP) after STOP. Use a timeout: a quiet buffer wakes nobody.
 */
struct pmcsample_control {
	__u64 commit; /* the module's; mask off PMCSAMPLE_COMMIT_WRITING to get the position */
	__u64 onlines; /* times that the CPU has come online since START */
	__u64 reserved0[6];
	__u64 consumed; /* the collector's */
	__u64 reserved1[7];
};

/* ---- Records ---- */

/*
 * Each CPU's records are in time order. Skip those of an unknown type.
 *
 * Types marked (R) start with struct pmcsample_reading. A reading closes the window since the CPU's
 * previous one, which belongs to the thread, role and domain stated BEFORE the record. Then the
 * record takes effect: its tid, pid and role describe the CPU from here on.
 *
 * The comments name the structure of each type; "+" means that it follows the reading's values.
 */
enum pmcsample_type {
	PMCSAMPLE_RECORD_PAD = 1, /* fills a sub-buffer; may be only 8 bytes, with no time */
	PMCSAMPLE_RECORD_CPU = 2, /* header only: opens each sub-buffer; tid is the CPU's number */
	PMCSAMPLE_RECORD_CURRENT = 3, /* (R) detail is enum pmcsample_reason */
	PMCSAMPLE_RECORD_SWITCH = 4, /* (R) names the next thread; detail is enum pmcsample_leave */
	PMCSAMPLE_RECORD_SAMPLE = 5, /* (R) + pmcsample_sample; detail is the trigger's index */
	PMCSAMPLE_RECORD_BLOCK = 6, /* (R) + pmcsample_sample: a target blocks; SWITCH follows */
	PMCSAMPLE_RECORD_STACK = 7, /* pmcsample_stack */
	PMCSAMPLE_RECORD_MARK = 8, /* (R) + pmcsample_mark */
	PMCSAMPLE_RECORD_EXEC = 9, /* (R) + pmcsample_exec; role may have become target */
	PMCSAMPLE_RECORD_DOMAIN = 10, /* pmcsample_domain */
	PMCSAMPLE_RECORD_CGROUP = 11, /* pmcsample_cgroup */
	PMCSAMPLE_RECORD_WAKEUP = 12, /* header only: target tid became runnable, on any CPU */
	PMCSAMPLE_RECORD_THREAD = 13, /* pmcsample_task: names a thread that was not seen to fork */
	PMCSAMPLE_RECORD_FORK = 14, /* pmcsample_task: the child, which is runnable from here on */
	PMCSAMPLE_RECORD_RENAME = 15, /* pmcsample_task */
	/* pmcsample_task; the thread runs on until a switch with PMCSAMPLE_LEAVE_DEAD */
	PMCSAMPLE_RECORD_EXIT = 16,
	PMCSAMPLE_RECORD_LOSS = 17, /* pmcsample_loss */
	PMCSAMPLE_RECORD_HEALTH = 18, /* pmcsample_health_change */
	PMCSAMPLE_RECORD_UNLOAD = 19, /* pmcsample_unload */
	PMCSAMPLE_RECORD_STROBE = 20, /* (R) + pmcsample_strobe */
	PMCSAMPLE_RECORD_CONTEXT = 21, /* pmcsample_context */
	PMCSAMPLE_RECORD_IRQ = 22, /* pmcsample_irq */
	PMCSAMPLE_RECORD_OVERHEAD = 23, /* pmcsample_overhead */
	PMCSAMPLE_RECORD_WAKER = 24, /* pmcsample_waker, in place of a WAKEUP */
	PMCSAMPLE_RECORD_WAIT = 25, /* pmcsample_wait: BLOCK follows */
	PMCSAMPLE_RECORD_CONTEND = 26, /* pmcsample_contention, and a pmcsample_sample */
	PMCSAMPLE_RECORD_ACQUIRE = 27, /* pmcsample_contention */
	PMCSAMPLE_RECORD_SLEEPER = 28, /* pmcsample_sleeper; never in a buffer */
	PMCSAMPLE_RECORD_TOTAL = 29, /* pmcsample_total; detail is enum pmcsample_role */
	PMCSAMPLE_RECORD_CHAIN = 30, /* pmcsample_chain */
};

struct pmcsample_header {
	__u8 type; /* enum pmcsample_type */
	__u8 detail; /* by type; else 0 */
	__u16 size; /* of the whole record: a multiple of 8 */
	__u32 tid; /* by type; else 0 */
	__u64 time_ns;
};

/* Whether a thread is a target. During a pause every thread is OTHER, the idle task too. */
enum pmcsample_role {
	PMCSAMPLE_ROLE_OTHER = 0,
	PMCSAMPLE_ROLE_TARGET = 1,
	PMCSAMPLE_ROLE_IDLE = 2,
};

/*
 * CPUs outside the mask write only CPU, PAD, MARK, EXEC, WAKEUP, FORK, RENAME, EXIT, LOSS, UNLOAD,
 * and WAKER with its THREAD, IRQ and STACK records. Their readings have this flag and zero values, and close no window.
 */
#define PMCSAMPLE_READING_UNMEASURED (1U << 0)

struct pmcsample_reading {
	struct pmcsample_header header;
	__u32 pid;
	__u8 role; /* enum pmcsample_role */
	__u8 flags;
	union {
		__u16 set; /* in a CURRENT record: the one that has the turn from here on; or 0 */
		__u16 reserved;
	};
	__u64 values[]; /* nr_counters: 0 at the CPU's first reading, and never decreasing */
};

/* Where the part marked "+" above starts. */
#define PMCSAMPLE_READING_BYTES(nr_counters)                                                       \
	(sizeof(struct pmcsample_reading) + (nr_counters) * sizeof(__u64))

/*
 * Why a CURRENT record, which states the running thread, was written. A measured CPU's first
 * reading is START or ONLINE. Its last is STOP, even if it is offline.
 */
enum pmcsample_reason {
	PMCSAMPLE_REASON_START = 0,
	PMCSAMPLE_REASON_STOP = 1,
	PMCSAMPLE_REASON_PAUSE = 2,
	PMCSAMPLE_REASON_RESUME = 3,
	PMCSAMPLE_REASON_REQUEST = 4, /* PMCSAMPLE_READ */
	PMCSAMPLE_REASON_OFFLINE = 5,
	PMCSAMPLE_REASON_ONLINE = 6, /* the values go on from OFFLINE's: nothing counts between */
	PMCSAMPLE_REASON_LOSS = 7, /* follows a LOSS record; its window is the lost one */
	PMCSAMPLE_REASON_CHANGE = 8, /* the running thread was found in another cgroup or role */
	PMCSAMPLE_REASON_ROTATE = 9,
};

/* How the previous thread left the CPU. */
enum pmcsample_leave {
	PMCSAMPLE_LEAVE_PREEMPTED = 0, /* still runnable; a yield too */
	PMCSAMPLE_LEAVE_BLOCKED = 1,
	PMCSAMPLE_LEAVE_DEAD = 2,
};

#define PMCSAMPLE_SAMPLE_KERNEL (1U << 0) /* pc is in the kernel */
#define PMCSAMPLE_SAMPLE_GUEST (1U << 1) /* a KVM guest ran: no pc, frames or registers */
#define PMCSAMPLE_SAMPLE_COMPAT (1U << 2) /* a 32-bit process: registers, but no stack */
#define PMCSAMPLE_SAMPLE_KERNEL_CUT (1U << 3) /* the kernel's chain has more frames than these */
#define PMCSAMPLE_SAMPLE_STACK_LATE (1U << 4) /* the copy of the stack ran out of time */
#define PMCSAMPLE_SAMPLE_STROBED (1U << 5) /* it closes the window that the last STROBE opened */

/* Why the copy of the user stack ends where it does. */
enum pmcsample_stack_end {
	PMCSAMPLE_STACK_NONE = 0, /* no user context, a 32-bit one, or max_stack_bytes is 0 */
	PMCSAMPLE_STACK_TOP = 1, /* the known top of the stack */
	PMCSAMPLE_STACK_ABSENT = 2, /* the top is unknown, and the copy ended in absent pages */
	PMCSAMPLE_STACK_LIMIT = 3, /* max_stack_bytes, or PMCSAMPLE_SAMPLE_STACK_LATE */
	PMCSAMPLE_STACK_SHED = 4, /* the buffer was nearly full: the inner part, or nothing */
};

/*
 * Registers are in DWARF order, with the PC last.
 * x86-64: rax rdx rcx rbx rsi rdi rbp rsp r8..r15 rip. arm64: x0..x30 sp pc.
 */
#define PMCSAMPLE_X86_64_REGS 17
#define PMCSAMPLE_ARM64_REGS 33

/*
 * Only targets are sampled. The sample's STACK records come next, with nothing between them but PAD
 * and CPU records and at most one CHAIN, and are committed together with it.
 */
struct pmcsample_sample {
	__u64 pc;
	__u64 sp; /* the kernel's if pc is in the kernel, else the user's */
	__u32 stack_bytes; /* the sum of the data in its STACK records, and of its links */
	__u8 nr_regs; /* info.nr_regs, or 0 without a user context */
	__u8 nr_kernel_frames;
	__u8 flags; /* PMCSAMPLE_SAMPLE_* */
	__u8 stack_end; /* enum pmcsample_stack_end */
	__u64 words[]; /* the user registers; then the kernel's chain: pc, and return addresses */
};

/*
 * A run of user memory, never empty. Runs ascend, with gaps for absent pages and device memory. From
 * an alternate signal stack, the runs of the interrupted stack follow, at unrelated addresses.
 *
 * A Go thread may have callers both on its goroutine's stack and on its own. Then the one in use is
 * followed by two runs of PMCSAMPLE_GO_HEAD_BYTES, and then by the other. The two are the start of
 * the runtime's struct g, for the goroutine and then for the thread's own stack.
 */
#define PMCSAMPLE_GO_HEAD_BYTES 112

struct pmcsample_stack {
	struct pmcsample_header header;
	__u64 address; /* a multiple of 8 */
	__u8 data[]; /* to the end of the record */
};

/*
 * With PMCSAMPLE_SESSION_HINTS, the control area ends in a table of __u64 words, which the collector may
 * write at any time. They start as 0. A word whose upper half is the TAG of a process and an address
 * covers that code: it keeps frame pointers. If the address's BIT is set too, the word vouches for it:
 * of a function that is returned to there, unwinding needs nothing but the frame record.
 */
#define PMCSAMPLE_HINTS_BYTES (512U << 10)
#define PMCSAMPLE_HINT_SPAN_SHIFT 14 /* a word is for 16 KB of code, and a bit for 512 bytes */
#define PMCSAMPLE_HINT_INDEX(pid, address)                                                         \
	((__u16)((pid)*0x9e37U + ((address) >> PMCSAMPLE_HINT_SPAN_SHIFT)))
#define PMCSAMPLE_HINT_TAG(pid, address) ((__u32)((pid)*0x9e3779b1U ^ (address) >> 30))
#define PMCSAMPLE_HINT_BIT(address) ((address) >> (PMCSAMPLE_HINT_SPAN_SHIFT - 5) & 31)

/*
 * A frame record is two words at the frame pointer: the address of the next record, or 0, and a return
 * address. If a sample's user PC is covered, the module follows them while each returns to covered code.
 * A link stands for one record's words, less arm64's pointer authentication code. It is always true,
 * whatever the hints say.
 *
 * STACK records then hold what lies below @first, and all from the record that the last link leads to.
 * The gap between a link's record and the next is left out, unless that link or the one before it is
 * doubted. The first gap is also kept unless hints vouch for the PC and for arm64's link register.
 */
struct pmcsample_chain {
	struct pmcsample_header header;
	__u64 first; /* the addresses of the first link's record, and of the last's */
	__u64 last;
	__u64 links[]; /* at least one, to the end of the record */
};

#define PMCSAMPLE_FRAME_RECORD_BYTES 16
#define PMCSAMPLE_LINK_CALLER(link) ((link) & ((1ULL << 48) - 1))
#define PMCSAMPLE_MAX_LINK_STEP 0x3fff8
#define PMCSAMPLE_LINK_STEP_SHIFT 45
/* The bytes from its record to the next; 0 if the first word is 0. */
#define PMCSAMPLE_LINK_STEP(link) ((link) >> PMCSAMPLE_LINK_STEP_SHIFT & PMCSAMPLE_MAX_LINK_STEP)
#define PMCSAMPLE_LINK_DOUBTED (1ULL << 63) /* no hint vouches for its caller */

/*
 * With a strobe_period, the first counter must be a PMU's trigger. It then overflows once more, that
 * long before each sample, and writes this. So the sample's window is short, and both its ends have a
 * place. Some windows are blank: they have the driver's shortest period, and so hold little but the
 * interrupt's own counts. The other windows are lengthened by as much.
 */
struct pmcsample_strobe {
	__u64 pc;
	__u8 flags; /* PMCSAMPLE_SAMPLE_KERNEL */
	__u8 is_blank;
	__u8 reserved[6];
};

/* A context is one of these. */
#define PMCSAMPLE_CONTEXT_USER 1 /* a user thread, outside system calls */
#define PMCSAMPLE_CONTEXT_KERNEL 2 /* a kernel thread, or the idle task */
/* These two are only a waker's, where contexts are not followed. */
#define PMCSAMPLE_CONTEXT_SOME_IRQ 3
#define PMCSAMPLE_CONTEXT_SOME_SOFTIRQ 4
#define PMCSAMPLE_CONTEXT_SOFTIRQ 0x10 /* plus its number */
#define PMCSAMPLE_CONTEXT_SYSCALL 0x400 /* plus its number */
#define PMCSAMPLE_CONTEXT_SYSCALL_32 0x800 /* likewise, for a 32-bit program */
#define PMCSAMPLE_CONTEXT_IRQ (1ULL << 63) /* plus a hash of the name that an IRQ record gives */

/* These stand in for the numbers of system calls that are too large. */
#define PMCSAMPLE_SYSCALL_ARM_PRIVATE 0x3f0 /* plus the number less __ARM_NR_BASE */
#define PMCSAMPLE_SYSCALL_OTHER 0x3ff

/*
 * A reading that leaves the thread and the domain as they are: the CPU is in @context from here on.
 * It is written for targets. With PMCSAMPLE_TARGET_ALL it is also written for the interrupts of the
 * idle task and of the collector, which are then sampled too, without a user stack.
 * An NMI has no context of its own. A sample's context is that of the code that it
 * interrupted, so an empty window in that context may come before it.
 *
 * A border is an entry to a context or an exit from one. Each border writes this record, unless the
 * session has no trigger. Then the module sums what each context counts, and writes the sums before
 * its next other reading, as if the contexts had run one after the other, and all at that time.
 */
struct pmcsample_context {
	struct pmcsample_header header;
	__u64 context;
	__u32 entries; /* in the window that this opens: the times that the context began */
	__u32 borders; /* the times that it began or was returned to */
	__u64 values[]; /* as in a reading */
};

/*
 * With PMCSAMPLE_SESSION_TOTALS, the module reads the counters at each switch, but only sums the windows
 * by role. It writes the sums before its next other reading, as if the roles had run one after the
 * other. This record closes a window of that role, and of no particular thread or domain.
 */
struct pmcsample_total {
	struct pmcsample_header header;
	__u64 length_ns; /* how long the role ran */
	__u64 values[]; /* as in a reading */
};

/* Comes before the first use of @context on each CPU, and may be repeated. */
struct pmcsample_irq {
	struct pmcsample_header header;
	__u64 context;
	char name[64]; /* NUL-terminated */
};

#define PMCSAMPLE_OVERHEAD_BORDERS 8

/* What each counter counts in that many borders of this CPU, with nothing between them. */
struct pmcsample_overhead {
	struct pmcsample_header header;
	__u64 values[];
};

/*
 * With PMCSAMPLE_SESSION_WAITS, a wake-up is written as it begins, which may be just before its thread
 * has left its CPU. A WAKEUP then means that the waker is the thread that this CPU last stated, in no
 * interrupt. With OFF_CPU each one is a WAKER, followed by a pmcsample_sample of the waker's stack.
 * That has a user part only if the waker is a target.
 */
struct pmcsample_waker {
	struct pmcsample_header header; /* tid is the thread that is woken */
	__u32 waker_tid;
	__u32 waker_pid;
	__u64 context; /* of the interrupt that woke it, which hit that thread; or 0 */
};

#define PMCSAMPLE_WAIT_IO (1U << 0) /* the kernel counts it as waiting for I/O */
/* For restart_syscall: the call that it continues. With neither, that was a sleep. */
#define PMCSAMPLE_WAIT_RESTARTS_FUTEX (1U << 1)
#define PMCSAMPLE_WAIT_RESTARTS_POLL (1U << 2)

/* What a thread that blocks is doing; detail is PMCSAMPLE_WAIT_*. */
struct pmcsample_wait {
	struct pmcsample_header header;
	__u64 context; /* USER, KERNEL or a system call */
	__u64 arguments[2]; /* that call's first */
};

/*
 * A target has found a lock of the kernel's taken, from Linux 5.19; or has got it, or given up. CONTEND
 * may be repeated before its ACQUIRE. Its sample has only the kernel's chain.
 */
struct pmcsample_contention {
	struct pmcsample_header header;
	__u64 lock;
};

struct pmcsample_sleeper {
	struct pmcsample_header header; /* tid is the input, and all the rest is output */
	struct pmcsample_wait wait;
	__u32 pid;
	__u8 nr_regs; /* as in a sample */
	__u8 flags; /* PMCSAMPLE_SAMPLE_COMPAT */
	__u16 cpu; /* where it last ran */
	__u64 switches; /* if two answers agree on this, it has not run between them */
	__u64 stack_top; /* 0 if it is unknown */
	char comm[PMCSAMPLE_COMM_BYTES];
	__u64 regs[PMCSAMPLE_ARM64_REGS];
	char cgroup[PMCSAMPLE_PATH_BYTES]; /* as in pmcsample_cgroup */
};

/* The thread's region from here on. Marks that a target makes during a pause are written too. */
struct pmcsample_mark {
	__u32 region; /* 0 for none; else 1..PMCSAMPLE_MAX_REGIONS, one number a name */
	__u32 name_bytes; /* without the NUL */
	char name[]; /* NUL-terminated; may hold any byte but NUL */
};

struct pmcsample_exec {
	__u32 old_tid; /* differs from tid when a thread other than the leader called exec */
	__u32 reserved;
	char comm[PMCSAMPLE_COMM_BYTES];
};

enum pmcsample_domain_kind {
	PMCSAMPLE_DOMAIN_IDLE = 0,
	PMCSAMPLE_DOMAIN_CGROUP = 1, /* id is the cgroup's, the inode number of its directory */
	PMCSAMPLE_DOMAIN_VM = 2, /* id is the pid that runs the guest */
};

/*
 * The CPU's domain for the windows that close after this record; detail is the kind. It follows the
 * reading that saw the change. The exception is a sample that finds that a guest has been entered
 * or left: there it comes first, so that the sample's own window is in the new domain.
 */
struct pmcsample_domain {
	struct pmcsample_header header;
	__u64 id;
};

/* Comes before the first DOMAIN with this id on each CPU, and may be repeated. */
struct pmcsample_cgroup {
	struct pmcsample_header header;
	__u64 id;
	char path[]; /* NUL-terminated: "/", "/bench/a"; within the collector's cgroup namespace */
};

/*
 * FORK, RENAME and EXIT cover every thread, target or not. Every thread but the idle task is named
 * by a FORK or a THREAD, on some CPU, no later than the first reading that states it.
 */
struct pmcsample_task {
	struct pmcsample_header header; /* detail is the thread's enum pmcsample_role */
	__u32 pid;
	__u32 parent_tid; /* FORK only */
	__u32 parent_pid; /* FORK only; equal to pid for a new thread */
	__u32 reserved;
	char comm[PMCSAMPLE_COMM_BYTES]; /* NUL-terminated */
};

/* Records were dropped. A measured CPU's next reading is a CURRENT for the loss, with a DOMAIN. */
struct pmcsample_loss {
	struct pmcsample_header header;
	__u64 records;
};

/*
 * The health of this CPU's counters has changed. GET_STATUS says so too, but a recording that is
 * cut short never gets that far. In a session with more_counters, a pmcsample_wide_health follows.
 */
struct pmcsample_health_change {
	struct pmcsample_header header;
	struct pmcsample_health health;
};

/*
 * A module has freed the code from @start up to @end, and other code may take its place. Unloads
 * between the previous session and this one are reported just after START. One that finds the
 * buffer full is reported when there is room.
 */
struct pmcsample_unload {
	struct pmcsample_header header;
	__u64 start;
	__u64 end;
};

/* ---- Region marks: the node that anyone may open. pmcmark.h is its client. ---- */

#define PMCSAMPLE_MARK_DEVICE "/dev/pmcmark"

/* One read-only page at offset 0. */
struct pmcsample_mark_page {
	__u32 session_open; /* 0 also with PMCSAMPLE_SESSION_TOTALS, which takes no marks */
};

/*
 * The argument is the region's name; NULL or "" leaves the region. It returns 0 whether or not the
 * caller is a target, and EFAULT for a name that cannot be read. A name beyond
 * PMCSAMPLE_MAX_REGIONS leaves the region too, and counts as dropped.
 */
#define PMCSAMPLE_MARK _IO(PMCSAMPLE_IOCTL, 0x30)

/*
 * posix_fadvise(fd, name, -1, PMCSAMPLE_MARK) does the same. On any other file, and with an older module,
 * it fails and has no effect. So the caller need not first check that the descriptor is still its own.
 */

#endif
