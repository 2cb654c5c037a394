// SPDX-License-Identifier: GPL-2.0-or-later
/* The default unwinder: a walk from the innermost frame outwards, by rules that are cached. */
#include "unwind/fallback.h"
#include "unwind/go_steps.h"
#include "unwind/trail.h"
#include "util/alloc.h"

/* The function that throws, the one that installs registers for it, and memcpy(). */
#define THROW_DEPTH 3

/* What the caller owns: all that is kept between walks, and the state of the one in hand. */
struct walk {
	struct rule_cache cache;
	struct trail trails[TRAIL_COUNT + 1]; /* that of NO_TRAIL stays empty */

	const struct unwind_input *input;
	struct unwind_result *result;
	struct trail *trail;
	struct cursor cursor;
	struct go_walk go;
	bool restores_all_registers;
	bool seeks_catcher;
	vec_of(struct step) steps; /* one for each frame of the result */
};

/*
 * The hot loop: steps whose address, rule and memory are all at hand. It stops at the trail, or
 * before any other frame, which it leaves to take_any_step(). The memory is the cursor's piece, and
 * @with_links its chain.
 */
static in_line void take_steps_at_hand(struct walk *walk, bool with_links)
{
	struct cursor *cursor = &walk->cursor;
	struct rule_cache *cache = &walk->cache;
	const uint64_t base = cursor->piece->address;
	const uint64_t word_starts = MAX(cursor->piece->size, 7) - 7;
	const uint64_t *const last_link =
		with_links ? cursor->raw->chain.links + cursor->raw->chain.count - 1 : NULL;
	struct chain_place place = cursor->place;
	const uint8_t *memory = cursor->piece->data;
	uint32_t is_return = cursor->is_return;
	struct unwind_result *result = walk->result;
	struct unwound_frame *const first = result->frames + result->count, *out = first;
	const struct unwound_frame *const end = result->frames + walk->input->max_depth;
	struct step *step = walk->steps.items + result->count;
	uint64_t pc = cursor->pc, fp = cursor->registers[cursor->arch->fp];
	uint64_t sp = cursor->registers[cursor->arch->sp], trail_sp = trail_lowest_sp(walk->trail);
	struct cache_window window = *cache_window(cache, pc - is_return);

	for (; out != end; is_return = 1) {
		const struct cache_slot *slot;
		uint64_t cfa, return_at, fp_at;

		if (unlikely(sp >= trail_sp) && is_return) {
			if (trail_meets(walk->trail, sp, pc, fp) &&
			    (size_t)(end - out) >= walk->trail->points.count) {
				result->shared = walk->trail->points.count;
				break;
			}
			trail_sp = trail_lowest_sp(walk->trail);
		}
		if (unlikely(pc - is_return - window.start >= window.size))
			window = *cache_window(cache, pc - is_return);
		slot = cache_slot(cache, pc - window.bias);
		if (unlikely(slot->offset != pc - window.bias ||
			     slot->tag != window.tag + is_return))
			break;
		if (likely(slot->rule.kind == RULE_SP))
			cfa = sp + (uint64_t)slot->rule.cfa_offset;
		else if (slot->rule.kind == RULE_FP)
			cfa = fp + (uint64_t)slot->rule.cfa_offset;
		else
			break;
		if (unlikely(cfa <= sp))
			break;
		*step = (struct step){ sp, pc, fp, slot->rule };
		*out = (struct unwound_frame){ pc, slot->key, is_return, false, false };
		return_at = cfa + (uint64_t)slot->rule.return_offset;
		fp_at = cfa + (uint64_t)slot->rule.fp_offset;
		out->has_record = fp_at == fp && return_at == fp + 8;
		if (with_links && fp_at == place.at && return_at == place.at + 8) {
			pc = link_caller(*place.link);
			fp = chain_frame_pointer(place);
			if (place.link != last_link)
				place.at += link_step(*place.link++);
		} else if (unlikely(return_at - base >= word_starts)) {
			break;
		} else {
			if (slot->rule.fp_offset != IN_REGISTER) {
				if (unlikely(fp_at - base >= word_starts))
					break;
				fp = word_load(memory + (fp_at - base));
			}
			pc = word_load(memory + (return_at - base)) & cursor->address_mask;
		}
		out++;
		sp = cfa;
		step++;
	}
	/* Every step between waypoints was a plain one too. */
	if (out != first || result->shared > 1)
		unwind_note_method(result, METHOD_EH_FRAME);
	if (out == first)
		return;
	/* A later walk may return to the address that was interrupted, but that is another frame. */
	if (!cursor->is_return)
		walk->steps.items[result->count].rule.kind = RULE_NONE;
	result->count = out - result->frames;
	cursor->place = place;
	cursor_move(cursor, &(struct caller_state){ .pc = pc, .sp = sp, .fp = fp });
}

static out_of_line void take_plain_steps(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;

	if (cursor->raw->chain.count &&
	    cursor_seek_link(cursor, cursor->registers[cursor->arch->sp]))
		take_steps_at_hand(walk, true);
	else
		take_steps_at_hand(walk, false);
}

