// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/rule_finder.h"

#include "unwind/go_rules.h"
#include "unwind/sweep.h"

#define LANDING_PAD_SIZE 4 /* bti or endbr64 */
#define FUNCTION_ALIGNMENT 16

void rule_finder_fini(struct rule_finder *finder)
{
	vec_for_each(binary, &finder->binaries) {
		cfi_free(binary->cfi);
		go_table_free(binary->go);
		go_calls_fini(&binary->go_calls);
	}
	vec_fini(&finder->binaries);
	vec_fini(&finder->row_rules);
	span_cache_fini(&finder->rows);
}

/* NULL when the binary is missing, or is not a file for this architecture. */
static struct cfi *cfi_of(struct rule_finder *finder, uint32_t id)
{
	struct rule_finder_binary *binary = vec_slot(&finder->binaries, id);

	if (!binary->is_opened) {
		binary->elf = finder->opener.open(finder->opener.context, id, &binary->origin);
		binary->cfi = binary->elf ? cfi_new(binary->elf, finder->arch->machine) : NULL;
		binary->go = binary->cfi ? go_table_new(binary->elf) : NULL;
	}
	binary->is_opened = true;
	return binary->cfi;
}

enum code_origin rule_finder_origin(struct rule_finder *finder, uint32_t binary)
{
	cfi_of(finder, binary);
	return finder->binaries.items[binary].origin;
}

bool rule_finder_site(struct rule_finder *finder, const struct place *place, struct code_site *site)
{
	struct cfi *cfi = cfi_of(finder, place->binary);

	site->arch = finder->arch;
	site->is_return = place->is_return;
	/* A call may be the last instruction of its segment. */
	if (!cfi || !cfi_locate(cfi, place->offset - site->is_return, &site->text, &site->address))
		return false;
	site->address += site->is_return;
	return true;
}

/*
 * The CFI of glibc's arm64 lazy binding leaves out the two words that the PLT pushed before jumping
 * there. That shows as a return address above the CFA, which no true frame has. Adds the words.
 */
static bool count_pushed_words(const struct unwind_arch *arch, struct cfi_row *row)
{
	const int64_t pushed = 16;
	struct cfi_rule *link = &row->registers[row->return_register];

	if (row->is_signal_frame || link->kind != CFI_SAVED_AT_CFA ||
	    row->cfa.kind != CFI_REGISTER_PLUS || row->cfa.reg != arch->sp || link->offset < 0 ||
	    link->offset > pushed || row->cfa.offset > INT32_MAX)
		return false;
	row->cfa.offset += pushed;
	for (int reg = 0; reg < CFI_MAX_REGISTERS; reg++) {
		struct cfi_rule *rule = &row->registers[reg];

		if (rule->kind == CFI_SAVED_AT_CFA && rule->offset > INT32_MIN)
			rule->offset -= pushed;
	}
	if (!row->cfa.offset)
		link->kind = CFI_UNCHANGED;
	return true;
}

/* The row of the lazy binder's first instruction has no return address, so borrow the next row. */
static void correct_lazy_binding(const struct unwind_arch *arch, struct cfi *cfi, uint64_t address,
				 uint64_t wanted, struct cfi_row *row)
{
	struct cfi_row next;

	if (!count_pushed_words(arch, row) && row->start == address &&
	    row->cfa.kind == CFI_REGISTER_PLUS && !row->cfa.offset &&
	    cfi_find_row(cfi, address + LANDING_PAD_SIZE, wanted, &next) == CFI_FOUND &&
	    count_pushed_words(arch, &next))
		*row = next;
}

/* Few addresses lack .eh_frame, so the other tables are opened only for the first that does. */
static void add_other_tables(struct rule_finder *finder, uint32_t id)
{
	struct rule_finder_binary *binary = &finder->binaries.items[id];
	const struct binary_opener *opener = &finder->opener;
	const char *problem = cfi_add_sframe(binary->cfi);

	binary->has_other_tables = true;
	if (problem && opener->note_unread_sframe)
		opener->note_unread_sframe(opener->context, id, problem);
	if (!cfi_add_debug_frame(binary->cfi, binary->elf))
		cfi_add_debug_frame(binary->cfi, opener->open_debug(opener->context, id));
}

