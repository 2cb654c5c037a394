// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "compat/sched.h"
#include "sampler.h"
#include "stack.h"
#include "stream.h"

/* What perf leaves in hw.interrupts once it has throttled an event. */
#define PERF_THROTTLED (~0ULL)

/* Where a sample was taken. Its kernel frames are in cpu->callchain. */
struct site {
	u64 pc;
	u64 sp;
	u8 flags;
	struct pt_regs *user; /* NULL without a user context */
	u64 copy_ns; /* the time allowed for the copy of its stack; 0 for any */
};

/* The registers with which the current thread entered the kernel, or NULL if it has none. */
static struct pt_regs *user_context(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm ||
	    current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING))
		return NULL;

	/* In mid-exec the registers are the old program's, and the memory is the new one's. */
	if (current->in_execve && !current->mm->start_code)
		return NULL;
	return user_mode(regs) ? regs : NULL;
}

/*
 * An overflow's interrupt comes a little late, and may find the CPU in a mode that the trigger does
 * not count. The place that user code had reached is then in its saved registers. Returns false if
 * the place is unknown.
 */
static bool find_site(struct pmc_cpu *cpu, const struct perf_event_attr *trigger,
		      struct pt_regs *regs, struct site *site)
{
	struct pt_regs *user = regs;

	if (!user_mode(regs))
		user = pmc_arch_has_saved_user_regs(regs) ? user_context() : NULL;
	if (trigger->exclude_kernel)
		regs = user;
	if (!regs || (trigger->exclude_user && regs == user))
		return false;

	site->pc = instruction_pointer(regs);
	site->user = current->mm ? user : NULL;
	if (regs == user) {
		site->sp = user_stack_pointer(regs);
		return true;
	}
	site->sp = kernel_stack_pointer(regs);
	site->flags = PMCSAMPLE_SAMPLE_KERNEL;
	pmc_arch_kernel_callchain(regs, &cpu->callchain);
	return true;
}

/* A sample from a probe. Drop our own frames, so that the chain starts at its tracepoint. */
static struct site probe_site(struct pmc_cpu *cpu, enum pmc_tracepoint tracepoint,
			      unsigned long caller)
{
	struct pmc_callchain *chain = &cpu->callchain;

	chain->end = stack_trace_save(chain->slots, PMC_CALLCHAIN_SLOTS, 0);
	chain->first = 0;
	while (chain->first < chain->end && chain->slots[chain->first] != caller)
		chain->first++;
	if (chain->first == chain->end) {
		chain->first = 0;
		chain->end = 1;
		chain->slots[0] = caller;
	} else if (pmc_tracepoints_in_iterator(tracepoint, caller) &&
		   chain->first + 1 < chain->end) {
		chain->first++;
	}
	return (struct site){
		.pc = chain->slots[chain->first],
		.sp = current_stack_pointer,
		.flags = PMCSAMPLE_SAMPLE_KERNEL,
		.user = user_context(),
	};
}

static __always_inline unsigned int frames_found(const struct pmc_cpu *cpu, const struct site *site)
{
	return site->flags & PMCSAMPLE_SAMPLE_KERNEL ? cpu->callchain.end - cpu->callchain.first :
						       0;
}

static __always_inline size_t sample_bytes(const struct pmc_cpu *cpu, const struct site *site)
{
	return sizeof(struct pmcsample_sample) +
	       sizeof(u64) *
		       ((site->user ? PMC_NR_REGS : 0) +
			min_t(unsigned int, frames_found(cpu, site), PMCSAMPLE_MAX_KERNEL_FRAMES));
}

