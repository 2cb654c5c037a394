// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "elf/dwarf/cfi_limits.h"
#include "elf/dwarf/cfi_program.h"
#include "unit.h"
#include "unwind/infer.h"

enum {
	RSP = 7,
	RIP = 16,
	UNKNOWN_REGISTER = 3,
	WORD_ADDRESS = 0x1008
};

static bool read_one_word(void *memory, uint64_t address, uint64_t *value)
{
	(void)memory;
	*value = 0x1122334455667788;
	return address == WORD_ADDRESS;
}

/* With rsp at 0x1000. Each operation is taken to be three bytes long, as a jump is. */
static enum cfi_result evaluate(Dwarf_Op *ops, size_t count, uint64_t pc, uint64_t *value)
{
	const uint64_t registers[CFI_MAX_REGISTERS] = { [RSP] = 0x1000, [RIP] = pc };
	struct cfi_context context = { registers, CFI_BIT(RSP) | CFI_BIT(RIP), 0, read_one_word,
				       NULL };
	struct cfi_rule rule = { .kind = CFI_EXPRESSION,
				 .expression_length = count,
				 .expression = (const struct cfi_expression *)ops };

	for (size_t i = 0; i < count; i++)
		ops[i].offset = 3 * i;
	return cfi_evaluate(&rule, &context, value);
}

static uint64_t value_of(Dwarf_Op *ops, size_t count, uint64_t pc)
{
	uint64_t value = 0;

	ASSERT_U64(evaluate(ops, count, pc, &value), CFI_OK);
	return value;
}

#define OP(name) OP_WITH(name, 0)
#define OP_WITH(name, operand) ((Dwarf_Op){ .atom = DW_OP_##name, .number = (operand) })
#define LIST(...) (Dwarf_Op[]){ __VA_ARGS__ }, ARRAY_SIZE(((Dwarf_Op[]){ __VA_ARGS__ }))
#define VALUE(...) value_of(LIST(__VA_ARGS__), 0)
#define RESULT(...) evaluate(LIST(__VA_ARGS__), 0, &(uint64_t){ 0 })

static void the_plt_expression_counts_the_pushed_word(void)
{
	Dwarf_Op plt[] = { OP_WITH(breg7, 8), OP(breg16), OP(lit15), OP(and), OP(lit11), OP(ge),
			   OP(lit3),	      OP(shl),	  OP(plus) };

	ASSERT_U64(value_of(plt, ARRAY_SIZE(plt), 0x40a), 0x1008);
	ASSERT_U64(value_of(plt, ARRAY_SIZE(plt), 0x40b), 0x1010);
}

static void operations_follow_the_dwarf_standard(void)
{
	ASSERT_U64(VALUE(OP(lit7), OP(lit2), OP(minus)), 5);
	ASSERT_U64(VALUE(OP(lit2), OP(lit7), OP(swap), OP(minus)), 5);
	ASSERT_U64(VALUE(OP(lit7), OP(neg), OP(lit2), OP(div)), -3);
	ASSERT_U64(VALUE(OP(lit8), OP(neg), OP(lit1), OP(shra), OP(abs)), 4);
	ASSERT_U64(VALUE(OP(lit1), OP(neg), OP(lit0), OP(lt)), 1);
	ASSERT_U64(VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot)), 2);
	ASSERT_U64(VALUE(OP(lit1), OP(lit2), OP(lit3), OP(rot), OP_WITH(pick, 2)), 3);
	ASSERT_U64(VALUE(OP_WITH(breg7, 8), OP(deref)), 0x1122334455667788);
	ASSERT_U64(VALUE(OP_WITH(breg7, 8), OP_WITH(deref_size, 2)), 0x7788);
	ASSERT_U64(VALUE(OP(lit4), OP(lit1), OP_WITH(bra, 3), OP(lit9)), 4);
	ASSERT_U64(VALUE(OP(lit4), OP(lit0), OP_WITH(bra, 3), OP(lit9)), 9);
	ASSERT_U64(VALUE(OP(lit3), OP(lit1), OP(minus), OP(dup), OP_WITH(bra, -12)), 0);
}