static enum cfi_lookup find_row(struct rule_finder *finder, uint32_t id, uint64_t address,
				uint64_t wanted, struct cfi_row *row)
{
	struct rule_finder_binary *binary = &finder->binaries.items[id];
	enum cfi_lookup result = cfi_find_row(binary->cfi, address, wanted, row);

	if (result == CFI_ABSENT && !binary->has_other_tables) {
		add_other_tables(finder, id);
		result = cfi_find_row(binary->cfi, address, wanted, row);
	}
	if (result == CFI_FOUND && finder->arch->has_link_register)
		correct_lazy_binding(finder->arch, binary->cfi, address, wanted, row);
	return result;
}

bool rule_finder_row(struct rule_finder *finder, const struct place *place, struct cfi_row *row)
{
	struct code_site site;

	return rule_finder_site(finder, place, &site) &&
	       find_row(finder, place->binary, site.address - site.is_return,
			CFI_BIT(finder->arch->register_count) - 1, row) == CFI_FOUND;
}

static bool starts_sigreturn(const struct code_site *site, uint64_t address)
{
	const uint8_t *bytes = segment_at(&site->text, address, site->arch->sigreturn_size);

	return bytes && !memcmp(bytes, site->arch->sigreturn_code, site->arch->sigreturn_size);
}

/* A thread can be interrupted at either instruction of the trampoline, or in its system call. */
static bool is_in_sigreturn(const struct code_site *site)
{
	uint64_t start_if_at_end = site->address - site->arch->sigreturn_size;

	if (starts_sigreturn(site, site->address))
		return true;
	return !site->is_return &&
	       (starts_sigreturn(site, start_if_at_end) ||
		starts_sigreturn(site, start_if_at_end + site->arch->system_call_size));
}

static bool follows_call(const struct code_site *site)
{
	uint64_t target;

	return site->arch->follows_call(&site->text, site->address, &target);
}

/* Go has a goroutine return to just after the no-op that starts runtime.goexit. */
static bool returns_to_goexit(const struct code_site *site)
{
	uint64_t start = site->address - (site->arch->has_link_register ? 4 : 1);

	return site->is_return && site->arch->ends_coroutine(&site->text, start);
}

bool rule_finder_may_be_returned_to(struct rule_finder *finder, const struct place *place)
{
	struct code_site site;

	if (!rule_finder_site(finder, place, &site))
		return !cfi_of(finder, place->binary);
	return follows_call(&site) || is_in_sigreturn(&site) || returns_to_goexit(&site);
}

/* Whether the function has put nothing on the stack, as at its first instruction. */
static bool is_frameless(const struct unwind_arch *arch, const struct cfi_row *row)
{
	return row->cfa.kind == CFI_REGISTER_PLUS && row->cfa.reg == arch->sp &&
	       row->cfa.offset == arch_call_size(arch);
}

/* makecontext() has a coroutine return to the start of a function that no call entered. */
static bool starts_function(struct rule_finder *finder, uint32_t binary,
			    const struct code_site *site)
{
	struct cfi_row row;

	return find_row(finder, binary, site->address, 0, &row) == CFI_FOUND &&
	       !row.follows_restore && site->address - row.start <= LANDING_PAD_SIZE &&
	       is_frameless(site->arch, &row);
}

static bool compact_offset(int64_t offset, int32_t *out)
{
	*out = (int32_t)offset;
	return offset == *out && offset % 2 == 0;
}

static bool compact_slot(const struct cfi_rule *rule, int32_t *out)
{
	*out = IN_REGISTER;
	if (rule->kind == CFI_SAVED_AT_CFA)
		return compact_offset(rule->offset, out);
	return rule->kind == CFI_UNCHANGED || rule->kind == CFI_UNDEFINED;
}

static enum rule_kind compact_row(const struct unwind_arch *arch, const struct cfi_row *row,
				  struct rule *rule)
{
	const struct cfi_rule *sp = &row->registers[arch->sp];
	bool sp_is_cfa = sp->kind == CFI_UNCHANGED || sp->kind == CFI_UNDEFINED ||
			 (sp->kind == CFI_CFA_PLUS && !sp->offset);

	if (row->registers[row->return_register].kind == CFI_UNDEFINED)
		return RULE_OUTERMOST;
	if (row->is_signal_frame || !sp_is_cfa || row->return_register != arch->return_register ||
	    row->cfa.kind != CFI_REGISTER_PLUS ||
	    !compact_offset(row->cfa.offset, &rule->cfa_offset) ||
	    !compact_slot(&row->registers[arch->return_register], &rule->return_offset) ||
	    !compact_slot(&row->registers[arch->fp], &rule->fp_offset))
		return RULE_ROW;
	if (row->cfa.reg == arch->sp)
		return RULE_SP;
	return row->cfa.reg == arch->fp ? RULE_FP : RULE_ROW;
}

