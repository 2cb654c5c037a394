// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "stream.h"

/*
 * The room needed to resume after a loss: TOTAL, LOSS, CURRENT and the records that go with them. The
 * longest holds a cgroup's path, and may need as much again in padding.
 */
#define RECOVERY_BYTES (2 * PMCSAMPLE_PATH_BYTES + 2048)

/* The reserve must hold a recovery and then the STOP reading, which needs no cgroup path. */
static_assert(RECOVERY_BYTES + 2048 <= PMC_FINAL_RESERVE_BYTES);

/* Inlined, this rare path would add instructions to the common one. */
noinline void pmc_stream_drop(struct pmc_cpu *cpu)
{
	cpu->dropped++;
	cpu->stats.lost_records++;
}

/* Write each role's total as a window, or else keep it. The last one ends at the latest reading. */
static void write_totals(struct pmc_cpu *cpu)
{
	unsigned int i, role, later, count = cpu->counters.count;
	struct pmc_total *totals = cpu->totals.by_role;
	struct pmcsample_total *record;

	for (role = 0; role < ARRAY_SIZE(cpu->totals.by_role); role++) {
		if (!totals[role].length_ns &&
		    !memchr_inv(totals[role].values, 0, count * sizeof(u64)))
			continue;
		record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_TOTAL, role,
					   struct_size(record, values, count), 0);
		if (!record)
			return;
		record->length_ns = totals[role].length_ns;
		for (i = 0; i < count; i++) {
			record->values[i] = cpu->counters.each[i].value;
			for (later = role + 1; later < ARRAY_SIZE(cpu->totals.by_role); later++)
				record->values[i] -= totals[later].values[i];
		}
		memset(&totals[role], 0, sizeof(*totals));
	}
}

void pmc_stream_close_totals(struct pmc_cpu *cpu)
{
	if (cpu->measuring)
		pmc_totals_read(&cpu->totals, cpu->who.role, &cpu->counters, cpu->buffer.time_ns);
	write_totals(cpu);
}

void pmc_stream_recover(struct pmc_cpu *cpu)
{
	struct pmcsample_loss *loss;
	u64 dropped = cpu->dropped;

	if (!pmc_buffer_has_room(&cpu->buffer, RECOVERY_BYTES))
		return;
	cpu->dropped = 0;
	/* Totals depend on no record that was dropped, so they leave no count in the gap. */
	if (cpu->sums_roles)
		pmc_stream_close_totals(cpu);
	loss = pmc_stream_record(cpu, PMCSAMPLE_RECORD_LOSS, 0, sizeof(*loss), 0);
	if (WARN_ON_ONCE(!loss))
		return;
	loss->records = dropped;

	cpu->domain = PMC_DOMAIN_UNKNOWN;
	cpu->context = 0;
	cpu->sums.count = 0;
	memset(cpu->known_irqs, 0, sizeof(cpu->known_irqs));
	if (cpu->has_measured)
		pmc_stream_current(cpu, PMCSAMPLE_REASON_LOSS);
}

void pmc_stream_health(struct pmc_cpu *cpu)
{
	bool is_wide = cpu->counters.count > PMCSAMPLE_MAX_COUNTERS;
	struct pmcsample_health_change *record;
	struct pmcsample_wide_health health;

	if (cpu->dropped)
		return;
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_HEALTH, 0,
				   sizeof(*record) + (is_wide ? sizeof(health) : 0), 0);
	if (!record)
		return;
	WRITE_ONCE(cpu->counters.health_changed, false);
	/*
	 * Orders the clearing of the flag before the copy. If pmc_counters_flag() runs in an NMI
	 * meanwhile, its change is either in this copy or leaves the flag set for the next.
	 */
	barrier();
	health = cpu->counters.health;
	record->health = pmc_narrow_health(health);
	if (is_wide)
		*(struct pmcsample_wide_health *)(record + 1) = health;
}

/*
 * Write a CGROUP record for cpu->task's cgroup, unless this CPU remembers having done so. Returns
 * the cgroup's id. Use that one: another CPU may have moved the task since the caller looked.
 */
