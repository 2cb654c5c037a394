// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "marks.h"
#include "probes.h"
#include "session.h"
#include "unloads.h"

/* Held throughout set-up and teardown, so that a new session waits for one that is closing. */
static DEFINE_MUTEX(owner_lock);
static struct pid *owner;

static u32 owner_pid(void)
{
	if (!owner)
		return 0;
	return pid_vnr(owner) ?: PMCSAMPLE_ID_FOREIGN | pid_nr(owner);
}

u32 pmc_session_owner(void)
{
	u32 pid;

	mutex_lock(&owner_lock);
	pid = owner_pid();
	mutex_unlock(&owner_lock);
	return pid;
}

/* Only PMU drivers time their handlers. */
static bool may_lower_rate_cap(const struct pmcsample_setup *setup)
{
	const struct pmcsample_counter *counter;

	for (counter = setup->counters; counter < setup->counters + setup->nr_counters; counter++)
		if (counter->period &&
		    (counter->cpu_events || pmc_event_source(&counter->event) == PMC_SOURCE_PMU))
			return true;
	return false;
}

static void broadcast(struct pmc_session *session, enum pmcsample_reason reason)
{
	cpus_read_lock();
	if (reason == PMCSAMPLE_REASON_START) {
		WRITE_ONCE(session->state, PMC_SESSION_RUNNING);
		session->start_ns = ktime_get_mono_fast_ns();
	} else if (reason != PMCSAMPLE_REASON_REQUEST) {
		session->paused = reason == PMCSAMPLE_REASON_PAUSE;
	}
	pmc_cpus_broadcast(session, reason);
	cpus_read_unlock();
	if (reason == PMCSAMPLE_REASON_START)
		pmc_unloads_route(session);
}

/* Leave nothing running. The buffers and the totals stay. */
static void stop(struct pmc_session *session)
{
	cpus_read_lock();
	if (session->state == PMC_SESSION_RUNNING) {
		pmc_cpus_broadcast(session, PMCSAMPLE_REASON_STOP);
		session->stop_ns = ktime_get_mono_fast_ns();
	}
	/* Pairs with the acquire in device_poll(): the last records are committed. */
	smp_store_release(&session->state, PMC_SESSION_STOPPED);
	cpus_read_unlock();

	pmc_marks_route(NULL);
	pmc_unloads_route(NULL);
	pmc_probes_detach(session);
	pmc_cpus_detach(session);
	pmc_rate_cap_restore(&session->rate_cap);
}

/* Undo activate(), however far it got. */
static void deactivate(struct pmc_session *session)
{
	unsigned long marks_ended;

	mutex_lock(&session->lock);
	if (session->state != PMC_SESSION_STOPPED)
		stop(session);
	mutex_unlock(&session->lock);

	marks_ended = get_state_synchronize_rcu();
	pmc_cpus_flush(session);
	tracepoint_synchronize_unregister();
	cond_synchronize_rcu(marks_ended);
	pmc_channel_fini(&session->channel);
}

static int activate(struct pmc_session *session, struct pmcsample_error *error)
{
	int result;

	mutex_lock(&session->lock);
	if (may_lower_rate_cap(&session->config.setup))
		pmc_rate_cap_save(&session->rate_cap);
	result = pmc_cpus_attach(session, error);
	if (!result)
		result = pmc_probes_attach(session);
	if (!result)
		pmc_marks_route(session);
	mutex_unlock(&session->lock);
	return result;
}

static int claim(struct pmc_session *session, struct pmcsample_error *error)
{
	int result;

	if (mutex_lock_killable(&owner_lock))
		return -EINTR;
	if (owner) {
		error->owner_pid = owner_pid();
		result = pmc_refuse(error, PMCSAMPLE_CAUSE_BUSY, EBUSY);
	} else {
		result = activate(session, error);
		if (result)
			deactivate(session);
		else
			owner = get_task_pid(current, PIDTYPE_TGID);
	}
	mutex_unlock(&owner_lock);
	return result;
}

static void free_memory(struct pmc_session *session)
{
	free_percpu(session->cpus);
	pmc_target_fini(&session->target);
	pmc_config_fini(&session->config);
	mutex_destroy(&session->lock);
	kvfree(session);
}

struct pmc_session *pmc_session_new(const struct pmcsample_setup *setup,
				    struct pmcsample_error *error)
{
	struct pmc_session *session = kvzalloc(sizeof(*session), GFP_KERNEL);
	int result;

	if (!session)
		return ERR_PTR(-ENOMEM);
	mutex_init(&session->lock);
	pmc_regions_init(&session->regions);
	session->paused = setup->flags & PMCSAMPLE_SESSION_PAUSED;

	result = pmc_config_init(&session->config, setup, error);
	if (!result)
		result = pmc_target_init(&session->target, setup, error);
	if (!result) {
		session->cpus = alloc_percpu(struct pmc_cpu);
		result = session->cpus ? claim(session, error) : -ENOMEM;
	}
	if (result) {
		free_memory(session);
		return ERR_PTR(result);
	}
	return session;
}

void pmc_session_free(struct pmc_session *session)
{
	mutex_lock(&owner_lock);
	deactivate(session);
	put_pid(owner);
	owner = NULL;
	mutex_unlock(&owner_lock);
	free_memory(session);
}

int pmc_session_control(struct pmc_session *session, enum pmcsample_reason reason, u64 *time_ns)
{
	enum pmc_session_state needed =
		reason == PMCSAMPLE_REASON_START ? PMC_SESSION_READY : PMC_SESSION_RUNNING;
	int result = 0;

	mutex_lock(&session->lock);
	if (session->state != needed) {
		result = -EINVAL;
	} else if (reason == PMCSAMPLE_REASON_STOP) {
		stop(session);
		wake_up_interruptible(&session->channel.readers);
		*time_ns = session->stop_ns;
	} else {
		broadcast(session, reason);
		*time_ns = ktime_get_mono_fast_ns();
	}
	mutex_unlock(&session->lock);
	return result;
}

int pmc_session_status(struct pmc_session *session, struct pmcsample_status *status)
{
	bool all = status->cpu == PMCSAMPLE_ALL_CPUS;
	unsigned int cpu;

	if (!all && (unsigned int)status->cpu >= nr_cpu_ids)
		return -EINVAL;

	mutex_lock(&session->lock);
	for_each_possible_cpu(cpu)
		if (all || cpu == status->cpu)
			pmc_cpu_add_status(per_cpu_ptr(session->cpus, cpu), status);
	status->start_ns = session->start_ns;
	status->stop_ns = session->stop_ns;
	status->rate_cap_before = session->rate_cap.before;
	status->rate_cap_lowered = session->rate_cap.lowered;
	status->rate_cap_after = session->rate_cap.after;
	mutex_unlock(&session->lock);
	return 0;
}
