/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_UNWINDER_H
#define UNWIND_UNWINDER_H

/*
 * Unwinding finds a thread's callers from its registers and a copy of its stack. It goes by the call
 * frame information (CFI) in binaries: a table whose row for an instruction says where the caller's
 * registers are, counting from the canonical frame address (CFA), the stack pointer before the call.
 *
 *	stage.c		the sink: follows processes, calls an unwinder, and interns what it returns
 *	hinter.c	tells the module what it need not copy
 *	scouts.c	unwind ahead of it, on other threads
 *	libdwfl.c	the reference unwinder
 *	cached.c	the default unwinder. It reduces each row to a rule (rule_finder.c), or infers
 *			one from machine code (infer.c, sweep.c), and keeps it (cache.c). It applies
 *			rules to registers (cursor.c), guesses where there is none (fallback.c), and
 *			stops where it meets the thread's last stack (trail.c). Go has rules and steps
 *			of its own (go_rules.c, go_steps.c)
 *	jit_step.c	its steps out of generated code, which jit_tracker.c supplies
 *
 * An unwinder changes nothing but the cache that its caller owns, and the binaries that it opens.
 */

#include "model/address_space.h"
#include "model/event.h"

struct Elf;
struct cfi_row;
struct segment;

enum code_origin {
	CODE_FROM_FILE,
	CODE_FROM_VDSO,
	CODE_GENERATED /* by a JIT compiler, so there is no file to miss */
};

/* What is known of the compilers that run in a process. */
struct jit_habits {
	unsigned int runtimes; /* a mask (model/runtime.h) */
	bool keeps_frame_pointers; /* generated code sets the frame pointer before it calls */
	uint32_t
		v8_binary; /* the file that holds V8, and the code that V8 made when it was built */
};

/* Generated code as it was for the sample in hand. Each result is valid until the next call. */
struct jit_source {
	const struct jit_habits *(*habits)(struct jit_source *source);
	bool (*text)(struct jit_source *source, const struct area *area, uint64_t address,
		     uint64_t reach, struct segment *text);
	const char *(*listed)(struct jit_source *source, uint32_t binary, uint64_t address,
			      uint64_t *start);
	bool (*row)(struct jit_source *source, uint32_t binary, uint64_t address,
		    struct cfi_row *row);
	bool trusts_frame_pointers; /* --call-graph fp: in any code without CFI */
};

/* The files of the binaries that areas name. Each is NULL if missing, or else outlives the cache. */
struct binary_opener {
	struct Elf *(*open)(void *context, uint32_t binary, enum code_origin *origin);
	struct Elf *(*open_debug)(void *context, uint32_t binary);
	void *context;
	/* May be NULL. Told once why a binary's SFrame, which was needed, could not be read. */
	void (*note_unread_sframe)(void *context, uint32_t binary, const char *problem);
	struct jit_source *jit;
};

/* A trail is what an unwinder remembers of a thread's last complete stack: its outer frames. */
#define TRAIL_COUNT 1024
#define MAX_TRAIL_DEPTH 1024
#define NO_TRAIL TRAIL_COUNT

struct unwind_input {
	const struct raw_stack *raw; /* the registers and memory of a 64-bit thread */
	const struct address_space *space;
	uint32_t layout; /* equal values promise equal spaces */
	uint32_t trail; /* below TRAIL_COUNT, and best the same for a thread; or NO_TRAIL */
	uint32_t max_depth;
};

/* Always in mapped code, so that no other word of the stack gets out. */
struct unwound_frame {
	uint64_t address;
	uint32_t key; /* 0, or a small number that in this cache always means the same code */
	bool is_return; /* else the thread was interrupted there */
	bool is_trampoline; /* returned to, but with no call before it */
	bool has_record; /* it was left by the frame record at its frame pointer; false if in doubt */
};

struct unwind_result {
	struct unwound_frame *frames; /* the caller's array; filled innermost first */
	uint32_t count;
	uint32_t shared; /* then come this many outer frames of the trail's last complete stack */
	enum stack_end end;
	uint8_t last_method; /* enum unwind_method */
	uint8_t worst_method;
};

struct unwinder {
	const char *name;
	void *(*cache_new)(enum arch arch, const struct binary_opener *opener); /* a known arch */
	void (*cache_free)(void *cache);
	void (*unwind)(void *cache, const struct unwind_input *input, struct unwind_result *result);
};

extern const struct unwinder cached_unwinder;
extern const struct unwinder libdwfl_unwinder;

/*
 * A follower is a cache of the cached unwinder that only reads another, so several can run at once while
 * that one rests. It completes only the stacks whose rules are known and simple, just as the other would.
 * This brings @follower up to date with @cache, or makes one if it is NULL.
 */
void *cached_follow(void *follower, const void *cache);

/* Whether all the CFI for @size bytes of code needs nothing from the stack but frame records. */
bool cached_needs_only_records(void *cache, uint32_t binary, uint64_t offset, uint64_t size);

/* It changes when a known rule does. */
uint32_t cached_generation(const void *cache);

static inline void unwind_note_method(struct unwind_result *result, uint8_t method)
{
	result->last_method = method;
	result->worst_method = unwind_method_worse(result->worst_method, method);
}

#endif
