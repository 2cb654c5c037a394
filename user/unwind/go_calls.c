// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/go_calls.h"

#include "util/bytes.h"

#define MAX_CALLS 1024
#define MAX_SETUP_BYTES 256 /* from taking a closure's address to the call */

#define CALL_OPCODE 0xe8
#define CALL_BYTES 5
#define LEA_BYTES 7

/* The operand of the instruction that ends at @end, whose last four bytes count from there. */
static uint64_t relative_operand(const struct segment *text, uint64_t end)
{
	struct bytes operand = bytes_over(segment_at(text, end - 4, 4), 4);

	return end + (uint64_t)(int32_t)bytes_u32(&operand);
}

/* lea offset(%rip), REGISTER */
static bool takes_address(const uint8_t *code)
{
	return code && (code[0] & ~4) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 5;
}

/* The last function whose address is taken between @floor and @call, or 0. */
static uint64_t closure_before(const struct go_table *table, const struct segment *text,
			       uint64_t floor, uint64_t call)
{
	for (uint64_t end = call; end >= floor + LEA_BYTES && call - end < MAX_SETUP_BYTES; end--) {
		struct go_function function;
		uint64_t start;

		if (!takes_address(segment_at(text, end - LEA_BYTES, LEA_BYTES)))
			continue;
		start = relative_operand(text, end);
		start = go_table_static_closure(table, start) ?: start;
		if (go_table_find(table, start, &function) && function.start == start)
			return start;
	}
	return 0;
}

static void find_calls(struct go_callee *callee, const struct go_table *table,
		       const struct segment *text)
{
	uint64_t previous = 0;

	for (uint64_t offset = 0; offset + CALL_BYTES <= text->size; offset++) {
		uint64_t call = text->address + offset, end = call + CALL_BYTES;
		struct go_function caller;

		if (text->bytes[offset] != CALL_OPCODE ||
		    relative_operand(text, end) != callee->start ||
		    !go_table_find(table, call, &caller))
			continue;
		if (callee->calls.count == MAX_CALLS) {
			callee->calls.count = 0;
			return;
		}
		vec_push(&callee->calls,
			 (struct go_call){
				 end, caller.start,
				 closure_before(table, text, MAX(previous, caller.start), call) });
		previous = end;
	}
}

static const struct go_callee *callee_at(struct go_calls *calls, const struct go_table *table,
					 const struct code_site *site)
{
	struct go_function function;

	if (!go_table_find(table, site->address - site->is_return, &function))
		return NULL;
	for (size_t i = 0; i < GO_FRAMELESS_CALLEES; i++) {
		struct go_callee *callee = &calls->callees[i];

		if (!callee->start) {
			callee->start = function.start;
			find_calls(callee, table, &site->text);
		}
		if (callee->start == function.start)
			return callee;
	}
	return NULL;
}

uint64_t go_calls_bridge(struct go_calls *calls, const struct go_table *table,
			 const struct go_gap *gap)
{
	const struct go_callee *callee = callee_at(calls, table, &gap->inner);
	uint64_t caller = 0, closure = 0, found = 0;
	struct go_function function;

	if (!callee)
		return 0;
	if (!gap->outer.arch->follows_call(&gap->outer.text, gap->outer.address, &caller))
		caller = 0;
	if (gap->in_closure && go_table_find(table, gap->in_closure, &function))
		closure = function.start;
	vec_for_each(call, &callee->calls) {
		bool knows_closure = closure && call->closure;

		if ((caller ? call->caller != caller : !knows_closure) ||
		    (knows_closure && call->closure != closure))
			continue;
		if (found)
			return 0;
		found = call->return_address;
	}
	return found;
}

void go_calls_fini(struct go_calls *calls)
{
	for (size_t i = 0; i < GO_FRAMELESS_CALLEES; i++)
		vec_fini(&calls->callees[i].calls);
}
