// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "audit.h"

#define HINT_REACH (1U << 20)

static bool is_zero(const void *from, const void *to)
{
	for (const char *byte = from; byte < (const char *)to; byte++)
		if (*byte)
			return false;
	return true;
}

static const void *end_of(const struct pmcsample_header *header)
{
	return (const char *)header + header->size;
}

static void check_text(const char *text, const void *end)
{
	const char *nul = memchr(text, 0, (const char *)end - text);

	REQUIRE(nul && is_zero(nul, end));
}

static size_t tid_index(struct audit *audit, uint32_t tid)
{
	size_t index = (tid & ~PMCSAMPLE_ID_FOREIGN) * 2 + !!(tid & PMCSAMPLE_ID_FOREIGN);

	REQUIRE(index < sizeof(audit->named));
	if (index > audit->highest_tid_index)
		audit->highest_tid_index = index;
	return index;
}

/* With a name, a new id is added. Without, the id must be known. */
static struct label *find_label(struct labels *labels, uint64_t id, const char *name)
{
	struct label *label = labels->each;

	while (label < labels->each + labels->count && label->id != id)
		label++;
	if (label == labels->each + labels->count) {
		REQUIRE(name && ++labels->count < MAX_LABELS);
		label->id = id;
		snprintf(label->name, sizeof(label->name), "%s", name);
	}
	REQUIRE(!name || !strcmp(label->name, name));
	return label;
}

static void close_window(struct audit *audit, struct cpu_audit *cpu, const __u64 *values)
{
	unsigned int part = cpu->after_loss ? PART_LOST : cpu->role;
	uint64_t delta = 0;

	for (unsigned int i = 0; i < audit->nr_counters; i++) {
		REQUIRE(values[i] >= cpu->values[i]);
		delta = values[i] - cpu->values[i];
		REQUIRE(!delta || cpu->after_loss || (cpu->started && !cpu->offline));
		cpu->parts[i][part] += delta;
		cpu->values[i] = values[i];
	}
	if (delta && part == PMCSAMPLE_ROLE_TARGET) {
		REQUIRE(cpu->domain);
		cpu->domain->value += delta;
	}
}

static void check_reading(struct audit *audit, struct cpu_audit *cpu,
			  const struct pmcsample_reading *reading)
{
	const struct pmcsample_header *header = &reading->header;
	bool foreign = header->tid & PMCSAMPLE_ID_FOREIGN;

	REQUIRE(header->size >= PMCSAMPLE_READING_BYTES(audit->nr_counters));
	REQUIRE(reading->role <= PMCSAMPLE_ROLE_IDLE && !reading->reserved);
	REQUIRE(!foreign || reading->role == PMCSAMPLE_ROLE_OTHER);
	REQUIRE(!header->tid || reading->role != PMCSAMPLE_ROLE_IDLE);
	if (reading->flags) {
		REQUIRE(reading->flags == PMCSAMPLE_READING_UNMEASURED);
		REQUIRE(header->type == PMCSAMPLE_RECORD_MARK ||
			header->type == PMCSAMPLE_RECORD_EXEC);
		REQUIRE(is_zero(reading->values, reading->values + audit->nr_counters));
		return;
	}
	REQUIRE(!cpu->stopped);
	REQUIRE(header->type == PMCSAMPLE_RECORD_CURRENT ||
		(cpu->started && !cpu->offline && !cpu->after_loss));
	close_window(audit, cpu, reading->values);
	audit->stated[tid_index(audit, header->tid)] = true;
	audit->foreign_readings += foreign;
	cpu->pid = reading->pid;
	cpu->tid = header->tid;
	cpu->role = reading->role;
	cpu->started = true;
	cpu->after_loss = false;
}

static void check_current(struct audit *audit, struct cpu_audit *cpu, unsigned int reason)
{
	REQUIRE(reason < ARRAY_SIZE(audit->reasons));
	audit->reasons[reason]++;
	cpu->stopped = reason == PMCSAMPLE_REASON_STOP;
	cpu->offline = reason == PMCSAMPLE_REASON_OFFLINE;
	if (reason == PMCSAMPLE_REASON_ONLINE)
		cpu->samples_since_online = 0;
}