static void a_bad_expression_fails_and_says_why(void)
{
	ASSERT_U64(RESULT(OP(plus)), CFI_INVALID);
	ASSERT_U64(RESULT(OP(lit1), OP(lit0), OP(div)), CFI_INVALID);
	ASSERT_U64(RESULT(OP(lit1), OP_WITH(skip, -3)), CFI_INVALID);
	ASSERT_U64(RESULT(OP(lit1), OP_WITH(skip, -6)), CFI_INVALID);
	ASSERT_U64(RESULT(OP(lit1), OP(lit1), OP(call2)), CFI_INVALID);
	ASSERT_U64(RESULT(OP_WITH(bregx, UNKNOWN_REGISTER)), CFI_NEEDS_REGISTER);
	ASSERT_U64(RESULT(OP_WITH(bregx, 1000)), CFI_NEEDS_REGISTER);
	ASSERT_U64(RESULT(OP(breg7), OP(deref)), CFI_NEEDS_MEMORY);
}

struct tally {
	uint64_t asked;
	uint64_t answered;
	uint64_t wrong;
};

static void compare_with_cfi(struct cfi *cfi, const struct code_site *site, struct tally *tally)
{
	struct rule rule = { 0 };
	struct cfi_row row;

	if (cfi_find_row(cfi, site->address - site->is_return, 0, &row) != CFI_FOUND ||
	    row.cfa.kind != CFI_REGISTER_PLUS || row.cfa.reg != site->arch->sp)
		return;
	tally->asked++;
	if (!infer_from_return(site, &rule) || rule.kind != RULE_SP)
		return;
	tally->answered++;
	tally->wrong += rule.cfa_offset != row.cfa.offset;
}

static struct tally sweep(const struct unwind_arch *arch, struct cfi *cfi)
{
	const uint64_t offset_in_text = 0x40000;
	struct code_site site = { .arch = arch };
	struct tally tally = { 0 };
	struct instruction insn;

	CU_ASSERT(cfi_locate(cfi, offset_in_text, &site.text, &site.address));
	site.address = site.text.address;
	for (unsigned int i = 0; segment_at(&site.text, site.address, 1); i++) {
		if (!arch->decode(&site.text, site.address, &insn))
			insn = (struct instruction){ .length = 1, .flow = FLOW_PADDING };
		if (i % 16 == 0 && insn.flow != FLOW_PADDING)
			compare_with_cfi(cfi, &site, &tally);
		site.is_return = insn.flow == FLOW_CALL;
		site.address += insn.length;
	}
	return tally;
}

static void check_libc(const struct unwind_arch *arch,
		       void (*check)(const struct unwind_arch *arch, Elf *elf, struct cfi *cfi))
{
	int file = open(arch == &unwind_arm64 ? "/usr/aarch64-linux-gnu/lib/libc.so.6" :
						"/lib/x86_64-linux-gnu/libc.so.6",
			O_RDONLY | O_CLOEXEC);
	struct cfi *cfi;
	Elf *elf;

	if (file < 0) {
		unit_skip("Debian's C library for this architecture is not installed");
		return;
	}
	elf_version(EV_CURRENT);
	elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	cfi = cfi_new(elf, arch->machine);
	check(arch, elf, cfi);
	cfi_free(cfi);
	elf_end(elf);
	close(file);
}

/* Not all can agree: the CFI of a few of glibc's assembly functions leaves out their pushes. */
static void check_inference(const struct unwind_arch *arch, Elf *elf maybe_unused, struct cfi *cfi)
{
	struct tally tally = sweep(arch, cfi);

	CU_ASSERT(tally.asked > 10000);
	CU_ASSERT(tally.answered > tally.asked / 10 * 9);
	CU_ASSERT(tally.wrong < tally.answered / 1000);
}

static void x86_64_instructions_give_the_frame_sizes_that_the_compiler_states(void)
{
	check_libc(&unwind_x86_64, check_inference);
}

static void arm64_instructions_give_the_frame_sizes_that_the_compiler_states(void)
{
	check_libc(&unwind_arm64, check_inference);
}