static u64 write_cgroup_path(struct pmc_cpu *cpu)
{
	const struct pmc_cgroup_key *root = &cpu->target->cgroup_ns_root;
	struct cgroup *cgroup = pmc_task_cgroup(cpu->task);
	u64 id = cgroup_id(cgroup);
	u64 *known = &cpu->known_cgroups[hash_64(id, ilog2(PMC_KNOWN_NAMES))];
	struct pmcsample_cgroup *record;
	size_t bytes;

	if (*known == id)
		return id;
	bytes = round_up(pmc_cgroup_path(cgroup, root, NULL) + 1, sizeof(u64));
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_CGROUP, 0, sizeof(*record) + bytes, 0);
	if (record) {
		record->id = id;
		memset(record->path, 0, bytes);
		pmc_cgroup_path(cgroup, root, record->path);
		*known = id;
	}
	return id;
}

void pmc_stream_domain(struct pmc_cpu *cpu, u64 domain)
{
	enum pmcsample_domain_kind kind = PMCSAMPLE_DOMAIN_IDLE;
	struct pmcsample_domain *record;
	u64 id = 0;

	if (domain == PMC_DOMAIN_GUEST) {
		kind = PMCSAMPLE_DOMAIN_VM;
		id = cpu->who.pid;
	} else if (domain != PMC_DOMAIN_IDLE) {
		kind = PMCSAMPLE_DOMAIN_CGROUP;
		domain = write_cgroup_path(cpu);
		id = domain;
	}
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_DOMAIN, kind, sizeof(*record), 0);
	if (record)
		record->id = id;
	cpu->domain = domain;
}

void pmc_stream_name_irq(struct pmc_cpu *cpu)
{
	unsigned int level = min_t(unsigned int, cpu->nest.depth, PMC_NESTED_IRQS) - 1;
	u64 context = cpu->nest.irqs[level];
	u64 *known = &cpu->known_irqs[hash_64(context, ilog2(PMC_KNOWN_NAMES))];
	struct pmcsample_irq *record;

	if (*known == context)
		return;
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_IRQ, 0, sizeof(*record), 0);
	if (!record)
		return;
	record->context = context;
	strscpy_pad(record->name, cpu->irq_names[level], sizeof(record->name));
	*known = context;
}

/* Write @sum's record with the values at @start, and move those on to its end. */
static void write_sum(struct pmc_cpu *cpu, const struct pmc_sum *sum, u64 *start)
{
	u64 *values = pmc_stream_context_record(cpu, sum->context, sum->entries, sum->borders);
	unsigned int i;

	for (i = 0; i < cpu->counters.count; i++) {
		if (values)
			values[i] = start[i];
		start[i] += sum->values[i];
	}
}

/*
 * The sums end at the latest reading. The open one comes last, so that the CPU's next record closes
 * a window of its context.
 */
void pmc_stream_write_sums(struct pmc_cpu *cpu)
{
	struct pmc_sums *sums = &cpu->sums;
	const struct pmc_sum *sum, *end = sums->each + sums->count;
	u64 start[PMC_MAX_COUNTERS];
	unsigned int i;

	for (i = 0; i < cpu->counters.count; i++) {
		start[i] = cpu->counters.each[i].value;
		sums->open->values[i] += start[i];
		for (sum = sums->each; sum < end; sum++)
			start[i] -= sum->values[i];
	}
	for (sum = sums->each; sum < end; sum++)
		if (sum != sums->open)
			write_sum(cpu, sum, start);
	write_sum(cpu, sums->open, start);
	sums->count = 0;
}

/* Returns an empty sum. The first is also open, from the latest reading on. */
struct pmc_sum *pmc_stream_add_sum(struct pmc_cpu *cpu, u64 context)
{
	struct pmc_sums *sums = &cpu->sums;
	struct pmc_sum *sum;
	unsigned int i;

