/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a binary says about unwinding: its code, its entry point and its call frame information (CFI).
 * CFI is a table with a row for each range of instructions. A row has a rule for the canonical frame
 * address (CFA), which is the stack pointer before the call, and one for each register of the caller.
 * Addresses are the ELF file's own, before it is loaded anywhere.
 */
#ifndef ELF_DWARF_CFI_H
#define ELF_DWARF_CFI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The general registers of either architecture, by DWARF number. */
#define CFI_MAX_REGISTERS 33
#define CFI_BIT(reg) (UINT64_C(1) << (reg))

struct Elf;
struct cfi;
struct cfi_expression;

/* An executable segment, borrowed from the file. */
struct segment {
	const uint8_t *bytes;
	uint64_t address;
	uint64_t size;
};

/* The @size bytes at @address, or NULL unless all are inside @text. */
static inline const uint8_t *segment_at(const struct segment *text, uint64_t address, uint64_t size)
{
	uint64_t offset = address - text->address;

	return offset < text->size && size <= text->size - offset ? text->bytes + offset : NULL;
}

enum cfi_rule_kind {
	CFI_UNCHANGED,
	CFI_UNDEFINED,
	CFI_SAVED_AT_CFA, /* *(CFA + offset) */
	CFI_CFA_PLUS, /* CFA + offset */
	CFI_REGISTER_PLUS, /* reg + offset */
	CFI_SAVED_AT_REGISTER, /* *(reg + offset) */
	CFI_SAVED_AT_EXPRESSION,
	CFI_EXPRESSION,
	CFI_LOST, /* It may have been changed, and the table does not say where it was saved. */
};

/* In the order that they are searched. */
enum cfi_table {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME,
	CFI_SFRAME,
};

struct cfi_rule {
	uint8_t kind; /* enum cfi_rule_kind */
	uint8_t reg;
	uint16_t expression_length;
	union {
		int64_t offset;
		const struct cfi_expression *expression; /* Valid until cfi_free(). */
	};
};

/* How to get from the registers at one address to the caller's. */
struct cfi_row {
	uint64_t start; /* The row holds at every address from here to just before the end. */
	uint64_t end;
	bool is_signal_frame;
	bool follows_restore; /* of a remembered state, so it cannot begin its function */
	uint8_t table; /* enum cfi_table */
	uint8_t return_register;
	struct cfi_rule cfa;
	struct cfi_rule registers[CFI_MAX_REGISTERS];
};

enum cfi_lookup {
	CFI_FOUND,
	CFI_ABSENT,
	CFI_DAMAGED,
};

/*
 * Borrows @elf until cfi_free(). Returns NULL unless it is a little-endian, 64-bit file for
 * @machine, an EM_ constant. A file without CFI is no failure.
 */
struct cfi *cfi_new(struct Elf *elf, unsigned int machine);
void cfi_free(struct cfi *cfi);

/* Takes NULL. */
bool cfi_has_debug_frame(struct Elf *elf);

/* Also search the .debug_frame of @elf, which is borrowed. False if it is NULL or has none. */
bool cfi_add_debug_frame(struct cfi *cfi, struct Elf *elf);

/* Also search the binary's SFrame table. Returns NULL, or why some of that cannot be read. */
const char *cfi_add_sframe(struct cfi *cfi);

/* Finds the executable segment at @file_offset, and the address there. */
bool cfi_locate(const struct cfi *cfi, uint64_t file_offset, struct segment *text,
		uint64_t *address);

/* Where a program or a loader starts; 0 for a library. */
uint64_t cfi_entry_point(const struct cfi *cfi);

/*
 * Decodes the row for @address, which can take microseconds: cache it. The rules filled in are the
 * CFA's, the return register's and at least those of the mask @wanted; any other is CFI_UNDEFINED.
 */
enum cfi_lookup cfi_find_row(struct cfi *cfi, uint64_t address, uint64_t wanted,
			     struct cfi_row *row);

/* The frame that rules are evaluated in. */
struct cfi_context {
	const uint64_t *registers;
	uint64_t known; /* A mask of the registers that hold a value. */
	uint64_t cfa;
	bool (*read)(void *memory, uint64_t address, uint64_t *value);
	void *memory;
};

enum cfi_result {
	CFI_OK,
	CFI_NEEDS_REGISTER,
	CFI_NEEDS_MEMORY,
	CFI_INVALID,
};

/* The value that @rule gives. It must not be CFI_UNCHANGED. Ends quickly whatever the rule. */
enum cfi_result cfi_evaluate(const struct cfi_rule *rule, const struct cfi_context *context,
			     uint64_t *value);

#endif
