// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/event.h"

#include <stdio.h>
#include <string.h>

const char *event_type_name(enum event_type type)
{
	static const char *const names[EVENT_TYPE_COUNT] = {
		[EVENT_RUN_BEGIN] = "run-begin",
		[EVENT_RUN_END] = "run-end",
		[EVENT_SAMPLE] = "sample",
		[EVENT_READING] = "reading",
		[EVENT_SWITCH] = "switch",
		[EVENT_CURRENT] = "current",
		[EVENT_WAKEUP] = "wakeup",
		[EVENT_DOMAIN] = "domain",
		[EVENT_REGION] = "region",
		[EVENT_MAP] = "map",
		[EVENT_FORK] = "fork",
		[EVENT_EXEC] = "exec",
		[EVENT_RENAME] = "rename",
		[EVENT_EXIT] = "exit",
		[EVENT_LOSS] = "loss",
		[EVENT_NAMED] = "named",
		[EVENT_UNMAP_ALL] = "unmap-all",
		[EVENT_KERNEL_SYMBOL] = "map",
		[EVENT_MODULE_UNLOAD] = "module-unload",
		[EVENT_INTERVAL] = "interval",
		[EVENT_METER] = "whole-machine",
		[EVENT_BLOCK] = "block",
		[EVENT_TALLY] = "tally",
		[EVENT_TURN] = "turn",
		[EVENT_STROBE] = "strobe",
		[EVENT_CONTEXT] = "context",
		[EVENT_OVERHEAD] = "overhead",
		[EVENT_WAKER] = "waker",
		[EVENT_WAIT] = "wait",
		[EVENT_ASLEEP] = "asleep",
		[EVENT_CONTEND] = "contend",
		[EVENT_ACQUIRE] = "acquire",
	};

	return names[type];
}

const char *unwind_method_name(enum unwind_method method)
{
	static const char *const names[METHOD_COUNT] = {
		[METHOD_NONE] = "none",
		[METHOD_EH_FRAME] = "eh_frame",
		[METHOD_DEBUG_FRAME] = "debug_frame",
		[METHOD_SIGNAL_FRAME] = "signal_frame",
		[METHOD_RECORDED] = "recorded",
		[METHOD_INSTRUCTIONS] = "instructions",
		[METHOD_LINK_REGISTER] = "link_register",
		[METHOD_FRAME_POINTER] = "frame_pointer",
		[METHOD_SFRAME] = "sframe",
		[METHOD_TRUSTED_FP] = "trusted_fp",
		[METHOD_GO_TABLE] = "go_table",
	};

	return names[method];
}

const char *stack_end_name(enum stack_end end)
{
	static const char *const names[END_COUNT] = {
		[END_UNKNOWN] = "unknown",
		[END_COMPLETE] = "complete",
		[END_STACK_LIMIT] = "stack_limit",
		[END_STACK_MISSING] = "stack_missing",
		[END_SHED] = "shed",
		[END_NO_MAPPING] = "no_mapping",
		[END_NO_BINARY] = "no_binary",
		[END_NO_CFI] = "no_cfi",
		[END_BAD_CFI] = "bad_cfi",
		[END_BAD_FRAME] = "bad_frame",
		[END_32_BIT] = "32_bit",
		[END_DEPTH_LIMIT] = "depth_limit",
		[END_TIME_LIMIT] = "time_limit",
		[END_LEFT_OUT] = "left_out",
	};

	return names[end];
}

const char *wait_reason_name(enum wait_reason reason)
{
	static const char *const names[REASON_COUNT] = {
		[REASON_UNKNOWN] = "unknown", [REASON_SLEEP] = "sleep", [REASON_LOCK] = "lock",
		[REASON_IO] = "io",	      [REASON_POLL] = "poll",	[REASON_CHILD] = "child",
		[REASON_OTHER] = "other",
	};

	return names[reason];
}

const char *arch_name(enum arch arch)
{
	if (arch == ARCH_X86_64)
		return "x86_64";
	return arch == ARCH_ARM64 ? "arm64" : "unknown";
}

enum arch arch_from_name(const char *name)
{
	if (!strcmp(name, "x86_64") || !strcmp(name, "amd64"))
		return ARCH_X86_64;
	if (!strcmp(name, "aarch64") || !strcmp(name, "arm64") || !strcmp(name, "arm64e"))
		return ARCH_ARM64;
	return ARCH_UNKNOWN;
}

const char *build_id_text(const struct build_id *id, char out[BUILD_ID_TEXT_SIZE])
{
	out[0] = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(out + 2 * i, 3, "%02x", id->bytes[i]);
	return out;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}