static bool runs_on(const struct code_site *site, uint64_t address)
{
	struct instruction insn;

	return site->arch->decode(&site->text, address, &insn) && insn.flow == FLOW_NEXT;
}

/* Whether @row ends within an epilogue, or begins after one. Coarse CFI has one row for a whole body. */
static bool shows_epilogues(const struct code_site *site, const struct cfi_row *row)
{
	const uint64_t length = 4;

	return runs_on(site, row->end - length) || !runs_on(site, row->start - length);
}

static bool says_no_frame(const struct rule *rule)
{
	return rule->kind == RULE_SP && !rule->cfa_offset;
}

/* Old clang's arm64 CFI is wrong within prologues and epilogues, so the instructions overrule it. */
static void correct_coarse_cfi(const struct code_site *site, const struct cfi_row *row,
			       struct rule *rule)
{
	struct rule seen = *rule;

	if (!infer_in_epilogue(site, &seen) &&
	    !(says_no_frame(rule) && infer_in_prologue(site, row->start, &seen)))
		return;
	if (seen.kind == rule->kind && seen.cfa_offset == rule->cfa_offset)
		return;
	seen.method = rule->method;
	*rule = seen;
}

/* Old GNU ld's SFrame is wrong for a PLT with landing pads, so a nearby return overrules it. */
static void correct_sframe(const struct code_site *site, struct rule *rule)
{
	struct rule seen = *rule;

	if (rule->kind == RULE_SP && infer_in_epilogue(site, &seen) && seen.kind == RULE_SP &&
	    seen.cfa_offset != rule->cfa_offset)
		*rule = seen;
}

static const uint8_t methods[] = {
	[CFI_EH_FRAME] = METHOD_EH_FRAME,
	[CFI_DEBUG_FRAME] = METHOD_DEBUG_FRAME,
	[CFI_SFRAME] = METHOD_SFRAME,
};

/* Returns false if the rule depends on more than the row, as those of a few addresses do. */
static bool take_row(const struct code_site *site, const struct cfi_row *row, struct rule *rule)
{
	bool is_doubtful;

	rule->kind = compact_row(site->arch, row, rule);
	rule->method = methods[row->table];
	is_doubtful = site->arch->has_link_register && rule_is_compact(rule) &&
		      (says_no_frame(rule) || !shows_epilogues(site, row));
	if (is_doubtful && !site->is_return)
		correct_coarse_cfi(site, row, rule);
	else if (row->table == CFI_SFRAME && !site->is_return && !site->arch->has_link_register)
		correct_sframe(site, rule);
	rule->is_plain = rule_is_compact(rule) && rule->fp_offset != NOWHERE &&
			 rule->return_offset != IN_REGISTER && row->table == CFI_EH_FRAME &&
			 !rule->may_follow_clone;
	return rule->is_plain && !is_doubtful && !row_is_throwing(row);
}

static bool reuse_row(const struct rule_finder *finder, uint32_t binary, uint64_t address,
		      struct rule *rule)
{
	const struct span_slot *known = span_cache_find(&finder->rows, binary, address);
	bool may_be_returned_to = rule->may_be_returned_to;

	if (!known || rule->may_follow_clone)
		return false;
	*rule = finder->row_rules.items[known->answer - 1];
	rule->may_be_returned_to = may_be_returned_to;
	return true;
}

static void decode_site(struct rule_finder *finder, uint32_t binary, const struct code_site *site,
			struct rule *rule)
{
	const struct unwind_arch *arch = site->arch;
	uint64_t address = site->address - site->is_return;
	enum cfi_lookup result;
	struct cfi_row row;

	if (reuse_row(finder, binary, address, rule))
		return;
	result = find_row(finder, binary, address, CFI_BIT(arch->sp) | CFI_BIT(arch->fp), &row);
	/* glibc's CFI gives a caller to the code that ends a coroutine, though it has none. */
	if (result == CFI_FOUND && is_frameless(arch, &row) &&
	    arch->ends_coroutine(&site->text, row.start)) {
		rule->kind = RULE_OUTERMOST;
		return;
	}
	if (result == CFI_FOUND) {
		if (take_row(site, &row, rule)) {
			vec_push(&finder->row_rules, *rule);
			span_cache_set(&finder->rows, binary, address,
				       (struct address_span){ row.start, row.end },
				       finder->row_rules.count);
		}
		if (rule->is_plain || rule->kind == RULE_ROW)
			return;
	} else if (result == CFI_DAMAGED) {
		rule->kind = RULE_BAD_CFI;
		return;
	}
	if (is_entry_code(site, cfi_entry_point(cfi_of(finder, binary))) ||
	    arch->is_thread_entry(&site->text, site->address))
		rule->kind = RULE_OUTERMOST;
	else if (result == CFI_ABSENT)
		rule->needs_start =
			!infer_from_return(site, rule) && !sweep_from_branch(site, rule);
}

