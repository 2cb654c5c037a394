// SPDX-License-Identifier: GPL-2.0
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/workqueue.h>

#include "compat/module.h"
#include "cpus.h"
#include "stream.h"
#include "unloads.h"

#define HISTORY_SIZE 64
#define RETRY_MS 10

struct unload {
	struct range text;
	u64 time_ns;
};

/* Guards the variables below. It nests inside the lock of struct pmc_cpus. */
static DEFINE_MUTEX(unloads_lock);
static struct unload history[HISTORY_SIZE];
static u64 logged, reported; /* how many unloads ever, and how many of them were sent */
static u64 started_ns; /* of the latest session; 0 before the first */

static u64 oldest_kept(void)
{
	return logged - min_t(u64, logged, HISTORY_SIZE);
}

/* Returns false if the buffer is full. */
static bool write_unload(struct pmc_cpu *cpu, const struct range *text)
{
	struct pmcsample_unload *record = NULL;

	pmc_stream_begin(cpu, PMC_PRIORITY_NORMAL);
	if (!cpu->dropped)
		record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_UNLOAD, 0, sizeof(*record), 0);
	if (record) {
		record->start = text->start;
		record->end = text->end;
	}
	pmc_stream_end(cpu);
	return record;
}

static void report_again(struct work_struct *work);
static DECLARE_DELAYED_WORK(retry, report_again);

/* Write the unloads that no session has had. If none is recording, they wait for the next. */
static void report(void)
{
	struct pmc_cpu *cpu;

	local_irq_disable();
	cpu = pmc_cpus_recording();
	reported = max(reported, oldest_kept());
	while (cpu && reported < logged &&
	       write_unload(cpu, &history[reported % HISTORY_SIZE].text))
		reported++;
	local_irq_enable();
	if (cpu && reported < logged)
		queue_delayed_work(system_unbound_wq, &retry, msecs_to_jiffies(RETRY_MS));
}

static void report_again(struct work_struct *work)
{
	mutex_lock(&unloads_lock);
	report();
	mutex_unlock(&unloads_lock);
}

static void log_unload(struct range text)
{
	struct unload *slot = &history[logged % HISTORY_SIZE];
	struct range *next_oldest = &history[(logged + 1) % HISTORY_SIZE].text;

	if (text.start == text.end)
		return;

	/*
	 * When the history is full, the new entry overwrites the oldest. Widen the next oldest to
	 * cover that range too: a few addresses may lose their names, but none gets a wrong one.
	 */
	if (logged >= HISTORY_SIZE) {
		next_oldest->start = min(next_oldest->start, slot->text.start);
		next_oldest->end = max(next_oldest->end, slot->text.end);
	}
	*slot = (struct unload){ text, ktime_get_mono_fast_ns() };
	logged++;
}

/* A module frees its init code after LIVE, and the rest after GOING. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&unloads_lock);
	if (started_ns && state != MODULE_STATE_COMING) {
		log_unload(pmc_module_text(module, true));
		if (state == MODULE_STATE_GOING)
			log_unload(pmc_module_text(module, false));
		report();
	}
	mutex_unlock(&unloads_lock);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_module };

int pmc_unloads_register(void)
{
	return register_module_notifier(&notifier);
}

void pmc_unloads_unregister(void)
{
	unregister_module_notifier(&notifier);
	cancel_delayed_work_sync(&retry);
}

void pmc_unloads_start(u64 start_ns)
{
	mutex_lock(&unloads_lock);
	started_ns = start_ns;
	report();
	mutex_unlock(&unloads_lock);
}

bool pmc_unloads_since(unsigned long address, u64 time_ns)
{
	const struct unload *unload;
	bool found = false;
	u64 at;

	mutex_lock(&unloads_lock);
	for (at = oldest_kept(); at < logged && !found; at++) {
		unload = &history[at % HISTORY_SIZE];
		found = unload->time_ns >= max(time_ns, started_ns) &&
			address >= unload->text.start && address < unload->text.end;
	}
	mutex_unlock(&unloads_lock);
	return found;
}
