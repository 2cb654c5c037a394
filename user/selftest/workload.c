// SPDX-License-Identifier: GPL-2.0-or-later
#include "selftest/workload.h"

#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "pmcmark.h"
#include "util/clock.h"

#define FEWEST_ROUNDS 100 /* a guest's clock also runs while its host does other work */
#define TURNS_PER_PERCENT 20000UL
#define INSTRUCTIONS_PER_TURN 2
#define FUNCTION_BYTES 64
#define FLOOD_TURNS 50000000UL
#define FEWEST_ENTRIES 2000
#define WIPED_WORDS 64

#if defined(__x86_64__)
#define LOOP_CODE "1: dec %rdi\n jnz 1b\n ret\n"
#define SYSTEM_CALL_CODE "mov %edi, %eax\n syscall\n ret\n"
#elif defined(__aarch64__)
#define LOOP_CODE "1: subs x0, x0, #1\n b.ne 1b\n ret\n"
#define SYSTEM_CALL_CODE "mov x8, x0\n svc #0\n ret\n"
#else
#define LOOP_CODE ""
#define SYSTEM_CALL_CODE ""
#endif

/* In assembly, so that the count and the size are known, and the loops are alike in alignment. */
#define FUNCTION(name, code)                                                                       \
	void name(unsigned long argument) __attribute__((visibility("hidden")));                   \
	__asm__(".pushsection .text\n.balign 64\n.globl " #name "\n.type " #name                   \
		", %function\n" #name ":\n.cfi_startproc\n" code ".cfi_endproc\n.size " #name      \
		", . - " #name "\n.balign 64\n.popsection")

FUNCTION(selftest_loop_70, LOOP_CODE);
FUNCTION(selftest_loop_20, LOOP_CODE);
FUNCTION(selftest_loop_10, LOOP_CODE);
FUNCTION(selftest_system_call, SYSTEM_CALL_CODE);

static const struct {
	void (*run)(unsigned long turns);
	unsigned int percent;
} loops[LOOP_COUNT] = { { selftest_loop_70, 70 },
			{ selftest_loop_20, 20 },
			{ selftest_loop_10, 10 } };

unsigned int workload_loop_percent(int loop)
{
	return loops[loop].percent;
}

/* Turns the file offset in *@argument into an address. The first object is the program. */
static int find_address(struct dl_phdr_info *program, size_t size maybe_unused, void *argument)
{
	uint64_t *place = argument, offset = *place;

	*place = 0;
	for (unsigned int i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &program->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
			*place = program->dlpi_addr + segment->p_vaddr + offset - segment->p_offset;
	}
	return 1;
}

static bool is_in(void (*function)(unsigned long), uint64_t offset)
{
	uint64_t address = offset;

	dl_iterate_phdr(find_address, &address);
	return address - (uintptr_t)function < FUNCTION_BYTES;
}

int workload_loop_at(uint64_t offset)
{
	for (int loop = 0; loop < LOOP_COUNT; loop++) {
		if (is_in(loops[loop].run, offset))
			return loop;
	}
	return -1;
}

bool workload_is_system_call(uint64_t offset)
{
	return is_in(selftest_system_call, offset);
}

static void move_to_next_cpu(const cpu_set_t *allowed)
{
	int cpu = MAX(sched_getcpu(), 0);
	cpu_set_t next;

	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (CPU_COUNT(allowed) && !CPU_ISSET(cpu, allowed));
	CPU_ZERO(&next);
	CPU_SET(cpu, &next);
	sched_setaffinity(0, sizeof(next), &next);
}

static void *run_bursts(void *allowed)
{
	/* The first call of a library function also runs the dynamic linker. */
	sched_yield();
	for (unsigned int entry = 0; entry < BURST_ENTRIES; entry++) {
		move_to_next_cpu(allowed);
		pmc_region(REGION_BURSTS);
		for (unsigned int burst = 0; burst < BURSTS_PER_ENTRY; burst++) {
			loops[0].run(BURST_INSTRUCTIONS / INSTRUCTIONS_PER_TURN);
			sched_yield();
		}
		pmc_region(NULL);
	}
	return NULL;
}

static int run_threads(struct error *err)
{
	pthread_t threads[BURST_THREADS];
	cpu_set_t allowed;
	size_t count = 0;
	int code = 0;

	CPU_ZERO(&allowed);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	while (count < BURST_THREADS &&
	       !(code = pthread_create(&threads[count], NULL, run_bursts, &allowed)))
		count++;
	while (count)
		pthread_join(threads[--count], NULL);
	return code ? fail(err, code, "cannot start a thread: %s", strerror(code)) : 0;
}

static __attribute__((noinline)) void touch_pages(volatile char *memory, size_t size,
						  size_t page_size, const char *region)
{
	pmc_region(region);
	for (size_t at = 0; at < size; at += page_size)
		memory[at] = 1;
	pmc_region(NULL);
}

static int run_faults(struct error *err)
{
	size_t page_size = sysconf(_SC_PAGESIZE), size = (FAULTED_PAGES + 1) * page_size;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return fail(err, errno, "cannot map %zu bytes: %m", size);
	madvise(memory, size, MADV_NOHUGEPAGE);
	/* A first pass, in another region, takes the faults that load this code. */
	touch_pages(memory, page_size, page_size, "rehearsal");
	touch_pages(memory + page_size, size - page_size, page_size, REGION_FAULTS);
	munmap(memory, size);
	return 0;
}

static void run_split(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC;

	pmc_region(REGION_SPLIT);
	for (int round = 0; round < FEWEST_ROUNDS || clock() < end; round++) {
		for (int loop = 0; loop < LOOP_COUNT; loop++)
			loops[loop].run(loops[loop].percent * TURNS_PER_PERCENT);
	}
	pmc_region(NULL);
}

/* Recurse @levels deep. The volatile pointer keeps the compiler from making a loop of it. */
static void descend(unsigned int levels)
{
	void (*volatile self)(unsigned int) = descend;

	if (levels)
		self(levels - 1);
	else
		run_split();
	(void)self;
}

static __attribute__((noinline)) void call_from_deeper(void)
{
	volatile long room[WIPED_WORDS / 2];

	room[0] = 0;
	selftest_system_call(SYS_getppid);
	(void)room[0];
}

static __attribute__((noinline)) void wipe_frames(void)
{
	volatile long room[WIPED_WORDS];

	for (int i = 0; i < WIPED_WORDS; i++)
		room[i] = 1;
	(void)room[0];
}

/* A sample that has the registers of the previous call finds junk for its return address. */
static void run_entries(void)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 10;

	pmc_region(REGION_ENTRIES);
	do {
		for (int i = 0; i < FEWEST_ENTRIES; i++) {
			call_from_deeper();
			wipe_frames();
			selftest_system_call(SYS_getppid);
		}
	} while (clock() < end);
	pmc_region(NULL);
}

void workload_run_flood(void)
{
	pmc_region(REGION_FLOOD);
	loops[0].run(FLOOD_TURNS);
	run_entries();
}

uint64_t workload_time_flood(void)
{
	clock_t start;

	/* The first pass wakes the CPU up to its full speed. */
	loops[0].run(FLOOD_TURNS);
	start = clock();
	loops[0].run(FLOOD_TURNS);
	return (clock() - start) * (NS_PER_SECOND / CLOCKS_PER_SEC);
}

int workload_run(struct error *err)
{
	void (*volatile start)(unsigned int) = descend;

	if (!LOOP_CODE[0])
		return fail(err, ENOSYS, "the module runs only on x86-64 and arm64");
	if (run_faults(err) < 0 || run_threads(err) < 0)
		return error_result(err);
	start(RECURSION_DEPTH);
	return 0;
}
