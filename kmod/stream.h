/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's stream is the sequence of records in its buffer. The collector replays it to learn which
 * thread ran, in which domain and context, between each two readings. This file keeps the stream
 * complete: it names a thread, a cgroup or an interrupt before its first use, and reports each change
 * of domain, of context and of the counters' health.
 *
 * Write between pmc_stream_begin() and pmc_stream_end(), with IRQs off. Once a record is dropped
 * for want of space, all later ones are too, until there is room for a LOSS record and a CURRENT
 * one that says again what is running. So a loss is one gap, with a reading on each side.
 *
 * The functions that every context switch, border or mark runs are inline.
 */
#ifndef PMC_STREAM_H
#define PMC_STREAM_H

#include "tally.h"

/* The slow paths of the inline functions below. */
void pmc_stream_recover(struct pmc_cpu *cpu);
void pmc_stream_drop(struct pmc_cpu *cpu);
void pmc_stream_health(struct pmc_cpu *cpu);
void pmc_stream_write_sums(struct pmc_cpu *cpu);
void pmc_stream_close_totals(struct pmc_cpu *cpu);
void *pmc_stream_unmeasured_reading(struct pmc_cpu *cpu, enum pmcsample_type type,
				    struct pmc_identity who, size_t extra_bytes);
struct pmc_sum *pmc_stream_add_sum(struct pmc_cpu *cpu, u64 context);

/* Write an IRQ record for the innermost interrupt, unless this CPU remembers having done so. */
void pmc_stream_name_irq(struct pmc_cpu *cpu);

/*
 * Say that the CPU has been in @context since the counters were last read. This is no border. If
 * @context is an interrupt, it must be the innermost.
 */
void pmc_stream_restate_context(struct pmc_cpu *cpu, u64 context, u32 entries);

/* After a reading: decide whether cpu->task's contexts are followed, and if so state its present one. */
void pmc_stream_follow_context(struct pmc_cpu *cpu);

/* Write a DOMAIN record, and set cpu->domain. */
void pmc_stream_domain(struct pmc_cpu *cpu, u64 domain);

/* Write a CURRENT record for cpu->task, and a DOMAIN record if its domain has changed. */
void pmc_stream_current(struct pmc_cpu *cpu, enum pmcsample_reason reason);

/* The same, as the turn passes to @set or to none. The CPU must be measuring. */
void pmc_stream_turn(struct pmc_cpu *cpu, unsigned int set);

/* Write a THREAD, FORK, RENAME or EXIT record. Returns NULL if it was dropped. */
struct pmcsample_task *pmc_stream_task(struct pmc_cpu *cpu, enum pmcsample_type type,
				       struct pmc_identity who, const char *comm);

static __always_inline void pmc_stream_begin(struct pmc_cpu *cpu, enum pmc_priority priority)
{
	WRITE_ONCE(cpu->busy, true);
	/*
	 * Orders the store to busy before any change to the buffer, so that an NMI never writes
	 * into the middle of ours. Its partner is the test of busy in pmc_sampler_overflow(), which
	 * runs on this CPU, so a compiler barrier is enough.
	 */
	barrier();
	pmc_tally(cpu, PMCTALLY_BEGIN, 0);
	pmc_buffer_begin(&cpu->buffer, priority);
	if (unlikely(cpu->dropped))
		pmc_stream_recover(cpu);
}

