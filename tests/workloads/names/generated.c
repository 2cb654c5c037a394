// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs code that it generates, or with the argument "bpf" a BPF program. x86-64 only. */
#include <linux/bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BPF_LENGTH 2000

static int run_generated_code(void)
{
	/* 1: dec %edi; jnz 1b; ret */
	static const char countdown[] = "\xff\xcf\x75\xfc\xc3";
	char path[64];
	void *code = mmap(NULL, sizeof(countdown), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map || code == MAP_FAILED)
		exit(1);
	memcpy(code, countdown, sizeof(countdown));
	fprintf(map, "%p %zx generated countdown\n", code, sizeof(countdown));
	fclose(map);
	((void (*)(int))code)(30000000);
	/* Let the collector see this process's /tmp before that goes with it. */
	return sleep(2);
}

static int run_bpf_program(void)
{
	static struct bpf_insn program[BPF_LENGTH];
	static union bpf_attr load, run;
	static char packet[64];

	program[0] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1 };
	for (size_t i = 1; i < BPF_LENGTH - 1; i++)
		program[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_DIV | BPF_K, .imm = 3 };
	program[BPF_LENGTH - 1].code = BPF_JMP | BPF_EXIT;
	load.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	load.insns = (unsigned long)program;
	load.insn_cnt = BPF_LENGTH;
	load.license = (unsigned long)"GPL";
	strcpy(load.prog_name, "divider");
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	run.test.data_in = (unsigned long)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 1000;
	for (int round = 0; round < 20; round++) {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)) < 0)
			return 1;
	}
	return 0;
}

int main(int argc, char **argv)
{
	return argc > 1 && !strcmp(argv[1], "bpf") ? run_bpf_program() : run_generated_code();
}
