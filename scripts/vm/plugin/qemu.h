/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TALLY_QEMU_H
#define TALLY_QEMU_H

/* What we use of QEMU's plugin interface, which Debian ships no header for. */

#include <stddef.h>
#include <stdint.h>

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif

#define EXPORTED __attribute__((visibility("default")))
#define QEMU_NO_REGISTERS 0
#define QEMU_READS_AND_WRITES 3
#define QEMU_ADD 0

struct qemu_tb;
struct qemu_insn;

/* The start of it. */
struct qemu_info {
	const char *target_name;
};

extern EXPORTED int qemu_plugin_version;
EXPORTED int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);

size_t qemu_plugin_tb_n_insns(const struct qemu_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_tb *tb);
struct qemu_insn *qemu_plugin_tb_get_insn(const struct qemu_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_insn *insn);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_tb *tb, void (*call)(unsigned int, void *),
					  int flags, void *argument);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_insn *insn,
				      void (*call)(unsigned int, uint32_t, uint64_t, void *),
				      int flags, int accesses, void *argument);

/* Version 2 moved inline counters into scoreboards. */
#if PLUGIN_VERSION < 2
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_insn *insn, int operation, void *sum,
						uint64_t operand);
#else
struct qemu_score {
	struct qemu_scoreboard *board;
	size_t offset;
};

struct qemu_scoreboard *qemu_plugin_scoreboard_new(size_t size);
void *qemu_plugin_scoreboard_find(struct qemu_scoreboard *board, unsigned int cpu);
void qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(struct qemu_insn *insn, int operation,
							 struct qemu_score sum, uint64_t operand);
#endif

#if PLUGIN_VERSION < 3
const void *qemu_plugin_insn_data(const struct qemu_insn *insn);
#else
size_t qemu_plugin_insn_data(const struct qemu_insn *insn, void *out, size_t size);
#endif

/* Version 7 gave these callbacks an argument of ours, in place of the plugin's id. */
#if PLUGIN_VERSION < 7
#define TRANSLATION_PARAMETERS(tb) __attribute__((unused)) uint64_t id, struct qemu_tb *tb
#define RESET_PARAMETERS __attribute__((unused)) uint64_t id
#define NO_ARGUMENT
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct qemu_tb *));
void qemu_plugin_reset(uint64_t id, void (*call)(uint64_t));
#else
#define TRANSLATION_PARAMETERS(tb) struct qemu_tb *tb, __attribute__((unused)) void *argument
#define RESET_PARAMETERS __attribute__((unused)) void *argument
#define NO_ARGUMENT , NULL
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(struct qemu_tb *, void *),
					   void *argument);
void qemu_plugin_reset(uint64_t id, void (*call)(void *), void *argument);
#endif

#endif
