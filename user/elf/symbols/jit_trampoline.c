// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/symbols/jit_trampoline.h"

#include <string.h>

#define NAME_PREFIX "py::"

#define X86_LANDING_PAD "\xf3\x0f\x1e\xfa"
/* sub $8,%rsp; call *%rcx; add $8,%rsp; ret */
#define X86_BARE "\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3"
/* push %rbp; mov %rsp,%rbp; call *%rcx; pop %rbp; ret */
#define X86_FRAMED "\x55\x48\x89\xe5\xff\xd1\x5d\xc3"
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x3; ldp x29, x30, [sp], #16; ret */
#define ARM64_FRAMED                                                                               \
	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x60\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"

#define SHAPE(arch, code)                                                                          \
	{                                                                                          \
		arch, (const uint8_t *)(code), sizeof(code) - 1                                    \
	}

bool jit_trampoline_code(enum arch arch, const struct range *line, struct segment *text)
{
	static const struct {
		enum arch arch;
		const uint8_t *code;
		uint64_t size; /* which tells them apart */
	} shapes[] = {
		SHAPE(ARCH_X86_64, X86_BARE),
		SHAPE(ARCH_X86_64, X86_LANDING_PAD X86_BARE), /* built with -fcf-protection */
		SHAPE(ARCH_X86_64, X86_FRAMED),
		SHAPE(ARCH_X86_64, X86_LANDING_PAD X86_FRAMED),
		SHAPE(ARCH_ARM64, ARM64_FRAMED),
	};

	if (strncmp(line->name, NAME_PREFIX, strlen(NAME_PREFIX)) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		if (shapes[i].arch == arch && shapes[i].size == line->end - line->start) {
			*text = (struct segment){ shapes[i].code, line->start, shapes[i].size };
			return true;
		}
	}
	return false;
}
