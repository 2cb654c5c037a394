// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/jit_listing.h"

#include "model/runtime.h"
#include "unwind/jit_sites.h"

/* A compiled Java method has checked its receiver and made its frame within this much code. */
#define METHOD_ENTRY_BYTES 128

/*
 * On x86-64 its stack is aligned to 16 bytes from the prologue's first step to the epilogue's last.
 * There are two prologues: "push rbp; mov rbp, rsp", and for a small method that calls nothing,
 * "sub rsp, N; mov [rsp + M], rbp; mov rbp, rsp; add rbp, M". The first may also come in mid-method,
 * where a running loop is taken over from the interpreter.
 */
static enum listed_frame in_java_method(struct cursor *cursor, uint64_t offset, bool keeps_fp)
{
	uint64_t sp = cursor->registers[cursor->arch->sp], fp = cursor->registers[cursor->arch->fp];
	uint64_t top;

	if (sp % 16)
		return LISTED_FRAMELESS;
	if (offset < METHOD_ENTRY_BYTES && fp == sp)
		return LISTED_FP_IN_FLUX;
	if (!keeps_fp)
		return LISTED_UNKNOWN;
	return offset >= METHOD_ENTRY_BYTES && cursor_read(cursor, sp, &top) && top != fp ?
		       LISTED_RECORD_AT_FP :
		       LISTED_RETURN_ON_STACK;
}

enum listed_frame jit_listed_frame(struct rule_cache *cache, struct cursor *cursor)
{
	struct jit_habits habits = jit_habits(cache);
	uint64_t start;
	const char *name = jit_listed_name(cache, cursor->pc, &start);
	bool is_java_method;

	if (!name)
		return LISTED_UNKNOWN;
	if (habits.runtimes == RUNTIME_V8)
		return cursor->pc == start && !strncmp(name, "JS:", 3) ? LISTED_FRAMELESS :
									 LISTED_UNKNOWN;
	if (habits.runtimes != RUNTIME_JVM)
		return LISTED_UNKNOWN;
	/* A stub's name may end in a number in brackets, but has no class. */
	is_java_method = strchr(name, '.') && strchr(name, '(');
	if (!strcmp(name, "vtable chunks") || !strcmp(name, "InlineCacheBuffer") ||
	    (is_java_method && cursor->pc == start))
		return LISTED_FRAMELESS;
	if (!is_java_method || cursor->arch->has_link_register)
		return LISTED_UNKNOWN;
	return in_java_method(cursor, cursor->pc - start, habits.keeps_frame_pointers);
}