/* @sample ends the last record that was reserved, and its STACK records follow. */
static __always_inline void fill_sample(struct pmc_cpu *cpu, struct pmcsample_sample *sample,
					const struct site *site)
{
	const struct pmc_callchain *chain = &cpu->callchain;
	unsigned int found = frames_found(cpu, site);
	unsigned int nr_frames = min_t(unsigned int, found, PMCSAMPLE_MAX_KERNEL_FRAMES);
	unsigned int nr_regs = site->user ? PMC_NR_REGS : 0;

	*sample = (struct pmcsample_sample){
		.pc = site->pc,
		.sp = site->sp,
		.nr_regs = nr_regs,
		.nr_kernel_frames = nr_frames,
		.flags = site->flags,
	};
	if (nr_frames) {
		memcpy(&sample->words[nr_regs], &chain->slots[chain->first],
		       nr_frames * sizeof(u64));
		if (found > nr_frames || chain->end == PMC_CALLCHAIN_SLOTS)
			sample->flags |= PMCSAMPLE_SAMPLE_KERNEL_CUT;
	}
	if (!site->user)
		return;
	pmc_arch_store_regs(site->user, sample->words);
	if (pmc_arch_is_compat(site->user))
		sample->flags |= PMCSAMPLE_SAMPLE_COMPAT;
	else
		pmc_stack_copy(cpu, user_stack_pointer(site->user), site->copy_ns, sample);
}

/* The counters have been read. Returns false if the record was dropped. */
static __always_inline bool write_sample(struct pmc_cpu *cpu, enum pmcsample_type type, u8 detail,
					 const struct site *site)
{
	struct pmcsample_sample *sample =
		pmc_stream_reading(cpu, type, detail, sample_bytes(cpu, site));

	if (sample)
		fill_sample(cpu, sample, site);
	return sample;
}

void *pmc_sampler_stack(struct pmc_cpu *cpu, enum pmcsample_type type, size_t bytes,
			enum pmc_tracepoint tracepoint, unsigned long caller, bool with_user)
{
	struct site site = probe_site(cpu, tracepoint, caller);
	void *record;

	if (!with_user)
		site.user = NULL;
	record = pmc_stream_record(cpu, type, 0, bytes + sample_bytes(cpu, &site), cpu->who.tid);
	if (record)
		fill_sample(cpu, record + bytes, &site);
	return record;
}

/* The context of the code that an overflow of @trigger has interrupted. */
static u64 interrupted_context(const struct pmc_cpu *cpu, const struct pmc_counter *trigger)
{
	if (in_nmi() || trigger->source == PMC_SOURCE_SOFTWARE)
		return pmc_nest_innermost(&cpu->nest);
	return pmc_nest_below_irqs(&cpu->nest);
}

static void open_strobe(struct pmc_cpu *cpu, const struct site *site)
{
	struct pmc_strobe *strobe = &cpu->counters.strobe;
	struct pmcsample_strobe *record =
		pmc_stream_reading(cpu, PMCSAMPLE_RECORD_STROBE, 0, sizeof(*record));

	if (!record)
		return;
	*record = (struct pmcsample_strobe){ .pc = site->pc,
					     .flags = site->flags,
					     .is_blank = strobe->running == PMC_PHASE_BLANK };
	strobe->is_open = true;
}

static void sample_target(struct pmc_cpu *cpu, const struct pmc_counter *trigger,
			  struct pt_regs *regs)
{
	bool in_guest = current->flags & PF_VCPU;
	struct site site = {
		.flags = in_guest ? PMCSAMPLE_SAMPLE_GUEST : 0,
		.copy_ns = pmc_budget_copy_ns(&cpu->counters.budget, &trigger->share),
	};

	pmc_stream_read_counters(cpu);
	if (!in_guest && !find_site(cpu, &trigger->event->attr, regs, &site)) {
		cpu->stats.skipped_samples++;
		return;
	}
	/* An interrupt is measured here, and the thread that it hit is not. */
	if (unlikely(cpu->who.role != PMCSAMPLE_ROLE_TARGET)) {
		if (!(site.flags & PMCSAMPLE_SAMPLE_KERNEL))
			return;
		site.user = NULL;
	}