/* Returns true for an address that something other than a call has set up to be returned to. */
static bool decode_trampoline(struct rule_finder *finder, uint32_t binary,
			      const struct code_site *site, struct rule *rule)
{
	if (is_in_sigreturn(site)) {
		rule->kind = RULE_SIGNAL;
		rule->method = METHOD_SIGNAL_FRAME;
	} else if (returns_to_goexit(site) ||
		   (site->is_return && starts_function(finder, binary, site))) {
		rule->kind = RULE_OUTERMOST;
	} else {
		return false;
	}
	return true;
}

void rule_finder_rule(struct rule_finder *finder, const struct place *place, struct rule *rule)
{
	struct code_site site;

	*rule = (struct rule){ .kind = RULE_NO_CFI };
	if (!rule_finder_site(finder, place, &site)) {
		rule->may_be_returned_to = !cfi_of(finder, place->binary);
		if (rule->may_be_returned_to &&
		    finder->binaries.items[place->binary].origin != CODE_GENERATED)
			rule->kind = RULE_NO_BINARY;
		return;
	}
	rule->may_be_returned_to = site.is_return && follows_call(&site);
	rule->may_follow_clone =
		!site.is_return && site.arch->may_follow_clone(&site.text, site.address);
	/* In a static program, the signal trampoline may follow another function's last call. */
	if ((!rule->may_be_returned_to || is_in_sigreturn(&site)) &&
	    decode_trampoline(finder, place->binary, &site, rule))
		rule->may_be_returned_to = rule->is_trampoline = true;
	else if (!go_find_rule(finder->binaries.items[place->binary].go, &site, rule))
		decode_site(finder, place->binary, &site, rule);
}

/* Whether a function has saved nothing yet, or a frame record that its frame pointer can lead to. */
static bool needs_only_record(const struct unwind_arch *arch, const struct rule *rule)
{
	if (!rule_is_compact(rule))
		return rule->kind != RULE_ROW;
	if (arch->has_link_register)
		return rule->return_offset == IN_REGISTER || rule_has_frame_record(rule);
	return rule->cfa_offset == 8 || (rule->cfa_offset == 16 && rule_has_frame_record(rule));
}

/* The rule of the CFI alone. Returns how many bytes from @offset on it holds for, or may be skipped. */
static uint64_t rule_of_row_at(struct rule_finder *finder, uint32_t binary, uint64_t offset,
			       struct rule *rule)
{
	const uint64_t wanted = CFI_BIT(0) | CFI_BIT(finder->arch->sp) | CFI_BIT(finder->arch->fp);
	uint64_t address, padding = FUNCTION_ALIGNMENT - offset % FUNCTION_ALIGNMENT;
	struct cfi *cfi = cfi_of(finder, binary);
	const struct span_slot *known;
	struct segment text;
	struct cfi_row row;

	*rule = (struct rule){ .kind = RULE_NO_CFI };
	if (!cfi || !cfi_locate(cfi, offset, &text, &address))
		return padding;
	known = span_cache_find(&finder->rows, binary, address);
	if (known) {
		*rule = finder->row_rules.items[known->answer - 1];
		return known->size - (address - known->start);
	}
	if (cfi_find_row(cfi, address, wanted, &row) != CFI_FOUND)
		return padding;
	rule->kind = row_is_throwing(&row) ? RULE_ROW : compact_row(finder->arch, &row, rule);
	return row.end > address ? MIN(row.end - address, UINT32_MAX) : 1;
}

bool rule_finder_needs_only_records(struct rule_finder *finder, uint32_t binary, uint64_t offset,
				    uint64_t size)
{
	for (uint64_t done = 0; done < size;) {
		struct rule rule;

		done += rule_of_row_at(finder, binary, offset + done, &rule);
		if (!needs_only_record(finder->arch, &rule))
			return false;
	}
	return true;
}
