// SPDX-License-Identifier: GPL-2.0-or-later
#include "books.h"

void books_init_with(struct books *books, struct catalog *catalog,
		     const struct filter_options *filters, struct profile_options options)
{
	filter_init(&books->filter, filters, catalog);
	functions_init(&books->functions, catalog, NULL);
	books->profile = profile_new(&books->functions, &books->filter, &options);
	tagger_init(&books->tagger, catalog, &books->filter, &books->profile->sink);
}

void books_init(struct books *books, struct catalog *catalog, const struct filter_options *filters)
{
	books_init_with(books, catalog, filters,
			(struct profile_options){ .stacks = true, .cpus = true });
}

void books_fini(struct books *books)
{
	tagger_fini(&books->tagger);
	profile_free(books->profile);
	functions_fini(&books->functions);
	filter_fini(&books->filter);
}

static bool text_matches(const char *wanted, const char *text)
{
	return !wanted || !strcmp(wanted, text);
}

uint64_t books_sum(struct books *books, struct wanted wanted)
{
	const struct profile *profile = books->profile;
	const struct catalog *catalog = profile->catalog;
	uint64_t sum = 0;

	for (size_t i = 0; i < profile->entries.count; i++) {
		const struct owner *owner = &profile->entries.items[i].owner;
		uint32_t leaf = functions_of_frame(&books->functions,
						   code_leaf(&catalog->code, owner->stack));

		if ((!wanted.tid || wanted.tid == catalog->threads.items[owner->thread].tid) &&
		    (!wanted.cpu_plus_one || wanted.cpu_plus_one == owner->cpu + 1) &&
		    text_matches(wanted.function, function_name(&books->functions, leaf)) &&
		    text_matches(wanted.domain, catalog_text(catalog, owner->domain)) &&
		    text_matches(wanted.region, catalog_text(catalog, owner->region)))
			sum += profile_tally(profile, i, wanted.counter).value;
	}
	return sum;
}
