/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ELF_GO_TABLE_H
#define ELF_GO_TABLE_H

/*
 * Go's table of functions (pclntab), from which its runtime prints tracebacks. For each instruction
 * it has the source line, the inlined calls, and the depth of the stack. Addresses are link-time ones.
 */

#include "elf/dwarf/debug_info.h"

struct Elf;
struct go_table;

struct go_function {
	uint64_t start;
	uint64_t end; /* the next one's start */
	const char *name;
	uint32_t start_line; /* 0 before Go 1.20 */
	bool is_outermost; /* the runtime's own tracebacks end here */
	bool writes_sp; /* in ways that its depths leave out, as when it moves to another stack */

	/* Private. */
	uint32_t depths, files, lines, inline_indexes; /* offsets of series; 0 for none */
	uint32_t unit, inline_tree;
};

/* Borrows @elf, into which all names point. NULL unless it has a table of Go 1.18 or later. */
struct go_table *go_table_new(struct Elf *elf);
void go_table_free(struct go_table *table);

size_t go_table_count(const struct go_table *table);

/* Both are false where there is no sound entry for Go code. go_table_find() takes NULL. */
bool go_table_function(const struct go_table *table, size_t index, struct go_function *out);
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *out);

/* How far the stack pointer at @address is below its value at the start of @function. */
bool go_table_depth(const struct go_table *table, const struct go_function *function,
		    uint64_t address, int32_t *bytes);

/* A closure that captures nothing is a constant, with the address of its code. Returns that, or 0. */
uint64_t go_table_static_closure(const struct go_table *table, uint64_t address);

/* Add the calls inlined at @address to @out, and last their function. False if there is none. */
bool go_table_chain(const struct go_table *table, uint64_t address, struct strings *strings,
		    source_chain *out);

#endif
