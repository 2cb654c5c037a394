// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * stepper marked|whole|thread PROGRAM: single-steps PROGRAM up to its second breakpoint, from its
 * first or from its exec; or else its second thread, from its start to a breakpoint. It watches each
 * call and return, and writes two perf.data files with the same samples: stacks.data has registers
 * and stack memory, and truth.data the callers that it saw.
 * They name copies of the mapped binaries, so they can be read on another machine.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf_file.h"

#define MAX_DEPTH 256
#define MAX_MAPPINGS 64
#define SEEN_SLOTS (1 << 20)

struct stepper {
	pid_t pid;
	int memory;
	FILE *stacks;
	FILE *truth;
	uint64_t registers[REGISTER_COUNT];
	uint64_t callers[MAX_DEPTH];
	size_t depth;
	uint64_t first_sp;
	uint64_t mappings[MAX_MAPPINGS][2];
	size_t mapping_count;
	bool seen[SEEN_SLOTS];
};

static void copy_binary(const struct stepper *stepper, const char *path, const uint64_t range[2],
			const char *copy)
{
	static char image[1 << 16];
	int out = open(copy, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	int in = open(path, O_RDONLY);
	ssize_t size = 0;

	if (in < 0) /* the vDSO */
		size = pread(stepper->memory, image, range[1] - range[0], (off_t)range[0]);
	if (out < 0 || size < 0 || write(out, image, size) != size)
		err(1, "%s", copy);
	while (in >= 0 && sendfile(out, in, NULL, INT_MAX) > 0)
		continue;
	if (in >= 0)
		close(in);
	close(out);
}

static void write_mapping(struct stepper *stepper, const uint64_t range[2], uint64_t offset,
			  const char *path)
{
	char folder[PATH_MAX], copy[2 * PATH_MAX];
	struct record record;

	if (!getcwd(folder, sizeof(folder)) || stepper->mapping_count == MAX_MAPPINGS)
		errx(1, "cannot describe %s", path);
	(void)snprintf(copy, sizeof(copy), "%s/%s", folder, *path == '/' ? basename(path) : "vdso");
	copy_binary(stepper, path, range, copy);
	memcpy(stepper->mappings[stepper->mapping_count++], range, sizeof(stepper->mappings[0]));
	record_start(&record, PERF_RECORD_MMAP);
	record_add(&record, (pid_t[]){ stepper->pid, stepper->pid }, 8);
	record_add(&record, (uint64_t[]){ range[0], range[1] - range[0], offset }, 24);
	record_add(&record, copy, strlen(copy) + 1);
	record_write(&record, stepper->stacks);
	record_write(&record, stepper->truth);
}

static bool is_mapped(const struct stepper *stepper, uint64_t address)
{
	for (size_t i = 0; i < stepper->mapping_count; i++) {
		if (address >= stepper->mappings[i][0] && address < stepper->mappings[i][1])
			return true;
	}
	return false;
}

static void write_new_mappings(struct stepper *stepper)
{
	char line[PATH_MAX + 128];
	FILE *maps;

	(void)snprintf(line, sizeof(line), "/proc/%d/maps", stepper->pid);
	maps = fopen(line, "re");
	if (!maps)
		err(1, "%s", line);
	while (fgets(line, sizeof(line), maps)) {
		char *rest, *path = strstr(line, "[vdso]") ?: strchr(line, '/');
		uint64_t range[2] = { strtoull(line, &rest, 16) };

		range[1] = strtoull(rest + 1, &rest, 16);
		line[strcspn(line, "\n")] = '\0';
		if (path && rest[3] == 'x' && !is_mapped(stepper, range[0]))
			write_mapping(stepper, range, strtoull(rest + 5, NULL, 16), path);
	}
	(void)fclose(maps);
}

static void start_sample(const struct stepper *stepper, struct record *record)
{
	record_start(record, PERF_RECORD_SAMPLE);
	record_add_word(record, stepper->registers[PC]);
	record_add(record, (pid_t[]){ stepper->pid, stepper->pid }, 8);
}

static void write_sample(struct stepper *stepper)
{
	static uint8_t stack[MAX_STACK_BYTES];
	ssize_t size = pread(stepper->memory, stack, sizeof(stack), (off_t)stepper->registers[SP]);
	struct record record;

	if (size <= 0)
		err(1, "cannot read the stack");
	if (!is_mapped(stepper, stepper->registers[PC]))
		write_new_mappings(stepper);
	start_sample(stepper, &record);
	record_add_word(&record, PERF_SAMPLE_REGS_ABI_64);
	record_add(&record, stepper->registers, sizeof(stepper->registers));
	record_add_word(&record, size);
	record_add(&record, stack, size);
	record_add_word(&record, size);
	record_write(&record, stepper->stacks);

	start_sample(stepper, &record);
	record_add_word(&record, stepper->depth + 2);
	record_add_word(&record, PERF_CONTEXT_USER);
	record_add_word(&record, stepper->registers[PC]);
	for (size_t i = stepper->depth; i--;)
		record_add_word(&record, stepper->callers[i]);
	record_write(&record, stepper->truth);
}

static struct user_regs_struct read_registers(struct stepper *stepper)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGSET, stepper->pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) }))
		err(1, "cannot read the registers");
