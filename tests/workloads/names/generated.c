// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs generated code named "first" from run_first(), then "second", in the same place if it can,
 * from run_second().
 *
 * generated jit	lists them in its perf map
 * generated forked	the same, but the second is a child's
 * generated unlisted	lists nothing
 * generated bpf	they are BPF programs
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../stacks/probe.h"

#define BPF_LENGTH 2000

/* Counts its argument down, in a frame of its own. */
static const char countdown[] =
#ifdef __x86_64__
	"\x55\x48\x89\xe5\xff\xcf\x75\xfc\x5d\xc3";
#else
	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x04\x00\x71\xe1\xff\xff\x54"
	"\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6";
#endif

static char *code;

static void list_code(const char *name)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	CHECK(map = fopen(path, "a"));
	CHECK(fprintf(map, "%p %zx %s\n", code, sizeof(countdown), name) > 0 && !fclose(map));
}

static void spin(void)
{
	((void (*)(int))code)(10000000);
	NO_TAIL_CALL();
}

/*
 * Only samples after the end of the collector's read can have the name, and an emulated CPU may
 * stall inside one. So list the code several times, and run it until each line has been read.
 */
static void run_jit_code(const char *name)
{
	int watch = inotify_init1(IN_NONBLOCK);
	char event[256];

	CHECK(inotify_add_watch(watch, "/tmp", IN_ACCESS) >= 0);
	for (int round = 0; round < 4; round++) {
		list_code(name);
		while (read(watch, event, sizeof(event)) < 0)
			spin();
		spin();
	}
}

static void run_unlisted_code(const char *name)
{
	(void)name;
	spin();
	sleep(1); /* for the collector to see it alive */
}

static void run_bpf_program(const char *name)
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
	snprintf(load.prog_name, sizeof(load.prog_name), "%s", name);
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	run.test.data_in = (unsigned long)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 1000;
	for (int round = 0; round < 5; round++)
		CHECK(!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)));
	close((int)run.test.prog_fd);
	usleep(100000); /* for the kernel to free it */
}

static FRAME void run_first(void (*run)(const char *))
{
	run("first");
	NO_TAIL_CALL();
}

static FRAME void run_second(void (*run)(const char *))
{
	run("second");
	NO_TAIL_CALL();
}

int main(int argc, char **argv)
{
	void (*run)(const char *) = run_jit_code;

	CHECK(argc == 2);
	if (!strcmp(argv[1], "bpf"))
		run = run_bpf_program;
	if (!strcmp(argv[1], "unlisted"))
		run = run_unlisted_code;
	code = mmap(NULL, sizeof(countdown), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, countdown, sizeof(countdown));
	__builtin___clear_cache(code, code + sizeof(countdown));
	run_first(run);
	if (!strcmp(argv[1], "forked") && fork())
		return wait(NULL) < 0;
	run_second(run);
	return 0;
}