static __always_inline void pmc_stream_end(struct pmc_cpu *cpu)
{
	pmc_buffer_commit(&cpu->buffer);
	if (unlikely(cpu->tallies))
		pmc_tally_end(cpu);
	/* Orders the commit before the store that lets pmc_sampler_overflow() write again. */
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* Returns NULL if the record was dropped. The caller writes every byte after the header. */
static __always_inline void *pmc_stream_record(struct pmc_cpu *cpu, enum pmcsample_type type,
					       u8 detail, size_t bytes, u32 tid)
{
	void *record = likely(!cpu->dropped) ? pmc_buffer_reserve(&cpu->buffer, bytes) : NULL;

	if (unlikely(!record)) {
		pmc_stream_drop(cpu);
		return NULL;
	}
	pmc_buffer_fill_header(&cpu->buffer, record, type, detail, bytes, tid);
	return record;
}

/* @task's ids and role. Nothing is a target during a pause. */
static __always_inline struct pmc_identity pmc_stream_identify(const struct pmc_cpu *cpu,
							       struct task_struct *task)
{
	struct pmc_identity who = pmc_target_identify(cpu->target, task);

	if (unlikely(cpu->paused))
		who.role = PMCSAMPLE_ROLE_OTHER;
	return who;
}

/* Write a THREAD record for @task, known as @who, if the collector lacks its name. */
static __always_inline void pmc_stream_name_task(struct pmc_cpu *cpu, struct task_struct *task,
						 struct pmc_identity who)
{
	if (unlikely(!test_bit(pmc_name_bit(who.tid), cpu->target->named)) && !cpu->dropped)
		pmc_stream_task(cpu, PMCSAMPLE_RECORD_THREAD, who, task->comm);
}

/* Make @task the thread that the next reading states. */
static __always_inline void pmc_stream_set_task(struct pmc_cpu *cpu, struct task_struct *task,
						struct pmc_identity who)
{
	cpu->task = task;
	cpu->who = who;
	pmc_stream_name_task(cpu, task, who);
}

/* The domain of cpu->task: idle or its cgroup. Only a sample can find it in a guest. */
static __always_inline u64 pmc_stream_task_domain(const struct pmc_cpu *cpu)
{
	return cpu->who.tid ? cgroup_id(pmc_task_cgroup(cpu->task)) : PMC_DOMAIN_IDLE;
}

/* After a reading, state what has changed. */
static __always_inline void pmc_stream_follow(struct pmc_cpu *cpu)
{
	u64 domain = pmc_stream_task_domain(cpu);

	if (domain != cpu->domain)
		pmc_stream_domain(cpu, domain);
	if (unlikely(cpu->saved_nests))
		pmc_stream_follow_context(cpu);
}

/* Returns the record's values, for the caller to fill, or NULL if it was dropped. */
static __always_inline u64 *pmc_stream_context_record(struct pmc_cpu *cpu, u64 context, u32 entries,
						      u32 borders)
{
	struct pmcsample_context *record =
		pmc_stream_record(cpu, PMCSAMPLE_RECORD_CONTEXT, 0,
				  sizeof(*record) + cpu->counters.count * sizeof(u64), 0);

	if (unlikely(!record))
		return NULL;
	record->context = context;
	record->entries = entries;
	record->borders = borders;
	return record->values;
}

/* The CPU is in @context from the values that were last read. */
static __always_inline void pmc_stream_context(struct pmc_cpu *cpu, u64 context, u32 entries,
					       u32 borders)
{
	unsigned int i = 0, count = cpu->counters.count;
	u64 *values;

	/* Not only at its border: a sample in an NMI can find an interrupt before that is written. */
	if (context & PMCSAMPLE_CONTEXT_IRQ)
		pmc_stream_name_irq(cpu);
	cpu->context = context;
	if (cpu->sums_contexts) {
		struct pmc_sum *sum = pmc_sums_find(&cpu->sums, context);

		if (unlikely(!sum || sum->borders == U32_MAX))
			sum = pmc_stream_add_sum(cpu, context);
		pmc_sums_pass(&cpu->sums, sum, &cpu->counters);
		sum->entries += entries;
		sum->borders += borders;
		return;
	}
	values = pmc_stream_context_record(cpu, context, entries, borders);
	if (unlikely(!values))
		return;
	do {
		values[i] = cpu->counters.each[i].value;
	} while (++i < count);
}

static __always_inline void pmc_stream_read_counters(struct pmc_cpu *cpu)
{
	pmc_counters_read(&cpu->counters, cpu->buffer.time_ns);
}

/* Read the counters for a record with a reading, in a session that may keep totals. */
static __always_inline void pmc_stream_close_window(struct pmc_cpu *cpu)
{
	if (unlikely(cpu->sums_roles))
		pmc_stream_close_totals(cpu);
	else
		pmc_stream_read_counters(cpu);
}

/* Where contexts are not summed: one border into @context, with the counters read into its record. */
static __always_inline void pmc_stream_border(struct pmc_cpu *cpu, u64 context, bool enters)
{
	u64 *values = pmc_stream_context_record(cpu, context, enters, 1);

	cpu->context = context;
	if (likely(values))
		pmc_counters_read_into(&cpu->counters, cpu->buffer.time_ns, values);
	else
		pmc_stream_read_counters(cpu);
}

/*
 * Write a reading with the values that were last read, and with cpu->who as the thread from here
 * on. Returns the @extra_bytes that follow it, or NULL if it was dropped.
 */
static __always_inline void *pmc_stream_reading(struct pmc_cpu *cpu, enum pmcsample_type type,
						u8 detail, size_t extra_bytes)
{
	struct pmcsample_reading *reading;
	unsigned int i = 0, count = cpu->counters.count;

	if (unlikely(cpu->counters.health_changed))
		pmc_stream_health(cpu);
	if (unlikely(cpu->sums.count))
		pmc_stream_write_sums(cpu);
	reading = pmc_stream_record(cpu, type, detail, cpu->reading_bytes + extra_bytes,
				    cpu->who.tid);
	if (unlikely(!reading))
		return NULL;
	reading->pid = cpu->who.pid;
	reading->role = cpu->who.role;
	reading->flags = 0;
	reading->reserved = 0;
	do {
		reading->values[i] = cpu->counters.each[i].value;
	} while (++i < count);
	return &reading->values[count];
}

/*
 * Write a reading for the current thread, known as @who, on any recording CPU. Returns the @extra_bytes
 * that follow it, for the caller to fill, or NULL if it was dropped.
 */
static __always_inline void *pmc_stream_own_reading(struct pmc_cpu *cpu, enum pmcsample_type type,
						    struct pmc_identity who, size_t extra_bytes)
{
	void *extra;

	if (unlikely(!cpu->measuring))
		return pmc_stream_unmeasured_reading(cpu, type, who, extra_bytes);
	pmc_stream_close_window(cpu);
	pmc_stream_set_task(cpu, current, who);
	extra = pmc_stream_reading(cpu, type, 0, extra_bytes);
	if (likely(extra))
		pmc_stream_follow(cpu);
	return extra;
}

#endif