#ifdef __x86_64__
	memcpy(stepper->registers,
	       (uint64_t[]){ r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip, r.r8,
			     r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
	       sizeof(stepper->registers));
#else
	memcpy(stepper->registers, &r, sizeof(stepper->registers));
#endif
	return r;
}

static uint64_t read_word(const struct stepper *stepper, uint64_t address)
{
	uint64_t word = 0;

	return pread(stepper->memory, &word, sizeof(word), (off_t)address) < 0 ? 0 : word;
}

#ifdef __x86_64__
static uint64_t return_address_at_entry(const struct stepper *stepper)
{
	return read_word(stepper, stepper->registers[SP]);
}

static bool has_called(const struct stepper *stepper, uint64_t old_pc, uint64_t old_sp)
{
	return stepper->registers[SP] == old_sp - 8 &&
	       return_address_at_entry(stepper) - old_pc - 2 <= 5;
}

static bool is_at_breakpoint(const struct stepper *stepper)
{
	return (uint8_t)read_word(stepper, stepper->registers[PC]) == 0xcc;
}

static void pass_breakpoint(struct stepper *stepper)
{
	read_registers(stepper);
}

static bool emulate(struct stepper *stepper)
{
	(void)stepper;
	return false;
}
#else
static uint64_t return_address_at_entry(const struct stepper *stepper)
{
	return stepper->registers[LR];
}

static bool has_called(const struct stepper *stepper, uint64_t old_pc, uint64_t old_sp)
{
	uint32_t instruction = read_word(stepper, old_pc);

	(void)old_sp;
	/* After a system call, a step may stop again without moving. */
	return stepper->registers[PC] != old_pc &&
	       (instruction >> 26 == 0x25 || instruction >> 16 == 0xd63f); /* bl, blr */
}

static bool is_at_breakpoint(const struct stepper *stepper)
{
	return (uint32_t)read_word(stepper, stepper->registers[PC]) == 0xd4200000;
}

static void pass_breakpoint(struct stepper *stepper)
{
	struct user_regs_struct r = read_registers(stepper);

	r.pc += 4;
	ptrace(PTRACE_SETREGSET, stepper->pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) });
	read_registers(stepper);
}

/* A store-exclusive always fails when it is stepped to, so do it for the program. */
static bool emulate(struct stepper *stepper)
{
	uint32_t word = read_word(stepper, stepper->registers[PC]);
	struct user_regs_struct r;
	uint64_t value;

	if ((word & 0x3fe07c00) != 0x08007c00)
		return false;
	r = read_registers(stepper);
	value = (word & 31) == 31 ? 0 : r.regs[word & 31];
	if (pwrite(stepper->memory, &value, 1U << (word >> 30),
		   (off_t)stepper->registers[word >> 5 & 31]) < 0)
		err(1, "cannot store");
	r.regs[word >> 16 & 31] = 0;
	r.pc += 4;
	ptrace(PTRACE_SETREGSET, stepper->pid, NT_PRSTATUS, &(struct iovec){ &r, sizeof(r) });
	return true;
}
#endif