	if (unlikely(pmc_counter_strobes(&cpu->counters, trigger))) {
		if (cpu->counters.strobe.running != PMC_PHASE_LONG) {
			if (!in_guest)
				open_strobe(cpu, &site);
			return;
		}
		site.flags |= cpu->counters.strobe.is_open ? PMCSAMPLE_SAMPLE_STROBED : 0;
	}

	/*
	 * Entering or leaving a KVM guest takes no reading. So the whole window goes to the domain,
	 * guest or host, in which the sample finds the thread.
	 */
	if (in_guest != (cpu->domain == PMC_DOMAIN_GUEST))
		pmc_stream_domain(cpu, in_guest ? PMC_DOMAIN_GUEST : pmc_stream_task_domain(cpu));
	if (unlikely(cpu->follows_contexts))
		pmc_stream_restate_context(cpu,
					   in_guest || site.flags & PMCSAMPLE_SAMPLE_KERNEL ?
						   interrupted_context(cpu, trigger) :
						   PMCSAMPLE_CONTEXT_USER,
					   0);
	if (!write_sample(cpu, PMCSAMPLE_RECORD_SAMPLE, trigger->index, &site))
		return;
	cpu->stats.samples++;
	if (!in_guest)
		pmc_stream_follow(cpu);
	else if (cpu->follows_contexts)
		pmc_stream_follow_context(cpu);
}

/*
 * Only targets are sampled, and interrupts wherever they are followed. If the thread has changed
 * role or cgroup since the last reading, record that instead. Returns the time at which it began.
 */
static u64 take_sample(struct pmc_cpu *cpu, const struct pmc_counter *trigger, struct pt_regs *regs)
{
	struct pmc_identity who;

	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	who = pmc_stream_identify(cpu, current);
	if (who.role != cpu->who.role || who.tid != cpu->who.tid)
		pmc_stream_current(cpu, PMCSAMPLE_REASON_CHANGE);
	else if (who.role == PMCSAMPLE_ROLE_TARGET ||
		 (cpu->follows_contexts &&
		  pmc_context_is_interrupt(interrupted_context(cpu, trigger))))
		sample_target(cpu, trigger, regs);
	else if (cpu->domain != pmc_stream_task_domain(cpu))
		pmc_stream_current(cpu, PMCSAMPLE_REASON_CHANGE);
	pmc_stream_end(cpu);
	return cpu->buffer.time_ns;
}

/*
 * perf throttles an event whose hw.interrupts passes a limit, and that stops its count. Only a tick
 * resets hw.interrupts, so a tickless CPU is throttled at any rate. Reset it here: budget.h
 * protects the CPU instead, and loses no count. perf still throttles at the first overflow if
 * its limit has fallen to one a tick, and we report that.
 */
static void avoid_throttling(struct pmc_cpu *cpu, struct pmc_counter *counter,
			     struct perf_event *event)
{
	if (likely(event->hw.interrupts != PERF_THROTTLED)) {
		event->hw.interrupts = 0;
	} else if (cpu->measuring) {
		cpu->stats.throttles++;
		if (counter->source == PMC_SOURCE_PMU)
			pmc_counters_flag(&cpu->counters, &cpu->counters.health.throttled,
					  counter->index);
	}
}

/* A trial's overflow is none that the user asked for. Nor is a clock's, in an excluded mode. */
static bool is_unwanted(const struct pmc_counter *counter, struct pt_regs *regs)
{
	u32 mode =
		user_mode(regs) ? PMCSAMPLE_COUNTER_EXCLUDE_USER : PMCSAMPLE_COUNTER_EXCLUDE_KERNEL;

	return pmc_share_ends_trial(&counter->share) ||
	       (counter->source == PMC_SOURCE_CLOCK && counter->flags & mode);
}

static void note_stretched(struct pmc_cpu *cpu, u64 periods)
{
	if (cpu->measuring && cpu->who.role == PMCSAMPLE_ROLE_TARGET)
		cpu->stats.stretched_periods += periods;
}