/* Cover the code around a target's PC, and vouch for any of it: no hint may do the module harm. */
static void give_hints(const struct audit *audit, uint32_t pid, uint64_t pc)
{
	const struct client *client = audit->client;
	uint64_t *hints = (void *)((char *)client->controls + client->layout.control_bytes -
				   PMCSAMPLE_HINTS_BYTES);
	uint64_t seed = pc;

	if (client->layout.control_bytes <= PMCSAMPLE_HINTS_BYTES)
		return;
	for (uint64_t at = pc - HINT_REACH; at != pc + HINT_REACH;
	     at += 1 << PMCSAMPLE_HINT_SPAN_SHIFT)
		hints[PMCSAMPLE_HINT_INDEX(pid, at)] =
			(uint64_t)PMCSAMPLE_HINT_TAG(pid, at) << 32 | (uint32_t)next_random(&seed);
}

static void check_sample(struct audit *audit, struct cpu_audit *cpu,
			 const struct pmcsample_header *header,
			 const struct pmcsample_sample *sample)
{
	const __u64 *frames = sample->words + sample->nr_regs;
	bool in_kernel = sample->flags & PMCSAMPLE_SAMPLE_KERNEL;

	REQUIRE(header->detail < audit->nr_counters);
	REQUIRE(!sample->nr_regs || sample->nr_regs == audit->client->info.nr_regs);
	REQUIRE(frames + sample->nr_kernel_frames == end_of(header));
	REQUIRE(sample->flags < 2 * PMCSAMPLE_SAMPLE_STACK_LATE);
	REQUIRE(sample->stack_end <= PMCSAMPLE_STACK_SHED);
	REQUIRE(sample->nr_regs || !sample->stack_bytes);
	REQUIRE(in_kernel == !!sample->nr_kernel_frames);
	REQUIRE(!in_kernel || frames[0] == sample->pc);
	REQUIRE(in_kernel || !sample->nr_regs || frames[-1] == sample->pc);

	if (sample->nr_regs)
		give_hints(audit, cpu->pid, frames[-1]);
	audit->stack_ends[sample->stack_end]++;
	audit->kernel_samples += in_kernel;
	if (sample->nr_kernel_frames > audit->deepest_kernel_chain)
		audit->deepest_kernel_chain = sample->nr_kernel_frames;
	cpu->shed_stacks += sample->stack_end == PMCSAMPLE_STACK_SHED;
	cpu->samples += header->type == PMCSAMPLE_RECORD_SAMPLE;
	cpu->samples_since_online++;
	cpu->stack_bytes_due = sample->stack_bytes;
	cpu->marker_seen = false;
}

static void check_stack(struct audit *audit, struct cpu_audit *cpu,
			const struct pmcsample_stack *stack)
{
	size_t bytes = stack->header.size - sizeof(*stack);
	const uint64_t *words = (const void *)stack->data;

	REQUIRE(stack->header.size > sizeof(*stack) && bytes <= cpu->stack_bytes_due);
	REQUIRE(stack->address % 8 == 0 && (int64_t)stack->address >= 0);
	cpu->stack_bytes_due -= bytes;
	for (size_t i = bytes / 8; i-- && !cpu->marker_seen;) {
		cpu->marker_seen = words[i] == STACK_MARKER;
		audit->marked_stacks += cpu->marker_seen;
	}
}

static void check_chain(struct cpu_audit *cpu, const struct pmcsample_chain *chain)
{
	size_t bytes = chain->header.size - sizeof(*chain), last = bytes / sizeof(uint64_t) - 1;
	uint64_t at = chain->first;

	REQUIRE(chain->header.size > sizeof(*chain) && bytes <= cpu->stack_bytes_due);
	REQUIRE(at % 8 == 0 && !chain->header.tid && !chain->header.detail);
	cpu->stack_bytes_due -= bytes;
	for (size_t i = 0; i < last; at += PMCSAMPLE_LINK_STEP(chain->links[i]), i++)
		REQUIRE(PMCSAMPLE_LINK_STEP(chain->links[i]) >= PMCSAMPLE_FRAME_RECORD_BYTES);
	REQUIRE(at == chain->last && (int64_t)at >= 0);
}

