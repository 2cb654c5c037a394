// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The QEMU plugin of "pmc-vm --tally": it counts the instructions of a guest that has one CPU. This
 * file faces QEMU and the module. Between sessions it only listens for signals, which costs nothing.
 * A session has all code translated anew, with a call at the start of each block and an increment
 * at each instruction.
 */
#include <stdio.h>

#include "counting.h"
#include "qemu.h"

#define MAX_INSTRUCTION_BYTES 16
#define PAGE_BYTES 4096

struct instruction {
	size_t size;
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
};

#define INSTRUCTION(...)                                                                           \
	{                                                                                          \
		sizeof((uint8_t[]){ __VA_ARGS__ }),                                                \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

static const struct isa {
	struct instruction signal;
	struct instruction exception_return;
} x86_64 = { INSTRUCTION(PMCTALLY_X86_64_SIGNAL), INSTRUCTION(0x48, 0xcf) },
  arm64 = { INSTRUCTION(PMCTALLY_ARM64_SIGNAL), INSTRUCTION(0xe0, 0x03, 0x9f, 0xd6) };

int qemu_plugin_version = PLUGIN_VERSION;

static uint64_t plugin_id;
static const struct isa *isa;
static bool instruments;
static struct block *blocks;
static uint64_t *begun; /* instructions so far; translated code adds to it */
static uint64_t begun_before_block;

static struct {
	bool is_open;
	uint64_t argument;
	uint64_t own_start, own_end;
	uint64_t thread_ids;
	bool is_target;
	uint64_t domain;
	struct thread *thread;
	uint32_t block_count;

	/* Each instruction takes a nanosecond, and a sleep ends with a signal. */
	uint64_t begun_at_begin;
	uint64_t time_less_begun;
} session;

#if PLUGIN_VERSION < 2
static uint64_t *find_counter(void)
{
	static uint64_t counter;

	return &counter;
}

static void count_instruction(struct qemu_insn *insn)
{
	qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_ADD, begun, 1);
}
#else
static struct qemu_score score;

static uint64_t *find_counter(void)
{
	score.board = score.board ?: qemu_plugin_scoreboard_new(sizeof(uint64_t));
	return qemu_plugin_scoreboard_find(score.board, 0);
}

static void count_instruction(struct qemu_insn *insn)
{
	qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(insn, QEMU_ADD, score, 1);
}
#endif

static struct instruction read_instruction(const struct qemu_insn *insn)
{
	struct instruction read = { .size = qemu_plugin_insn_size(insn) };
	size_t size = read.size < sizeof(read.bytes) ? read.size : sizeof(read.bytes);

#if PLUGIN_VERSION < 3
	memcpy(read.bytes, qemu_plugin_insn_data(insn), size);
#else
	qemu_plugin_insn_data(insn, read.bytes, size);
#endif
	return read;
}

static bool is_same(const struct instruction *a, const struct instruction *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* QEMU runs one block at every address where its page is mapped, so only the offset is certain. */
static uint32_t fingerprint(const struct instruction *instruction, uint64_t address)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < sizeof(instruction->bytes); i++)
		hash = hash * 257 + instruction->bytes[i];
	return hash * PAGE_BYTES + address % PAGE_BYTES;
}

static bool may_cross_page(uint64_t address)
{
	return isa == &x86_64 && address % PAGE_BYTES > PAGE_BYTES - MAX_INSTRUCTION_BYTES;
}

static bool is_in_kernel(uint64_t address)
{
	return address >> 63;
}

static void on_block(__attribute__((unused)) unsigned int cpu, void *block)
{
	counting_enter(block, *begun - begun_before_block);
	begun_before_block = *begun;
}

/* The collector is told at once, while the address is sure to mean this code in this process. */
static void instrument(struct qemu_tb *tb)
{
	uint32_t length = qemu_plugin_tb_n_insns(tb);
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	struct block *block = allocate(sizeof(*block) + length * sizeof(*block->fingerprints));
	struct pmctally_block *record = allocate(sizeof(*record) + length);

	*record =
		(struct pmctally_block){ .header = { PMCTALLY_RECORD_BLOCK,
						     .time_ns = session.time_less_begun + *begun },
					 .address = address,
					 .pid = session.thread_ids >> 32,
					 .length = length };
	*block =
		(struct block){ session.block_count++, length,
				.site = is_in_kernel(address) ? counting_site(address) : NULL,
				.is_own = address >= session.own_start && address < session.own_end,
				.next = blocks };
	blocks = block;
	for (uint32_t i = 0; i < length; i++) {
		struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		struct instruction instruction = read_instruction(insn);

		record->sizes[i] = instruction.size;
		block->fingerprints[i] = fingerprint(&instruction, address);
		block->returns = is_same(&instruction, &isa->exception_return);
		block->sure_length = i + !may_cross_page(address);
		address += instruction.size;
		count_instruction(insn);
	}
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_NO_REGISTERS, block);
	ring_write(&record->header, sizeof(*record) + length);
	free(record);
}