/* Whether libdw's rule for @reg means the same as @rule. It calls most unchanged ones undefined. */
static bool is_libdws_rule(Dwarf_Frame *frame, int reg, const struct cfi_row *row)
{
	const struct cfi_rule *rule = &row->registers[reg];
	Dwarf_Op scratch[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, scratch, &ops, &count) < 0)
		return false;
	if (rule->kind == CFI_SAVED_AT_CFA)
		return count && ops->atom == DW_OP_call_frame_cfa &&
		       ops[count - 1].atom != DW_OP_stack_value &&
		       rule->offset == (count > 1 ? (int64_t)ops[1].number : 0);
	if (reg == row->return_register)
		return !count && rule->kind == (ops ? CFI_UNDEFINED : CFI_UNCHANGED);
	/* Its rule for a stack pointer is the CFA itself. */
	return !count || (count == 2 && ops[1].atom == DW_OP_stack_value);
}

static bool is_libdws_row(Dwarf_CFI *reference, uint64_t address, const struct cfi_row *row)
{
	Dwarf_Frame *frame;
	bool is_signal, same;
	Dwarf_Addr end;
	Dwarf_Op *cfa;
	size_t count;

	if (dwarf_cfi_addrframe(reference, address, &frame) < 0)
		return false;
	same = dwarf_frame_info(frame, NULL, &end, &is_signal) == row->return_register &&
	       end == row->end && is_signal == row->is_signal_frame &&
	       !dwarf_frame_cfa(frame, &cfa, &count) && count == 1 && cfa->number == row->cfa.reg &&
	       cfa->number2 == (uint64_t)row->cfa.offset;
	same &= (row->cfa.kind == CFI_UNDEFINED) ==
		(row->registers[row->return_register].kind == CFI_UNDEFINED);
	for (int reg = 0; reg < CFI_MAX_REGISTERS; reg++)
		same &= is_libdws_rule(frame, reg, row);
	free(frame);
	return same;
}

/* Visits each row at its last address, so one that claims too early a start overlaps the last. */
static void check_rows(const struct unwind_arch *arch, Elf *elf, struct cfi *cfi)
{
	Dwarf_CFI *reference = dwarf_getcfi_elf(elf);
	struct eh_frame *table = eh_frame_new(elf);
	struct tally tally = { 0 };
	struct eh_function function;
	size_t restored = 0;
	struct segment text;
	struct cfi_row row;
	uint64_t address;

	CU_ASSERT(cfi_locate(cfi, 0x40000, &text, &address));
	for (address = text.address; segment_at(&text, address, 1); address++) {
		uint64_t start = address;

		if (cfi_find_row(cfi, address, 0, &row) != CFI_FOUND)
			continue;
		address = MAX(row.end - 1, address);
		tally.asked++;
		tally.wrong +=
			cfi_find_row(cfi, address, 0, &row) != CFI_FOUND || row.start < start;
		if (!eh_frame_find(table, address, &function) ||
		    !cfi_program_run(&function, arch->machine, address, &row))
			continue;
		tally.answered++;
		tally.wrong += row.follows_restore && row.start == function.start;
		restored += row.follows_restore;
		tally.wrong += row.start != start || !is_libdws_row(reference, start, &row) ||
			       !is_libdws_row(reference, address, &row);
	}
	CU_ASSERT(tally.asked > 10000);
	CU_ASSERT(restored > 1000);
	CU_ASSERT(tally.answered > tally.asked / 100 * 98);
	ASSERT_U64(tally.wrong, 0);
	dwarf_cfi_end(reference);
	eh_frame_free(table);
}

static void x86_64_rows_are_those_of_libdw_and_do_not_overlap(void)
{
	check_libc(&unwind_x86_64, check_rows);
}

static void arm64_rows_are_those_of_libdw_and_do_not_overlap(void)
{
	check_libc(&unwind_arm64, check_rows);
}

/* At the second byte of a function whose common entry says that the CFA is rsp + 8. */
static bool run_program(const uint8_t *instructions, size_t size, struct cfi_row *row)
{
	static const uint8_t initial[] = { DW_CFA_def_cfa, RSP, 8 };
	const struct eh_common common = { bytes_over(initial, sizeof(initial)), 1, -8, RIP, true };
	const struct eh_function function = { 0x100, 0x110, bytes_over(instructions, size),
					      &common };

	return cfi_program_run(&function, EM_X86_64, 0x101, row);
}

