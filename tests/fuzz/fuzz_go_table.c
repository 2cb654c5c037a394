// SPDX-License-Identifier: GPL-2.0-or-later
/* A Go binary: the search for its table, the names and lines in that, and the rules made from it. */
#include "elf/locate/image.h"
#include "unwind/go_rules.h"

#define MAX_FUNCTIONS 16
#define MAX_ADDRESSES 24

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void look_up(const struct image *image, const struct go_table *table, uint64_t address,
		    struct strings *strings)
{
	struct code_site site = { .arch = unwind_arch_of(image->arch),
				  .text = { image->data, 0, image->size },
				  .address = address,
				  .is_return = address % 8 == 4 };
	auto_vec source_chain chain = { 0 };
	struct rule rule = { 0 };

	go_table_chain(table, address, strings, &chain);
	go_find_rule(table, &site, &rule);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image *image = image_copy(data, size);
	struct go_table *table = image ? go_table_new(image->elf) : NULL;
	struct go_function function;
	struct strings strings = { 0 };

	for (size_t i = 0; table && i < MIN(go_table_count(table), MAX_FUNCTIONS); i++) {
		for (size_t at = 0; at < MAX_ADDRESSES && go_table_function(table, i, &function);
		     at++)
			look_up(image, table, function.start + at, &strings);
	}
	strings_fini(&strings);
	go_table_free(table);
	image_free(image);
	return 0;
}