/* Returns the signal that stopped the program again. */
static int resume(const struct stepper *stepper, enum __ptrace_request how, long signal)
{
	int status;

	if (ptrace(how, stepper->pid, NULL, signal) || waitpid(stepper->pid, &status, 0) < 0 ||
	    !WIFSTOPPED(status))
		errx(1, "the program ended early");
	return WSTOPSIG(status);
}

static void push_caller(struct stepper *stepper, uint64_t address)
{
	if (stepper->depth == MAX_DEPTH)
		errx(1, "the calls go too deep");
	stepper->callers[stepper->depth++] = address;
}

/* musl's loader jumps to the program from within a call, and drops its own frames. */
static bool has_left_loader(const struct stepper *stepper, uint64_t old_sp)
{
	return old_sp == stepper->first_sp && stepper->registers[SP] == old_sp;
}

static void step(struct stepper *stepper)
{
	uint64_t pc = stepper->registers[PC], sp = stepper->registers[SP];
	int signal = emulate(stepper) ? SIGTRAP : resume(stepper, PTRACE_SINGLESTEP, 0);

	read_registers(stepper);
	if (signal != SIGTRAP) {
		push_caller(stepper, stepper->registers[PC]);
		resume(stepper, PTRACE_SINGLESTEP, signal);
		read_registers(stepper);
		push_caller(stepper, return_address_at_entry(stepper));
	} else if (has_called(stepper, pc, sp)) {
		push_caller(stepper, return_address_at_entry(stepper));
	} else if (has_left_loader(stepper, sp)) {
		stepper->depth = 0;
	} else if (stepper->depth &&
		   stepper->registers[PC] == stepper->callers[stepper->depth - 1]) {
		stepper->depth--;
	}
}

static void step_to_breakpoint(struct stepper *stepper)
{
	for (; !is_at_breakpoint(stepper); step(stepper)) {
		bool *seen = &stepper->seen[(stepper->registers[PC] + 4099 * stepper->depth) %
					    SEEN_SLOTS];

		if (!*seen)
			write_sample(stepper);
		*seen = true;
	}
}

static void launch(struct stepper *stepper, char *program)
{
	char path[64];

	stepper->pid = fork();
	if (!stepper->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execve(program, (char *[]){ program, NULL }, (char *[]){ NULL });
		err(1, "%s", program);
	}
	waitpid(stepper->pid, NULL, 0);
	(void)snprintf(path, sizeof(path), "/proc/%d/mem", stepper->pid);
	stepper->memory = open(path, O_RDWR);
	if (stepper->memory < 0 || ptrace(PTRACE_SETOPTIONS, stepper->pid, NULL, PTRACE_O_EXITKILL))
		err(1, "cannot trace %s", program);
	read_registers(stepper);
	stepper->first_sp = stepper->registers[SP];
}

/* The first thread stays stopped in clone(). */
static void follow_new_thread(struct stepper *stepper)
{
	unsigned long thread;

	ptrace(PTRACE_SETOPTIONS, stepper->pid, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE);
	resume(stepper, PTRACE_CONT, 0);
	if (ptrace(PTRACE_GETEVENTMSG, stepper->pid, NULL, &thread) ||
	    waitpid((pid_t)thread, NULL, __WALL) < 0)
		err(1, "cannot trace the thread");
	stepper->pid = (pid_t)thread;
	read_registers(stepper);
}

int main(int argc, char **argv)
{
	static struct stepper stepper;

	if (argc != 3)
		errx(2, "usage: stepper marked|whole|thread PROGRAM");
	stepper.stacks =
		perf_file_start("stacks.data", PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	stepper.truth = perf_file_start("truth.data", PERF_SAMPLE_CALLCHAIN);
	launch(&stepper, argv[2]);
	if (!strcmp(argv[1], "whole"))
		step_to_breakpoint(&stepper);
	if (!strcmp(argv[1], "thread")) {
		follow_new_thread(&stepper);
	} else {
		resume(&stepper, PTRACE_CONT, 0);
		pass_breakpoint(&stepper);
	}
	step_to_breakpoint(&stepper);
	return fclose(stepper.stacks) || fclose(stepper.truth);
}