#define RUN(row, ...)                                                                              \
	run_program((const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }), row)

static void damaged_and_unusual_instructions_are_left_to_libdw(void)
{
	const uint8_t remember = DW_CFA_remember_state;
	struct cfi_row row;

	CU_ASSERT(RUN(&row, DW_CFA_offset_extended_sf, 3, 0x7e, DW_CFA_advance_loc1, 200));
	ASSERT_U64(row.registers[3].offset, 16);
	ASSERT_U64(row.end, 0x110);
	CU_ASSERT(!RUN(&row, DW_CFA_restore_state));
	CU_ASSERT(!RUN(&row, remember, remember, remember, remember, remember));
	CU_ASSERT(!RUN(&row, DW_CFA_def_cfa_offset, 0x80));
	CU_ASSERT(!RUN(&row, DW_CFA_advance_loc4, 1));
	CU_ASSERT(!RUN(&row, DW_CFA_def_cfa_register, CFI_MAX_REGISTERS));
	CU_ASSERT(!RUN(&row, DW_CFA_restore_extended, 0xff, 0x7f));
	CU_ASSERT(!RUN(&row, DW_CFA_def_cfa_expression, 1, DW_OP_lit0));
}

#define FITS(...)                                                                                  \
	cfi_is_within_limits(                                                                      \
		bytes_over((const uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })),  \
		4)

/* As LEB128, 0xff 7 is 1,023 and 0x80 8 is 1,024. DW_CFA_undefined is 7 too. */
static void libdw_gets_no_rule_for_a_register_past_the_limit(void)
{
	static const uint8_t codes[] = {
		DW_CFA_undefined,  DW_CFA_same_value,	   DW_CFA_restore_extended,
		DW_CFA_register,   DW_CFA_offset_extended, DW_CFA_offset_extended_sf,
		DW_CFA_val_offset, DW_CFA_val_offset_sf,   DW_CFA_GNU_negative_offset_extended,
		DW_CFA_expression, DW_CFA_val_expression,
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		CU_ASSERT(FITS(codes[i], 0xff, 7, 0));
		CU_ASSERT(!FITS(codes[i], 0x80, 8, 0));
	}
	CU_ASSERT(FITS(DW_CFA_def_cfa_expression, 3, 7, 0x80, 8));
	CU_ASSERT(FITS(DW_CFA_set_loc, 0, 7, 0x80, 8));
	CU_ASSERT(FITS(DW_CFA_advance_loc4, 0, 7, 0x80, 8));
	CU_ASSERT(FITS(DW_CFA_offset | 3, 7, DW_CFA_offset, 8));
	CU_ASSERT(!FITS(DW_CFA_restore | 3, 7, 0x80, 8));
	CU_ASSERT(!FITS(DW_CFA_expression, 3, 2, 0));
}

static void libdw_gets_no_pile_of_remembered_states(void)
{
	uint8_t codes[4000];

	memset(codes, DW_CFA_remember_state, sizeof(codes));
	CU_ASSERT(cfi_is_within_limits(bytes_over(codes, 1024), 4));
	CU_ASSERT(!cfi_is_within_limits(bytes_over(codes, 1025), 4));
	for (size_t i = 1; i < sizeof(codes); i += 2)
		codes[i] = DW_CFA_restore_state;
	CU_ASSERT(cfi_is_within_limits(bytes_over(codes, sizeof(codes)), 4));
}

UNIT_MAIN(TEST(libdw_gets_no_rule_for_a_register_past_the_limit),
	  TEST(libdw_gets_no_pile_of_remembered_states),
	  TEST(x86_64_rows_are_those_of_libdw_and_do_not_overlap),
	  TEST(arm64_rows_are_those_of_libdw_and_do_not_overlap),
	  TEST(damaged_and_unusual_instructions_are_left_to_libdw),
	  TEST(the_plt_expression_counts_the_pushed_word),
	  TEST(operations_follow_the_dwarf_standard), TEST(a_bad_expression_fails_and_says_why),
	  TEST(x86_64_instructions_give_the_frame_sizes_that_the_compiler_states),
	  TEST(arm64_instructions_give_the_frame_sizes_that_the_compiler_states))