	if (sums->count == PMC_MAX_SUMS || pmc_sums_find(sums, context))
		pmc_stream_write_sums(cpu);
	sum = &sums->each[sums->count++];
	sum->context = context;
	sum->entries = 0;
	sum->borders = 0;
	for (i = 0; i < cpu->counters.count; i++)
		sum->values[i] = sum == sums->each ? -cpu->counters.each[i].value : 0;
	if (sum == sums->each)
		sums->open = sum;
	return sum;
}

void pmc_stream_restate_context(struct pmc_cpu *cpu, u64 context, u32 entries)
{
	if (context != cpu->context || entries)
		pmc_stream_context(cpu, context, entries, 0);
}

/* Where the whole machine is measured, so are the interrupts of idle and of the collector. */
static bool hosts_measured_interrupts(const struct pmc_cpu *cpu)
{
	return cpu->target->kind == PMCSAMPLE_TARGET_ALL && !cpu->paused &&
	       (!cpu->who.tid || cpu->task->tgid == cpu->target->collector);
}

void pmc_stream_follow_context(struct pmc_cpu *cpu)
{
	cpu->follows_syscalls = cpu->task && cpu->who.role == PMCSAMPLE_ROLE_TARGET;
	cpu->follows_contexts =
		cpu->follows_syscalls || (cpu->task && hosts_measured_interrupts(cpu));
	if (cpu->follows_contexts)
		pmc_stream_restate_context(cpu, pmc_nest_innermost(&cpu->nest), 0);
}

static void write_current(struct pmc_cpu *cpu, enum pmcsample_reason reason)
{
	struct pmcsample_reading *reading;
	void *end;

	if (cpu->task)
		pmc_stream_set_task(cpu, cpu->task, pmc_stream_identify(cpu, cpu->task));
	else
		cpu->who = (struct pmc_identity){ .role = PMCSAMPLE_ROLE_IDLE };
	end = pmc_stream_reading(cpu, PMCSAMPLE_RECORD_CURRENT, reason, 0);
	if (!end)
		return;
	reading = end - cpu->reading_bytes;
	reading->set = cpu->counters.set;
	if (reason != PMCSAMPLE_REASON_STOP)
		pmc_stream_follow(cpu);
}

void pmc_stream_current(struct pmc_cpu *cpu, enum pmcsample_reason reason)
{
	if (cpu->measuring && !(cpu->sums_roles && reason == PMCSAMPLE_REASON_LOSS))
		pmc_stream_close_window(cpu);
	write_current(cpu, reason);
}

void pmc_stream_turn(struct pmc_cpu *cpu, unsigned int set)
{
	pmc_stream_close_window(cpu);
	pmc_counters_turn(&cpu->counters, set, cpu->buffer.time_ns);
	write_current(cpu, PMCSAMPLE_REASON_ROTATE);
}

struct pmcsample_task *pmc_stream_task(struct pmc_cpu *cpu, enum pmcsample_type type,
				       struct pmc_identity who, const char *comm)
{
	struct pmcsample_task *record =
		pmc_stream_record(cpu, type, who.role, sizeof(*record), who.tid);

	/* A name that was dropped is sent again when the thread next runs. */
	if (type != PMCSAMPLE_RECORD_EXIT)
		assign_bit(pmc_name_bit(who.tid), cpu->target->named, record || !who.tid);
	if (!record)
		return NULL;
	record->pid = who.pid;
	record->parent_tid = 0;
	record->parent_pid = 0;
	record->reserved = 0;
	strscpy_pad(record->comm, comm, sizeof(record->comm));
	return record;
}

void *pmc_stream_unmeasured_reading(struct pmc_cpu *cpu, enum pmcsample_type type,
				    struct pmc_identity who, size_t extra_bytes)
{
	struct pmcsample_reading *reading =
		pmc_stream_record(cpu, type, 0, cpu->reading_bytes + extra_bytes, who.tid);

	if (!reading)
		return NULL;
	reading->pid = who.pid;
	reading->role = who.role;
	reading->flags = PMCSAMPLE_READING_UNMEASURED;
	reading->reserved = 0;
	memset(reading->values, 0, cpu->counters.count * sizeof(*reading->values));
	return &reading->values[cpu->counters.count];
}