static void check_mark(struct audit *audit, const struct pmcsample_header *header,
		       const struct pmcsample_mark *mark)
{
	check_text(mark->name, end_of(header));
	REQUIRE(strlen(mark->name) == mark->name_bytes && !mark->region == !mark->name_bytes);
	REQUIRE(mark->name_bytes < PMCSAMPLE_REGION_BYTES && mark->region <= PMCSAMPLE_MAX_REGIONS);
	find_label(&audit->regions, mark->region, mark->name)->value++;
}

static void check_exec(const struct pmcsample_header *header, const struct pmcsample_exec *exec)
{
	REQUIRE(exec + 1 == end_of(header) && exec->old_tid && !exec->reserved);
	check_text(exec->comm, exec + 1);
}

static void check_task(struct audit *audit, const struct pmcsample_task *task)
{
	bool is_fork = task->header.type == PMCSAMPLE_RECORD_FORK;

	REQUIRE(task->header.size == sizeof(*task) && !task->reserved);
	REQUIRE(is_fork == (task->parent_tid || task->parent_pid));
	check_text(task->comm, task + 1);
	audit->named[tid_index(audit, task->header.tid)] = true;
}

static void check_domain(struct audit *audit, struct cpu_audit *cpu,
			 const struct pmcsample_domain *domain)
{
	REQUIRE(domain->header.size == sizeof(*domain) && !domain->header.tid);
	if (domain->header.detail == PMCSAMPLE_DOMAIN_CGROUP) {
		cpu->domain = find_label(&audit->domains, domain->id, NULL);
	} else {
		REQUIRE(domain->header.detail == PMCSAMPLE_DOMAIN_IDLE && !domain->id && !cpu->tid);
		cpu->domain = find_label(&audit->domains, 0, "idle");
	}
}

static bool is_interrupt(uint64_t context)
{
	return context & PMCSAMPLE_CONTEXT_IRQ ||
	       (context >= PMCSAMPLE_CONTEXT_SOME_IRQ && context < PMCSAMPLE_CONTEXT_SYSCALL);
}

static uint64_t cpu_bit(const struct audit *audit, const struct cpu_audit *cpu)
{
	return 1ULL << (cpu - audit->cpus);
}

static void check_context_name(struct audit *audit, const struct cpu_audit *cpu, uint64_t context)
{
	if (context & PMCSAMPLE_CONTEXT_IRQ)
		REQUIRE(find_label(&audit->irqs, context, NULL)->value & cpu_bit(audit, cpu));
	else
		REQUIRE(context &&
			context <= PMCSAMPLE_CONTEXT_SYSCALL_32 + PMCSAMPLE_SYSCALL_OTHER);
}

static void check_context(struct audit *audit, struct cpu_audit *cpu,
			  const struct pmcsample_context *context)
{
	REQUIRE(context->values + audit->nr_counters == end_of(&context->header));
	REQUIRE(cpu->started && !cpu->stopped && !cpu->offline && !cpu->after_loss);
	check_context_name(audit, cpu, context->context);
	close_window(audit, cpu, context->values);
	cpu->context = context->context;
}

static void check_total(struct audit *audit, struct cpu_audit *cpu,
			const struct pmcsample_total *total)
{
	REQUIRE(total->values + audit->nr_counters == end_of(&total->header));
	REQUIRE(cpu->started && !cpu->stopped && !cpu->offline && !cpu->after_loss);
	REQUIRE(total->header.detail <= PMCSAMPLE_ROLE_IDLE && !total->header.tid);
	cpu->role = total->header.detail;
	close_window(audit, cpu, total->values);
}

static void check_waker(struct audit *audit, struct cpu_audit *cpu,
			const struct pmcsample_waker *waker)
{
	REQUIRE(!waker->context || is_interrupt(waker->context));
	if (waker->context)
		check_context_name(audit, cpu, waker->context);
	if (waker->header.size != sizeof(*waker))
		check_sample(audit, cpu, &waker->header, (const void *)(waker + 1));
}

