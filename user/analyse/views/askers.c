// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/askers.h"

#include <fnmatch.h>

#include "model/syscalls.h"

#define RUNTIME_MODULES "@(libc|libpthread|librt|ld|libstdc++|libc++|libgcc_s|libgomp)[.-]*"

/* These are compiled into the programs that use them. */
#define RUNTIME_FUNCTIONS "@(__gthread*|__gnu_cxx::*|?(<)std::*|runtime.*|syscall.*)"

/* For a program that has the C library linked in. So are the names of system calls. */
#define STATIC_FUNCTIONS                                                                           \
	"@(__*|_IO_*|pthread_*|sem_*wait*|do_futex_wait*|futex_*|lll_*|mtx_*|cnd_*|thrd_*|"        \
	"syscall|?(u)sleep|wait|system|pread|pwrite|new_do_write|f@(read|write|gets|flush))"

#define SCHEDULER_FUNCTIONS "@(?(__|io_)schedule?(_*|.*)|*wake_up*|futex_wake|do_futex)"

enum frame_use {
	USE_ASKS = 1,
	USE_LIBRARY, /* in one of RUNTIME_MODULES */
	USE_PLUMBING,
	USE_PLUMBING_IF_STATIC,
};

static bool matches(const char *pattern, const char *name)
{
	return name && !fnmatch(pattern, name, FNM_EXTMATCH);
}

static enum frame_use classify(struct functions *functions, uint32_t frame, uint32_t function)
{
	const char *name = function_name(functions, function);
	const char *module = function_module(functions, function);

	if (code_frame_in_kernel(&functions->catalog->code, frame))
		return matches(SCHEDULER_FUNCTIONS, name) ? USE_PLUMBING : USE_ASKS;
	if (matches(RUNTIME_MODULES, module))
		return USE_LIBRARY;
	if (!module || matches(RUNTIME_FUNCTIONS, name))
		return USE_PLUMBING;
	return syscall_exists(name) || matches(STATIC_FUNCTIONS, name) ? USE_PLUMBING_IF_STATIC :
									 USE_ASKS;
}

static enum frame_use use_of(struct functions *functions, uint32_t frame)
{
	uint32_t function = functions_of_frame(functions, frame);
	uint8_t *known = vec_slot(&functions->wait_uses, function);

	return *known ?: (*known = classify(functions, frame, function));
}

/* Only the frames next to the wait are looked at, so that a deep stack costs no more than another. */
#define MOST_PASSED_OVER 256

uint32_t asking_stack(struct functions *functions, uint32_t stack)
{
	const struct code *code = &functions->catalog->code;
	uint32_t in_kernel = 0, in_runtime = 0, at = stack;
	bool is_dynamic = false;

	for (size_t steps = 0; at && steps < MOST_PASSED_OVER; steps++) {
		uint32_t frame = code_leaf(code, at);
		enum frame_use use = use_of(functions, frame);

		is_dynamic |= use == USE_LIBRARY;
		if (code_frame_in_kernel(code, frame)) {
			if (!in_kernel && use == USE_ASKS)
				in_kernel = at;
		} else if (use == USE_ASKS || (use == USE_PLUMBING_IF_STATIC && is_dynamic)) {
			/* Where a runtime's own thread waits, the program's start did not ask. */
			return in_runtime && !code->stacks.items[at].parent ? in_runtime : at;
		} else if (!in_runtime && code->frames.items[frame].binary) {
			in_runtime = at;
		}
		at = code->stacks.items[at].parent;
	}
	return in_runtime ?: in_kernel ?: stack;
}