static bool is_in_throw(struct walk *walk)
{
	for (uint32_t i = 0; i < MIN(walk->result->count, THROW_DEPTH); i++) {
		if (row_is_throwing(cache_row(&walk->cache, walk->result->frames[i].key)))
			return true;
	}
	return false;
}

/* Only its frame record shows where an arm64 catcher is. Without one, fp is some caller's. */
static bool can_find_catcher(struct walk *walk)
{
	uint32_t key;
	const struct rule *rule;

	if (!walk->cursor.arch->has_link_register)
		return true;
	/* No call comes before a landing pad, so the rule is that of its own address. */
	key = cache_key(&walk->cache, walk->cursor.pc, false);
	rule = key ? &cache_entry(&walk->cache, key)->rule : NULL;
	return rule && rule_is_compact(rule) && rule_has_frame_record(rule);
}

static enum stack_end step_by_row(struct walk *walk, uint32_t key)
{
	const struct cfi_row *row = cache_row(&walk->cache, key);
	enum stack_end end = row ? cursor_step_row(&walk->cursor, row) : END_BAD_CFI;

	if (end == STEP_TAKEN && walk->seeks_catcher && row_is_throwing(row)) {
		walk->seeks_catcher = false;
		if (!can_find_catcher(walk))
			return END_BAD_FRAME;
		cursor_find_catcher(&walk->cursor);
	}
	return end;
}

static enum stack_end step_by_cfi(struct walk *walk, uint32_t key, const struct rule *rule)
{
	struct caller_state caller;
	enum stack_end end;

	if (rule->kind == RULE_ROW || walk->restores_all_registers)
		return step_by_row(walk, key);
	end = cursor_find_caller(&walk->cursor, rule, &caller);
	if (end == STEP_TAKEN)
		cursor_move(&walk->cursor, &caller);
	return end;
}

static enum stack_end leave_frame(struct walk *walk, const struct unwound_frame *frame,
				  const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	bool is_guess = rule->is_inferred || rule->kind == RULE_NO_CFI ||
			rule->kind == RULE_NO_BINARY ||
			(rule->kind == RULE_SP && !cursor_knows(cursor, arch->sp));
	bool is_go = rule->kind == RULE_GO;
	const struct rule before = *rule;
	uint8_t method = rule->method;
	enum stack_end end;

	if (rule->kind == RULE_OUTERMOST || (rule->may_follow_clone && cursor_knows(cursor, 0) &&
					     arch->is_new_thread(cursor->registers)))
		return END_COMPLETE;
	if (rule->kind == RULE_BAD_CFI)
		return END_BAD_CFI;
	/* Any other step may read a binary, or change a rule. */
	if (walk->cache.is_follower && (is_guess || !rule_is_compact(rule)))
		return END_NO_CFI;
	if (is_guess)
		end = fallback_step(&walk->cache, cursor, frame->key,
				    frame->is_return ? frame[-1].key : 0, &method);
	else if (is_go)
		end = go_step(&walk->go, &walk->cache, cursor, *rule, &method);
	else if (rule->kind == RULE_SIGNAL)
		end = cursor_step_signal(cursor);
	else
		end = step_by_cfi(walk, frame->key, rule);
	/* A guess that could not see every word is not to be trusted, nor to be learnt from. */
	if (unlikely(cursor->has_lacked_local) && (is_guess || is_go)) {
		cache_entry(&walk->cache, frame->key)->rule = before;
		return cursor_missing(cursor);
	}
	if (end == STEP_TAKEN)
		unwind_note_method(walk->result, method);
	return end;
}

/*
 * arm64's ABI ends the chain of frames with zeros. musl's entry code has no frame but leaves those.
 * A step from junk registers may find other zeros, in a frame that the frame pointer lies outside.
 */
static bool is_past_outermost(const struct walk *walk)
{
	const struct cursor *cursor = &walk->cursor;
	const struct unwind_arch *arch = cursor->arch;
	const struct step *last;

	if (!arch->has_link_register || !cursor->is_return || cursor->pc ||
	    cursor->registers[arch->fp])
		return false;
	last = &walk->steps.items[walk->result->count - 1];
	return !last->fp || last->fp - last->sp < cursor->registers[arch->sp] - last->sp;
}

static bool is_at_record(const struct cursor *cursor, const struct rule *rule)
{
	uint64_t fp = cursor->registers[cursor->arch->fp];
	uint64_t base = rule->kind == RULE_SP ? cursor->registers[cursor->arch->sp] : fp;

	return rule_is_compact(rule) && !rule->is_inferred && rule_has_frame_record(rule) &&
	       base + (uint64_t)rule->cfa_offset + (uint64_t)rule->fp_offset == fp;
}

static enum stack_end take_any_step(struct walk *walk)
{
	const struct cursor *cursor = &walk->cursor;
	uint32_t key = cache_key(&walk->cache, cursor->pc, cursor->is_return);
	struct unwound_frame *frame = &walk->result->frames[walk->result->count];
	struct step *step = &walk->steps.items[walk->result->count];
	const struct rule *rule;