static void check_reading_record(struct audit *audit, struct cpu_audit *cpu,
				 const struct pmcsample_header *header)
{
	const void *body = (const char *)header + PMCSAMPLE_READING_BYTES(audit->nr_counters);
	uint32_t previous_tid = cpu->tid;

	check_reading(audit, cpu, (const void *)header);
	if (header->type == PMCSAMPLE_RECORD_CURRENT) {
		REQUIRE(body == end_of(header));
		check_current(audit, cpu, header->detail);
	} else if (header->type == PMCSAMPLE_RECORD_SWITCH) {
		REQUIRE(body == end_of(header) && header->detail < ARRAY_SIZE(audit->leaves));
		audit->leaves[header->detail]++;
		cpu->switches++;
	} else if (header->type == PMCSAMPLE_RECORD_MARK) {
		check_mark(audit, header, body);
	} else if (header->type == PMCSAMPLE_RECORD_EXEC) {
		check_exec(header, body);
	} else {
		REQUIRE(header->tid == previous_tid);
		REQUIRE(cpu->role == PMCSAMPLE_ROLE_TARGET ||
			(is_interrupt(cpu->context) &&
			 !((const struct pmcsample_sample *)body)->nr_regs));
		check_sample(audit, cpu, header, body);
	}
}

static void check_record(struct audit *audit, struct cpu_audit *cpu, const void *record)
{
	const struct pmcsample_header *header = record;
	const struct pmcsample_cgroup *cgroup = record;
	const struct pmcsample_unload *unload = record;
	const struct pmcsample_irq *irq = record;
	const struct pmcsample_wait *wait = record;
	const struct pmcsample_contention *contention = record;

	REQUIRE(!cpu->stack_bytes_due || header->type == PMCSAMPLE_RECORD_STACK ||
		header->type == PMCSAMPLE_RECORD_CHAIN);
	switch (header->type) {
	case PMCSAMPLE_RECORD_STACK:
		check_stack(audit, cpu, record);
		break;
	case PMCSAMPLE_RECORD_CHAIN:
		check_chain(cpu, record);
		break;
	case PMCSAMPLE_RECORD_DOMAIN:
		check_domain(audit, cpu, record);
		break;
	case PMCSAMPLE_RECORD_CGROUP:
		check_text(cgroup->path, end_of(header));
		find_label(&audit->domains, cgroup->id, cgroup->path);
		break;
	case PMCSAMPLE_RECORD_WAKEUP:
		REQUIRE(header->size == sizeof(*header) && !(header->tid & PMCSAMPLE_ID_FOREIGN));
		break;
	case PMCSAMPLE_RECORD_THREAD ... PMCSAMPLE_RECORD_EXIT:
		check_task(audit, record);
		break;
	case PMCSAMPLE_RECORD_UNLOAD:
		REQUIRE(header->size == sizeof(*unload) && unload->start < unload->end);
		break;
	case PMCSAMPLE_RECORD_LOSS:
		cpu->lost_records += ((const struct pmcsample_loss *)record)->records;
		cpu->after_loss = true;
		cpu->domain = NULL;
		break;
	case PMCSAMPLE_RECORD_HEALTH:
		cpu->health = ((const struct pmcsample_health_change *)record)->health;
		REQUIRE(is_zero(cpu->health.reserved, &cpu->health + 1));
		break;
	case PMCSAMPLE_RECORD_CONTEXT:
		check_context(audit, cpu, record);
		break;
	case PMCSAMPLE_RECORD_TOTAL:
		check_total(audit, cpu, record);
		break;
	case PMCSAMPLE_RECORD_IRQ:
		REQUIRE(header->size == sizeof(*irq));
		check_text(irq->name, irq + 1);
		find_label(&audit->irqs, irq->context, irq->name)->value |= cpu_bit(audit, cpu);
		break;
	case PMCSAMPLE_RECORD_OVERHEAD:
		REQUIRE(header->size == sizeof(*header) + audit->nr_counters * sizeof(uint64_t));
		break;
	case PMCSAMPLE_RECORD_WAKER:
		check_waker(audit, cpu, record);
		break;
	case PMCSAMPLE_RECORD_WAIT:
		REQUIRE(header->size == sizeof(*wait) && !is_interrupt(wait->context));
		check_context_name(audit, cpu, wait->context);
		break;
	case PMCSAMPLE_RECORD_CONTEND:
		check_sample(audit, cpu, header, (const void *)(contention + 1));
		break;
	case PMCSAMPLE_RECORD_ACQUIRE:
		REQUIRE(header->size == sizeof(*contention) && contention->lock);
		break;
	default:
		check_reading_record(audit, cpu, header);
	}
}

