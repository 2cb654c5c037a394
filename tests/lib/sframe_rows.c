// SPDX-License-Identifier: GPL-2.0-or-later
/* sframe-rows FILE ADDRESS...: the CFA, frame pointer and return address at each, as readelf has them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "elf/dwarf/sframe.h"
#include "elf/locate/image.h"
#include "unwind/arch.h"

static void print_slot(const struct cfi_rule *rule)
{
	if (rule->kind == CFI_SAVED_AT_CFA)
		printf(" c%+" PRId64, rule->offset);
	else
		printf(" %s", rule->kind == CFI_UNCHANGED ? "u" : "?");
}

/* Whether the row for @address goes as far as it says, and no further. */
static bool has_true_end(const struct sframe *sframe, uint64_t address, const struct cfi_row *row)
{
	struct cfi_row last, next;

	return row->end > address && sframe_find_row(sframe, row->end - 1, &last) == CFI_FOUND &&
	       last.start == row->start &&
	       (sframe_find_row(sframe, row->end, &next) != CFI_FOUND || next.start == row->end);
}

int main(int argc, char **argv)
{
	struct image *image = argc > 1 ? image_open(argv[1]) : NULL;
	const struct unwind_arch *arch;
	struct sframe *sframe;

	if (!image)
		return 1;
	arch = unwind_arch_of(image->arch);
	sframe = sframe_of_elf(image->elf);
	for (int i = 2; i < argc; i++) {
		uint64_t address = strtoull(argv[i], NULL, 16);
		struct cfi_row row;

		if (sframe_find_row(sframe, address, &row) != CFI_FOUND ||
		    !has_true_end(sframe, address, &row))
			return 1;
		printf("%s%+" PRId64, row.cfa.reg == arch->sp ? "sp" : "fp", row.cfa.offset);
		print_slot(&row.registers[arch->fp]);
		print_slot(&row.registers[arch->return_register]);
		printf("\n");
	}
	sframe_free(sframe);
	image_free(image);
	return 0;
}