	if (!key && is_past_outermost(walk))
		return END_COMPLETE;
	if (!key)
		return cursor->is_return ? END_BAD_FRAME : END_NO_MAPPING;
	if (walk->result->count == walk->input->max_depth)
		return END_DEPTH_LIMIT;
	walk->result->count++;
	rule = &cache_entry(&walk->cache, key)->rule;
	*frame = (struct unwound_frame){ cursor->pc, key, cursor->is_return, rule->is_trampoline,
					 is_at_record(cursor, rule) };
	*step = (struct step){ .sp = cursor->registers[cursor->arch->sp],
			       .pc = cursor->pc,
			       .fp = cursor->registers[cursor->arch->fp] };
	if ((rule->is_plain || rule->kind == RULE_OUTERMOST) && cursor->is_return &&
	    cursor_knows(cursor, cursor->arch->sp) && !walk->restores_all_registers)
		step->rule = rule_as_plain(rule);
	return leave_frame(walk, frame, rule);
}

static enum stack_end walk_once(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	enum stack_end end;

	*walk->result = (struct unwind_result){ .frames = walk->result->frames };
	walk->go = (struct go_walk){ .result = walk->result };
	cursor_init(cursor, walk->cache.finder.arch, walk->input->raw);
	trail_check(walk->trail, pair_key(walk->input->layout, walk->cache.generation), cursor);
	do {
		if (!walk->restores_all_registers && cursor_knows(cursor, cursor->arch->sp))
			take_plain_steps(walk);
		end = walk->result->shared ? END_COMPLETE : take_any_step(walk);
	} while (end == STEP_TAKEN);
	if (end != END_COMPLETE && cursor->has_lacked_local && !cursor->raw->shed &&
	    !cursor->raw->out_of_time)
		return END_LEFT_OUT;
	return end;
}

/* Junk may also point into a mapping, where it follows no call. */
static bool ends_in_junk(struct walk *walk)
{
	const struct unwind_result *result = walk->result;
	const struct unwound_frame *last = &result->frames[result->count - 1];

	return result->end == END_BAD_FRAME ||
	       (last->is_return && !cache_entry(&walk->cache, last->key)->rule.may_be_returned_to);
}

/* After a walk that fell short: false if no other way is left to try. */
static bool prepare_retry(struct walk *walk)
{
	const struct unwind_result *result = walk->result;

	if (walk->cache.is_follower)
		return false;
	/* Few rules need more than sp and fp. The loader's lazy binding is one: it uses rbx. */
	if (walk->cursor.has_lacked_register && !walk->restores_all_registers)
		return walk->restores_all_registers = true;
	if (!walk->restores_all_registers && ends_in_junk(walk) && is_in_throw(walk))
		return walk->restores_all_registers = walk->seeks_catcher = true;
	return result->end == END_BAD_FRAME &&
	       cache_mend_rule(&walk->cache, result->frames[result->count - 1].key);
}

static void unwind(void *cache, const struct unwind_input *input, struct unwind_result *result)
{
	struct walk *walk = cache;

	walk->input = input;
	walk->result = result;
	walk->trail = &walk->trails[input->trail];
	walk->restores_all_registers = walk->seeks_catcher = false;
	vec_reserve(&walk->steps, input->max_depth);
	cache_enter(&walk->cache, input);
	do
		result->end = walk_once(walk);
	while (unlikely(result->end != END_COMPLETE) && result->count && prepare_retry(walk));
	if (result->end != END_COMPLETE || input->trail == NO_TRAIL)
		return;
	walk->trail->points.count = result->shared;
	trail_extend(walk->trail, walk->steps.items, result->count);
}

static void *walk_new(enum arch arch, const struct binary_opener *opener)
{
	struct walk *walk = alloc_one(struct walk);

	walk->cache.finder =
		(struct rule_finder){ .arch = unwind_arch_of(arch), .opener = *opener };
	return walk;
}

static void walk_free(void *cache)
{
	struct walk *walk = cache;

	for (size_t i = 0; i < TRAIL_COUNT; i++)
		vec_fini(&walk->trails[i].points);
	vec_fini(&walk->steps);
	cache_fini(&walk->cache);
	free(walk);
}

void *cached_follow(void *follower, const void *cache)
{
	struct walk *walk = follower ?: alloc_one(struct walk);

	cache_follow(&walk->cache, &((const struct walk *)cache)->cache);
	return walk;
}

bool cached_needs_only_records(void *cache, uint32_t binary, uint64_t offset, uint64_t size)
{
	return rule_finder_needs_only_records(&((struct walk *)cache)->cache.finder, binary, offset,
					      size);
}

uint32_t cached_generation(const void *cache)
{
	return ((const struct walk *)cache)->cache.generation;
}

const struct unwinder cached_unwinder = { "cached", walk_new, walk_free, unwind };