/* A timer that comes late, as in a virtual machine, skips whole periods. */
static void note_late_clock(struct pmc_cpu *cpu, const struct pmc_counter *counter, u64 start_ns)
{
	s64 gap_ns = start_ns - counter->share.bucket.time_ns;
	s64 longest_ns = counter->period.mean * 3 / 2;

	if (unlikely(gap_ns > 2 * longest_ns) && !counter->share.stretch)
		note_stretched(cpu, gap_ns / longest_ns - 1);
}

static u64 next_period(struct pmc_cpu *cpu, struct pmc_counter *counter, u64 count, u64 start_ns)
{
	u64 period = pmc_counters_next_period(&cpu->counters, counter, count, start_ns);

	if (unlikely(counter->share.stretch || counter->period.mean < counter->min_period))
		note_stretched(cpu, 1);
	return period;
}

void pmc_sampler_overflow(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
	struct pmc_counter *counter = event->overflow_handler_context;
	struct pmc_cpu *cpu =
		container_of(counter - counter->index, struct pmc_cpu, counters.each[0]);
	bool strobes = pmc_counter_strobes(&cpu->counters, counter);
	unsigned long flags;
	u64 start_ns;

	if (unlikely(counter->due) && local64_read(&event->count) < counter->due)
		return;

	/* Software events overflow with IRQs on. */
	local_irq_save(flags);
	avoid_throttling(cpu, counter, event);
	if (counter->source != PMC_SOURCE_SOFTWARE)
		pmc_tally(cpu, PMCTALLY_OVERFLOW, 0);
	if (unlikely(strobes))
		pmc_strobe_advance(&cpu->counters.strobe, local64_read(&event->count));

	/*
	 * Skip the sample if we interrupted our own writing, or came between the switch probe and
	 * the switch itself, when the records already name the next thread. The counts are not
	 * lost: the next reading has them.
	 */
	if (unlikely(is_unwanted(counter, regs)) && !strobes) {
		start_ns = ktime_get_mono_fast_ns();
	} else if (likely(!READ_ONCE(cpu->busy) && cpu->measuring && cpu->task == current)) {
		start_ns = take_sample(cpu, counter, regs);
	} else {
		start_ns = ktime_get_mono_fast_ns();
		cpu->stats.skipped_samples += cpu->measuring;
	}
	if (counter->source == PMC_SOURCE_CLOCK)
		note_late_clock(cpu, counter, start_ns);
	event->hw.sample_period = next_period(cpu, counter, local64_read(&event->count), start_ns);
	if (unlikely(counter->due))
		counter->due = local64_read(&event->count) + event->hw.sample_period;
	local_irq_restore(flags);
}

static bool sample_switch(struct pmc_cpu *cpu, enum pmcsample_type type, u8 detail,
			  unsigned long caller)
{
	struct site site;

	if (cpu->who.role != PMCSAMPLE_ROLE_TARGET)
		return false;
	pmc_stream_read_counters(cpu);
	site = probe_site(cpu, PMC_TRACEPOINT_SWITCH, caller);
	return write_sample(cpu, type, detail, &site);
}

void pmc_sampler_count_switch(struct pmc_cpu *cpu, unsigned long caller)
{
	struct pmc_counter *counter, *end = cpu->counters.each + cpu->counters.count;
	u64 start_ns;

	for (counter = cpu->counters.each; counter < end; counter++)
		if (counter->source == PMC_SOURCE_SWITCHES)
			counter->switches++;

	for (counter = cpu->counters.each; counter < end; counter++) {
		if (!counter->switches_left || --counter->switches_left)
			continue;
		start_ns = ktime_get_mono_fast_ns();
		cpu->stats.samples +=
			sample_switch(cpu, PMCSAMPLE_RECORD_SAMPLE, counter->index, caller);
		counter->switches_left = next_period(cpu, counter, counter->switches, start_ns);
	}
}

void pmc_sampler_block(struct pmc_cpu *cpu, unsigned long caller)
{
	sample_switch(cpu, PMCSAMPLE_RECORD_BLOCK, 0, caller);
}
