// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/address_space.h"
#include "unit.h"
#include "unwind/processes.h"

#define ADDRESSES 200
#define SPACES 4

static uint32_t next_random(uint64_t *state, uint32_t limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (*state >> 33) % limit;
}

static uint32_t binary_at(const struct address_space *space, uint64_t address)
{
	const struct area *area = address_space_find(space, address);

	return area ? area->binary : 0;
}

static void random_maps_and_copies_agree_with_flat_arrays(void)
{
	struct address_space spaces[SPACES] = { 0 };
	uint32_t model[SPACES][ADDRESSES] = { 0 };
	uint64_t state = 1, differences = 0;

	for (uint32_t round = 1; round <= 3000; round++) {
		uint32_t which = next_random(&state, SPACES), from = next_random(&state, SPACES);
		struct area area = { .start = next_random(&state, ADDRESSES - 20),
				     .binary = round };

		area.end = area.start + 1 + next_random(&state, 20);
		address_space_map(&spaces[which], &area);
		for (uint64_t at = area.start; at < area.end; at++)
			model[which][at] = round;
		if (round % 17 == 0) {
			address_space_copy(&spaces[which], &spaces[from]);
			memmove(model[which], model[from], sizeof(model[from]));
		}
		for (int i = 0; i < SPACES * ADDRESSES; i++)
			differences += binary_at(&spaces[i % SPACES], i / SPACES) !=
				       model[i % SPACES][i / SPACES];
	}
	ASSERT_U64(differences, 0);
	for (int i = 0; i < SPACES; i++)
		address_space_clear(&spaces[i]);
}

struct machine {
	struct code code;
	struct processes processes;
};

enum {
	PROGRAM = 1,
	LIBRARY,
	JIT
};

static void map(struct machine *machine, int32_t pid, uint64_t start, uint32_t binary)
{
	struct event event = { .type = EVENT_MAP, .pid = pid };

	event.map = (struct mapping){ .start = start, .end = start + 0x1000, .binary = binary };
	processes_map(&machine->processes, &machine->code, &event);
}

/* Process 1 has the program at 0x1000 and the library at 0x5000. */
static void machine_init(struct machine *machine)
{
	code_init(&machine->code, NULL);
	code_binary(&machine->code, &(struct binary){ .kind = BINARY_FILE, .path = 1 });
	code_binary(&machine->code, &(struct binary){ .kind = BINARY_FILE, .path = 2 });
	code_binary(&machine->code, &(struct binary){ .kind = BINARY_ANONYMOUS });
	processes_init(&machine->processes, NULL);
	map(machine, 1, 0x1000, PROGRAM);
	map(machine, 1, 0x5000, LIBRARY);
}

static void machine_fini(struct machine *machine)
{
	processes_fini(&machine->processes);
	code_fini(&machine->code);
}

static void follow(struct machine *machine, enum event_type type, int32_t pid, int32_t tid)
{
	struct event event = { .type = type, .pid = pid, .tid = tid };

	if (type == EVENT_FORK)
		event.fork.parent_pid = pid == tid ? 1 : pid;
	processes_follow(&machine->processes, &event);
}

static void run_short_processes(struct machine *machine, int32_t count)
{
	for (int32_t pid = 1000; pid < 1000 + count; pid++) {
		follow(machine, EVENT_FORK, pid, pid);
		map(machine, pid, 0x9000, LIBRARY);
		follow(machine, EVENT_EXIT, pid, pid);
	}
}

static uint32_t mapped(const struct machine *machine, int32_t pid, uint64_t address)
{
	const struct process *process = processes_find(&machine->processes, pid);

	return process ? binary_at(&process->space, address) : 0;
}

static void memory_follows_live_processes(void)
{
	struct machine machine;

	machine_init(&machine);
	run_short_processes(&machine, 100000);
	ASSERT_U64(machine.processes.list.count, 1 + ENDED_PROCESSES_KEPT);
	ASSERT_U64(mapped(&machine, 100999, 0x9000), LIBRARY);
	ASSERT_U64(mapped(&machine, 1, 0x9000), 0);
	machine_fini(&machine);
}

static void mappings_last_until_the_last_thread_exits(void)
{
	struct machine machine;

	machine_init(&machine);
	follow(&machine, EVENT_FORK, 7, 7);
	follow(&machine, EVENT_FORK, 7, 8);
	follow(&machine, EVENT_EXIT, 7, 7);
	run_short_processes(&machine, 2 * ENDED_PROCESSES_KEPT);
	ASSERT_U64(mapped(&machine, 7, 0x1000), PROGRAM);
	follow(&machine, EVENT_EXIT, 7, 8);
	run_short_processes(&machine, 2 * ENDED_PROCESSES_KEPT);
	ASSERT_U64(mapped(&machine, 7, 0x1000), 0);
	machine_fini(&machine);
}

static void a_reused_pid_has_only_its_new_parents_mappings(void)
{
	struct machine machine;

	machine_init(&machine);
	follow(&machine, EVENT_FORK, 7, 7);
	map(&machine, 7, 0x9000, LIBRARY);
	follow(&machine, EVENT_EXIT, 7, 7);
	follow(&machine, EVENT_FORK, 7, 7);
	run_short_processes(&machine, 2 * ENDED_PROCESSES_KEPT);
	ASSERT_U64(mapped(&machine, 7, 0x9000), 0);
	ASSERT_U64(mapped(&machine, 7, 0x1000), PROGRAM);
	follow(&machine, EVENT_EXEC, 7, 7);
	ASSERT_U64(mapped(&machine, 7, 0x1000), 0);
	machine_fini(&machine);
}

static void anonymous_code_replaces_a_library_but_not_the_program(void)
{
	struct machine machine;

	machine_init(&machine);
	map(&machine, 1, 0x1000, JIT);
	map(&machine, 1, 0x5000, JIT);
	ASSERT_U64(mapped(&machine, 1, 0x1000), PROGRAM);
	ASSERT_U64(mapped(&machine, 1, 0x5000), JIT);
	machine_fini(&machine);
}

UNIT_MAIN(TEST(random_maps_and_copies_agree_with_flat_arrays), TEST(memory_follows_live_processes),
	  TEST(mappings_last_until_the_last_thread_exits),
	  TEST(a_reused_pid_has_only_its_new_parents_mappings),
	  TEST(anonymous_code_replaces_a_library_but_not_the_program))
