// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A QEMU plugin for an arm64 guest with one CPU. For each interrupt of the PMU it writes a line to
 * the file "out=PATH": how many distinct cache lines were read or written, and how many were run.
 * An interrupt lasts from its vector to the next return from an exception.
 */

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "../../scripts/vm/plugin/qemu.h"

#define LINE_SHIFT 6
#define SET_BITS 16 /* room for a copy of the largest default stack, and its destination */
#define SET_SIZE (1U << SET_BITS)

#define VECTORS_BYTES 0x800
#define IRQ_FROM_KERNEL 0x280
#define IRQ_FROM_USER 0x480
#define ERET 0xd69f03e0U
#define READS_OVERFLOWS 0xd53b9c60U /* mrs xN, pmovsclr_el0 */
#define REGISTER_MASK 0x1fU
#define CHECKS_STACK 0x8b2063ffU /* add sp, sp, x0: only a vector has this */

struct line_set {
	unsigned int count;
	uint64_t lines[SET_SIZE];
	uint64_t interrupts[SET_SIZE]; /* a place is taken if it has the present one's number */
};

EXPORTED int qemu_plugin_version = PLUGIN_VERSION;

/* QEMU's callbacks have no room for a context. */
static struct line_set data, code;
static uint64_t interrupt;
static bool is_inside, is_overflow;
static FILE *out;

static void touch(struct line_set *set, uint64_t address)
{
	uint64_t line = address >> LINE_SHIFT;
	size_t place = line * 0x9e3779b97f4a7c15U >> (64 - SET_BITS);

	if (!is_inside || set->count == SET_SIZE - 1)
		return;
	for (; set->interrupts[place] == interrupt; place = (place + 1) % SET_SIZE) {
		if (set->lines[place] == line)
			return;
	}
	set->interrupts[place] = interrupt;
	set->lines[place] = line;
	set->count++;
}

#define UNUSED __attribute__((unused))

static void on_access(UNUSED unsigned int cpu, UNUSED uint32_t how, uint64_t address,
		      UNUSED void *argument)
{
	touch(&data, address);
}

static void on_code(UNUSED unsigned int cpu, void *address)
{
	touch(&code, (uintptr_t)address);
}

static void on_vector(UNUSED unsigned int cpu, UNUSED void *argument)
{
	if (is_inside)
		return;
	is_inside = true;
	interrupt++;
	data.count = code.count = 0;
}

static void on_overflow(UNUSED unsigned int cpu, UNUSED void *argument)
{
	is_overflow = is_inside;
}

static void on_return(UNUSED unsigned int cpu, UNUSED void *argument)
{
	if (is_overflow)
		fprintf(out, "%u %u\n", data.count, code.count);
	is_inside = is_overflow = false;
}

static void watch(struct qemu_tb *tb, void (*call)(unsigned int, void *), uint64_t argument)
{
	qemu_plugin_register_vcpu_tb_exec_cb(tb, call, QEMU_NO_REGISTERS, (void *)argument);
}

static void on_translation(TRANSLATION_PARAMETERS(tb))
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);

	for (size_t i = 0; address >> 63 && i < qemu_plugin_tb_n_insns(tb); i++, address += 4) {
		struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint64_t vector = address % VECTORS_BYTES >> 7 << 7;
		uint32_t word;

#if PLUGIN_VERSION < 3
		memcpy(&word, qemu_plugin_insn_data(insn), sizeof(word));
#else
		qemu_plugin_insn_data(insn, &word, sizeof(word));
#endif
		if (word == CHECKS_STACK && (vector == IRQ_FROM_KERNEL || vector == IRQ_FROM_USER))
			watch(tb, on_vector, 0);
		if (!i || address % (1 << LINE_SHIFT) == 0)
			watch(tb, on_code, address);
		if ((word & ~REGISTER_MASK) == READS_OVERFLOWS)
			watch(tb, on_overflow, 0);
		if (word == ERET)
			watch(tb, on_return, 0);
		qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_NO_REGISTERS,
						 QEMU_READS_AND_WRITES, NULL);
	}
}

EXPORTED int qemu_plugin_install(uint64_t id, UNUSED const struct qemu_info *info, int argc,
				 char **argv)
{
	out = argc == 1 ? fopen(argv[0] + strlen("out="), "we") : NULL;
	if (!out)
		return -1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation NO_ARGUMENT);
	return 0;
}
