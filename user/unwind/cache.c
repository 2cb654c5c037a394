// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/cache.h"

#include "util/alloc.h"

/* Only the kernel has frames where nothing is mapped. Its layout keeps them apart from others. */
#define UNMAPPED_TAG 0x80000000U

void cache_init(struct rule_cache *cache, const struct unwind_arch *arch, struct code *code,
		struct elf_files *files)
{
	cache->finder = (struct rule_finder){ .arch = arch, .code = code, .files = files };
	vec_extend(&cache->rules, 1);
}

void cache_fini(struct rule_cache *cache)
{
	vec_for_each(row, &cache->rows)
		free(*row);
	vec_fini(&cache->rows);
	vec_fini(&cache->rules);
	rule_finder_fini(&cache->finder);
	memset(cache, 0, sizeof(*cache));
}

bool process_locate(const struct process *process, uint64_t address, bool is_return,
		    struct frame *frame)
{
	const struct area *area = address_space_find(&process->space, address - is_return);

	*frame = (struct frame){ .offset = address, .kind = is_return ? FRAME_RETURN : FRAME_PC };
	if (!area)
		return false;
	frame->binary = area->binary;
	frame->offset -= area->bias;
	return true;
}

void cache_move_window(struct rule_cache *cache, const struct process *process, uint64_t address)
{
	const struct area *area = address_space_find(&process->space, address);

	if (area)
		cache->window =
			(struct cache_window){ area->start, area->end - area->start, area->bias,
					       process->layout, 2 * (area->binary + 1) };
	else
		cache->window = (struct cache_window){ address, 1, 0, process->layout,
						       UNMAPPED_TAG | process->layout };
}

uint32_t cache_add(struct rule_cache *cache, const struct process *process, uint64_t address,
		   const struct frame *frame)
{
	bool is_return = frame->kind == FRAME_RETURN;
	const struct cache_window *window = cache_window(cache, process, address - is_return);
	uint32_t id = code_frame(cache->finder.code, frame);
	uint64_t offset = address - window->bias;

	vec_extend(&cache->rules, (size_t)id + 1);
	*cache_slot(cache, offset) = (struct cache_slot){ .offset = offset,
							  .tag = window->tag + is_return,
							  .frame = id };
	return id;
}

uint32_t cache_miss(struct rule_cache *cache, const struct process *process, uint64_t address,
		    bool is_return)
{
	struct frame frame;

	if (!process_locate(process, address, is_return, &frame))
		return 0;
	return cache_add(cache, process, address, &frame);
}

bool cache_mend_rule(struct rule_cache *cache, uint32_t frame)
{
	struct rule_finder *finder = &cache->finder;
	struct rule *rule = vec_slot(&cache->rules, frame);
	struct code_site site;
	struct rule seen = *rule;

	if (rule->is_inferred || rule->kind != RULE_SP || rule->failed_guesses ||
	    rule->cfa_offset != arch_call_size(finder->arch))
		return false;
	rule->failed_guesses = 1;
	if (!rule_finder_site(finder, &finder->code->frames.items[frame], &site) ||
	    !infer_from_return(&site, &seen) ||
	    (seen.kind == rule->kind && seen.cfa_offset == rule->cfa_offset))
		return false;
	*rule = seen;
	rule->is_plain = false;
	cache->generation++;
	memset(cache->slots, 0, sizeof(cache->slots));
	return true;
}

const struct cfi_row *cache_row(struct rule_cache *cache, uint32_t frame)
{
	struct rule *rule = &cache->rules.items[frame];

	if (!rule->row) {
		struct cfi_row row;
		bool is_found = rule_finder_row(&cache->finder, frame, &row);

		vec_push(&cache->rows, is_found ? alloc_copy(&row, sizeof(row)) : NULL);
		rule->row = cache->rows.count;
	}
	return cache->rows.items[rule->row - 1];
}
