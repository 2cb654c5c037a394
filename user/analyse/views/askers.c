// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyse/views/askers.h"

#include <fnmatch.h>

#include "model/syscalls.h"

#define RUNTIME_MODULES "@(libc|libpthread|librt|ld|libstdc++|libc++|libgcc_s|libgomp)[.-]*"

/* For a program that has its runtime linked in. The wrappers of system calls are found by their names. */
#define RUNTIME_FUNCTIONS                                                                              \
	"@(__*|_IO_*|pthread_*|sem_*wait*|do_futex_wait*|futex_*|lll_*|mtx_*|cnd_*|thrd_*|?(<)std::*|" \
	"runtime.*|syscall?(.*)|?(u)sleep|wait|system|pread|pwrite|new_do_write|f@(read|write|gets|flush))"

#define SCHEDULER_FUNCTIONS "?(__|io_)schedule?(_*|.*)"

static bool matches(const char *pattern, const char *name)
{
	return name && !fnmatch(pattern, name, FNM_EXTMATCH);
}

static bool is_passed_over(struct functions *functions, uint32_t frame)
{
	uint32_t function = functions_of_frame(functions, frame);
	uint8_t *known = vec_slot(&functions->passed_over, function);
	const char *name = function_name(functions, function);

	if (*known)
		return *known - 1;
	if (code_frame_in_kernel(&functions->catalog->code, frame))
		*known = 1 + matches(SCHEDULER_FUNCTIONS, name);
	else
		*known = 1 + (!function_module(functions, function) || syscall_exists(name) ||
			      matches(RUNTIME_MODULES, function_module(functions, function)) ||
			      matches(RUNTIME_FUNCTIONS, name));
	return *known - 1;
}

/* Only the frames next to the wait are looked at, so that a deep stack costs no more than another. */
#define MOST_PASSED_OVER 256

uint32_t asking_stack(struct functions *functions, uint32_t stack)
{
	const struct code *code = &functions->catalog->code;
	uint32_t in_kernel = 0, in_runtime = 0, at = stack;

	for (size_t steps = 0; at && steps < MOST_PASSED_OVER; steps++) {
		uint32_t frame = code_leaf(code, at);

		if (code_frame_in_kernel(code, frame)) {
			if (!in_kernel && !is_passed_over(functions, frame))
				in_kernel = at;
		} else if (!is_passed_over(functions, frame)) {
			/* Where a runtime's own thread waits, the program's start did not ask. */
			return in_runtime && !code->stacks.items[at].parent ? in_runtime : at;
		} else if (!in_runtime && code->frames.items[frame].binary) {
			in_runtime = at;
		}
		at = code->stacks.items[at].parent;
	}
	return in_runtime ?: in_kernel ?: stack;
}
