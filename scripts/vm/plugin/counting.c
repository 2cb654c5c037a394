// SPDX-License-Identifier: GPL-2.0-or-later
#include "counting.h"

#include <sys/param.h>

#define VECTOR_BYTES 0x80
#define VECTOR_TABLE_BYTES 0x800
#define MAX_LOGGED 4096

static struct site *sites;
static bool has_vectors;

static struct {
	struct block *block; /* or NULL */
	struct thread *thread; /* NULL while muted */
	struct owner *owner;
} running;

/*
 * The counts since the latest entry to the kernel. An interrupt shows only halfway through that it
 * is the profiler's, and then they are taken back.
 */
static struct {
	struct owner *owner; /* NULL once the log is of no more use */
	bool is_disowned;
	uint64_t instructions;
	uint64_t fewest_instructions; /* of any disowned one */
	size_t count;
	uint64_t *executions[MAX_LOGGED];
} exception = { .fewest_instructions = UINT32_MAX };

void counting_init(bool has_vector_table)
{
	has_vectors = has_vector_table;
}

struct site *counting_site(uint64_t address)
{
	unsigned int hash = (unsigned int)(address >> 2);
	struct site *site;

	HASH_FIND_BYHASHVALUE(hh, sites, &address, sizeof(address), hash, site);
	if (!site) {
		site = allocate(sizeof(*site));
		site->address = address;
		HASH_ADD_BYHASHVALUE(hh, sites, address, sizeof(address), hash, site);
	}
	return site;
}

static void learn_entry(struct site *site)
{
	uint64_t table = site->address - site->address % VECTOR_TABLE_BYTES;

	site->is_entry = true;
	for (uint64_t offset = 0; has_vectors && offset < VECTOR_TABLE_BYTES;
	     offset += VECTOR_BYTES)
		counting_site(table + offset)->is_entry = true;
}

static void count(struct block *block, uint32_t done)
{
	struct owner *owner = running.owner;
	uint64_t *executions = block->executions;

	if (done < block->length) {
		executions = owner_executions(owner, block->id, done);
	} else if (block->owner_serial != owner->serial) {
		executions = block->executions = owner_executions(owner, block->id, done);
		block->owner_serial = owner->serial;
	}
	++*executions;
	if (!exception.owner)
		return;
	exception.instructions += done;
	exception.executions[exception.count++] = executions;
	if (exception.count == MAX_LOGGED)
		exception.owner = NULL;
}

/* A long one also did the guest's own work, such as a tick, and so it is kept whole. */
static void end_exception(void)
{
	if (exception.is_disowned) {
		exception.fewest_instructions =
			MIN(exception.fewest_instructions, exception.instructions);
		while (exception.instructions <= 2 * exception.fewest_instructions &&
		       exception.count)
			--*exception.executions[--exception.count];
	}
	exception.owner = NULL;
}

static void begin_exception(void)
{
	exception.owner = running.owner;
	exception.is_disowned = false;
	exception.instructions = exception.count = 0;
}

static void leave_user_code(struct block *block, uint32_t done, struct site *entry)
{
	/* An interrupt waits for the end of a block. */
	bool has_faulted = done < block->sure_length;

	if (!entry->is_entry)
		learn_entry(entry);
	entry->is_for_faults |= has_faulted;
	if (!has_faulted && entry->is_for_faults)
		running.thread->faulted = (struct faulted){ running.owner, block->id, done,
							    block->fingerprints[done - 1] };
	else if (running.owner && done > has_faulted)
		count(block, done - has_faulted);
}

void counting_enter(struct block *block, uint64_t done)
{
	struct block *last = running.block;
	struct thread *thread = running.thread;

	running.block = block;
	if (!last || !thread || !done)
		return;
	done = MIN(done, last->length);
	if (!last->site && block->site)
		leave_user_code(last, done, block->site);
	else if (running.owner && !last->is_own)
		count(last, done);

	if (exception.owner && (last->returns || !block->site))
		end_exception();
	if (block->site && block->site->is_entry)
		begin_exception();
	else if (last->site && !block->site)
		thread_settle_fault(thread, thread->faulted.fingerprint == block->fingerprints[0]);
}

void counting_forget_blocks(void)
{
	running.block = NULL;
}

void counting_resume(struct thread *thread, struct owner *owner)
{
	if (exception.owner != owner)
		exception.owner = NULL;
	running.thread = thread;
	running.owner = owner;
}

void counting_mute(void)
{
	running.thread = NULL;
}

void counting_forget_owners(void)
{
	exception.owner = NULL;
}

void counting_disown_interrupt(void)
{
	exception.is_disowned |= running.thread != NULL;
}
