/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UNWIND_CACHE_H
#define UNWIND_CACHE_H

/*
 * From a run-time address to its frame, and from a frame to its rule. Rules belong to frames, so
 * every process shares them. A hit calls no library and allocates nothing.
 */

#include "unwind/rule_finder.h"
#include "unwind/processes.h"

#define CACHE_SLOT_BITS 14

/* The mapping of the latest address. Most callers are in the same one, which saves a search. */
struct cache_window {
	uint64_t start;
	uint64_t size;
	uint64_t bias;
	uint32_t layout; /* of the process */
	uint32_t tag; /* even; stands for the binary */
};

/* A recent place in a binary, whichever process it was in. This saves the catalog's hash. */
struct cache_slot {
	uint64_t offset;
	uint32_t tag; /* the window's, plus one for a return address */
	uint32_t frame;

	/* A copy of the frame's rule, if that is plain, so that a step needs nothing else. */
	struct plain_rule rule;
};

struct rule_cache {
	struct rule_finder finder;
	vec_of(struct rule) rules; /* by frame; it covers every frame that a slot holds */
	vec_of(struct cfi_row *) rows;
	uint32_t generation; /* goes up when a rule is replaced */
	struct cache_window window;
	struct cache_slot *last_slot; /* that cache_frame() used */
	struct cache_slot slots[1 << CACHE_SLOT_BITS];
};

/* @cache must start zeroed. @arch may be NULL, if only frames will be asked for. */
void cache_init(struct rule_cache *cache, const struct unwind_arch *arch, struct code *code,
		struct elf_files *files);

/* Leaves it zeroed. */
void cache_fini(struct rule_cache *cache);

static inline struct cache_slot *cache_slot(struct rule_cache *cache, uint64_t offset)
{
	return &cache->slots[((uint32_t)offset * 0x9e3779b1U) >> (32 - CACHE_SLOT_BITS)];
}

/* Put the window on what @process has mapped at @address, even if that is nothing. */
void cache_move_window(struct rule_cache *cache, const struct process *process, uint64_t address);

static inline const struct cache_window *
cache_window(struct rule_cache *cache, const struct process *process, uint64_t address)
{
	const struct cache_window *window = &cache->window;

	if (unlikely(window->layout != process->layout || address - window->start >= window->size))
		cache_move_window(cache, process, address);
	return window;
}

/* Describe the frame at @address without adding it to the catalog. False if nothing is mapped. */
bool process_locate(const struct process *process, uint64_t address, bool is_return,
		    struct frame *frame);

/* Add @frame to the catalog, as what is at @address in @process. */
uint32_t cache_add(struct rule_cache *cache, const struct process *process, uint64_t address,
		   const struct frame *frame);

uint32_t cache_miss(struct rule_cache *cache, const struct process *process, uint64_t address,
		    bool is_return);

/* The frame at @address, or 0 when nothing is mapped there. */
static inline uint32_t cache_frame(struct rule_cache *cache, const struct process *process,
				   uint64_t address, bool is_return)
{
	const struct cache_window *window = cache_window(cache, process, address - is_return);
	uint64_t offset = address - window->bias;
	const struct cache_slot *slot = cache->last_slot = cache_slot(cache, offset);

	if (likely(slot->offset == offset && slot->tag == window->tag + is_return))
		return slot->frame;
	return cache_miss(cache, process, address, is_return);
}

/* The rule of a frame that cache_frame() gave. Valid until the next call on @cache. */
static inline struct rule *cache_rule(struct rule_cache *cache, uint32_t frame)
{
	struct rule *rule = &cache->rules.items[frame];

	if (unlikely(rule->kind == RULE_UNDECODED))
		rule_finder_rule(&cache->finder, frame, rule);
	return rule;
}

/* Give the slot that cache_frame() has just used a copy of its plain @rule. */
static inline void cache_keep_plain(struct rule_cache *cache, const struct rule *rule)
{
	cache->last_slot->rule = rule_as_plain(rule);
}

/*
 * For a @frame whose rule has led to junk. Some assembly has CFI that leaves out its pushes; if its
 * instructions show that, the rule is replaced and the result is true.
 */
bool cache_mend_rule(struct rule_cache *cache, uint32_t frame);

/* The CFI row behind that frame's rule, or NULL. Valid until cache_fini(). */
const struct cfi_row *cache_row(struct rule_cache *cache, uint32_t frame);

#endif