static void on_reset(RESET_PARAMETERS);

static void start_session(uint64_t own_end)
{
	session = (__typeof__(session)){ true, .own_start = session.own_start, .own_end = own_end };
	session.begun_at_begin = *begun;
	ring_clear();
	qemu_plugin_reset(plugin_id, on_reset NO_ARGUMENT);
}

static void resume(uint64_t time_ns)
{
	struct thread *thread = session.thread = thread_find((uint32_t)session.thread_ids);

	thread->pid = session.thread_ids >> 32;
	counting_resume(thread, session.is_target ? thread_owner(thread, session.domain) : NULL);
	session.time_less_begun = time_ns - session.begun_at_begin;
	ring_commit(time_ns);
}

static void stop_session(uint64_t time_ns)
{
	struct pmcsample_header end = { PMCTALLY_RECORD_END, .time_ns = time_ns };

	counting_forget_owners();
	threads_flush();
	ring_write(&end, sizeof(end));
	ring_commit(time_ns);
	session.is_open = instruments = false;
	qemu_plugin_reset(plugin_id, on_reset NO_ARGUMENT);
}

static void obey(enum pmctally_signal signal, uint64_t argument)
{
	switch (signal) {
	case PMCTALLY_BEGIN:
		counting_mute();
		session.begun_at_begin = *begun;
		break;
	case PMCTALLY_THREAD:
		session.thread_ids = argument;
		break;
	case PMCTALLY_TARGET:
		session.is_target = argument;
		break;
	case PMCTALLY_DOMAIN:
		session.domain = argument;
		break;
	case PMCTALLY_REGION:
		session.thread->region = argument;
		break;
	case PMCTALLY_FLUSH:
		counting_forget_owners();
		thread_flush(thread_find(argument));
		break;
	case PMCTALLY_END:
		resume(argument);
		break;
	case PMCTALLY_STOP:
		stop_session(argument);
		break;
	case PMCTALLY_OVERFLOW:
		counting_disown_interrupt();
		break;
	default:
		break;
	}
}

static void on_signal(__attribute__((unused)) unsigned int cpu,
		      __attribute__((unused)) uint32_t access, uint64_t address,
		      __attribute__((unused)) void *unused)
{
	unsigned int offset = address % PMCTALLY_TABLE_BYTES;
	uint64_t argument = session.argument;

	begun = find_counter();
	if (offset <= UINT8_MAX) {
		session.argument = argument << 8 | offset;
		return;
	}
	/* That one may come from an NMI, in the middle of another's argument. */
	if (offset != PMCTALLY_OVERFLOW)
		session.argument = 0;
	if (offset == PMCTALLY_OWN_START)
		session.own_start = argument;
	else if (offset == PMCTALLY_OWN_END)
		start_session(argument);
	else if (session.is_open)
		obey(offset, argument);
}

static void on_translation(TRANSLATION_PARAMETERS(tb))
{
	size_t length = is_in_kernel(qemu_plugin_tb_vaddr(tb)) ? qemu_plugin_tb_n_insns(tb) : 0;

	if (instruments)
		instrument(tb);
	for (size_t i = 0; i < length; i++) {
		struct qemu_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		struct instruction instruction = read_instruction(insn);

		if (is_same(&instruction, &isa->signal))
			qemu_plugin_register_vcpu_mem_cb(insn, on_signal, QEMU_NO_REGISTERS,
							 QEMU_READS_AND_WRITES, NULL);
	}
}

/* QEMU has thrown away all translated code, and our callbacks. */
static void on_reset(RESET_PARAMETERS)
{
	counting_forget_blocks();
	for (struct block *block; (block = blocks); free(block))
		blocks = block->next;
	instruments = session.is_open;
	qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, on_translation NO_ARGUMENT);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	const char *path = argc == 1 ? strchr(argv[0], '=') : NULL;

	if (!path || !ring_open(path + 1)) {
		fputs("the tally plugin needs ring=FILE\n", stderr);
		return -1;
	}
	plugin_id = id;
	isa = strcmp(info->target_name, "aarch64") ? &x86_64 : &arm64;
	counting_init(isa == &arm64);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation NO_ARGUMENT);
	return 0;
}