static void check_next(struct audit *audit, unsigned int number)
{
	const struct pmcsample_layout *layout = &audit->client->layout;
	struct cpu_audit *cpu = &audit->cpus[number];
	size_t offset = cpu->position % layout->subbuffer_bytes;
	const struct pmcsample_header *header =
		(const void *)(audit->client->data + (size_t)number * layout->buffer_bytes +
			       cpu->position % layout->buffer_bytes);

	REQUIRE(header->type && header->type < ARRAY_SIZE(audit->types));
	REQUIRE(header->size && header->size % 8 == 0);
	REQUIRE(offset + header->size <= layout->subbuffer_bytes);
	REQUIRE(!offset == (header->type == PMCSAMPLE_RECORD_CPU));
	audit->types[header->type]++;
	cpu->position += header->size;
	if (header->type == PMCSAMPLE_RECORD_PAD) {
		REQUIRE(offset + header->size == layout->subbuffer_bytes);
		return;
	}
	REQUIRE(header->time_ns >= cpu->time_ns && header->time_ns >= cpu->watermark_ns);
	cpu->time_ns = header->time_ns;
	if (header->type == PMCSAMPLE_RECORD_CPU)
		REQUIRE(header->size == sizeof(*header) && header->tid == number);
	else
		check_record(audit, cpu, header);
}

struct audit *audit_new(const struct client *client, unsigned int nr_counters)
{
	struct audit *audit = calloc(1, sizeof(*audit));

	REQUIRE(audit);
	audit->client = client;
	audit->nr_counters = nr_counters;
	return audit;
}

void audit_drain(struct audit *audit)
{
	for (unsigned int number = 0; number < audit->client->info.nr_cpus; number++) {
		struct pmcsample_control *control = &audit->client->controls[number];
		struct cpu_audit *cpu = &audit->cpus[number];
		uint64_t before_ns = now_ns();
		uint64_t commit = __atomic_load_n(&control->commit, __ATOMIC_ACQUIRE);

		while (cpu->position < (commit & ~PMCSAMPLE_COMMIT_WRITING))
			check_next(audit, number);
		REQUIRE(cpu->position == (commit & ~PMCSAMPLE_COMMIT_WRITING));
		REQUIRE(!cpu->stack_bytes_due);
		if (!(commit & PMCSAMPLE_COMMIT_WRITING))
			cpu->watermark_ns = before_ns - PMCSAMPLE_CLOCK_SLACK_NS;
		__atomic_store_n(&control->consumed, cpu->position, __ATOMIC_RELEASE);
	}
}

static void check_ledger(const struct audit *audit, int number)
{
	struct pmcsample_status status = client_status(audit->client, number);
	const struct cpu_audit *cpu = &audit->cpus[number];

	REQUIRE(cpu->started == cpu->stopped && cpu->started == status.nr_measured);
	for (unsigned int i = 0; i < PMCSAMPLE_MAX_COUNTERS; i++) {
		uint64_t sum = 0;

		for (unsigned int part = 0; part < NR_PARTS; part++)
			sum += cpu->parts[i][part];
		REQUIRE(sum == status.totals[i]);
	}
	REQUIRE(cpu->samples == status.samples && cpu->switches == status.switches);
	REQUIRE(cpu->lost_records == status.lost_records && cpu->shed_stacks == status.shed_stacks);
	REQUIRE(!cpu->started || !memcmp(&cpu->health, &status.health, sizeof(cpu->health)));
	REQUIRE(is_zero(&status.rate_cap_before, &status + 1));
}

void audit_finish(struct audit *audit)
{
	audit_drain(audit);
	for (unsigned int number = 0; number < audit->client->info.nr_cpus; number++)
		check_ledger(audit, (int)number);

	for (size_t i = 1; i <= audit->highest_tid_index; i++)
		REQUIRE(audit->named[i] || !audit->stated[i]);
}
