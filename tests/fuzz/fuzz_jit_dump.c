// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A jitdump must mean the same whether it is read at once, or in pieces while it is being written.
 * Its lines, CFI and code are all put to use.
 */
#include <stdlib.h>
#include <string.h>

#include "elf/symbols/jit_dump.h"
#include "unwind/jit_frame.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare(const struct jit_function *a, const struct jit_function *b, uint64_t address)
{
	const char *file = "", *other_file = "";
	struct jit_frame frame;
	struct cfi_row row;

	if (!a != !b)
		abort();
	if (!a)
		return;
	if (a->text.address != b->text.address || strcmp(a->name, b->name) != 0 ||
	    jit_function_line(a, address, &file) != jit_function_line(b, address, &other_file) ||
	    strcmp(file, other_file) != 0)
		abort();
	jit_function_row(a, address, &row);
	jit_frame_infer(&(struct code_site){ address & 4 ? &unwind_arm64 : &unwind_x86_64, a->text,
					     address, address & 8 },
			&frame);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_dump *whole = jit_dump_new(), *pieces = jit_dump_new();
	size_t step = size % 61 + 1;

	jit_dump_feed(whole, data, size);
	for (size_t at = 0; at < size; at += step)
		jit_dump_feed(pieces, data + at, MIN(step, size - at));
	if (jit_dump_problem(whole) != jit_dump_problem(pieces) ||
	    jit_dump_is_cut(whole) != jit_dump_is_cut(pieces))
		abort();
	for (uint64_t time = 0; time < 4; time++) {
		for (uint64_t address = 0x1000 + time; address < 0x1140; address += 0x1c) {
			compare(jit_dump_find_at(whole, address, time),
				jit_dump_find_at(pieces, address, time), address);
			if (!time)
				compare(jit_dump_find(whole, address),
					jit_dump_find(pieces, address), address);
		}
	}
	jit_dump_free(whole);
	jit_dump_free(pieces);
	return 0;
}
