// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "marks.h"
#include "probes.h"
#include "session.h"
#include "unloads.h"

/* Held throughout set-up and teardown, so that a new session waits for one that is closing. */
static DEFINE_MUTEX(owner_lock);
static struct pid *owner;

/* While a file has a reservation, only the process that made it may have sessions. */
static const struct file *reservation;
static struct pid *reserver;

static u32 owner_pid(void)
{
	struct pid *pid = owner ?: reserver;

	if (!pid)
		return 0;
	return pid_vnr(pid) ?: PMCSAMPLE_ID_FOREIGN | pid_nr(pid);
}

u32 pmc_session_owner(void)
{
	u32 pid;

	mutex_lock(&owner_lock);
	pid = owner_pid();
	mutex_unlock(&owner_lock);
	return pid;
}

int pmc_session_reserve(const struct file *file)
{
	int result = -EBUSY;

	if (mutex_lock_killable(&owner_lock))
		return -EINTR;
	if (!owner && !reserver) {
		reservation = file;
		reserver = get_task_pid(current, PIDTYPE_TGID);
		result = 0;
	}
	mutex_unlock(&owner_lock);
	return result;
}

void pmc_session_unreserve(const struct file *file)
{
	mutex_lock(&owner_lock);
	if (reservation == file) {
		put_pid(reserver);
		reserver = NULL;
		reservation = NULL;
	}
	mutex_unlock(&owner_lock);
}

/* Leave nothing running. The buffers and the totals stay. */
static void stop(struct pmc_session *session)
{
	pmc_cpus_stop(&session->cpus);
	pmc_marks_enable(false);
	pmc_probes_detach(&session->cpus);
	pmc_cpus_detach(&session->cpus);
}

/* Undo activate(), however far it got. */
static void deactivate(struct pmc_session *session)
{
	unsigned long rcu_state;

	mutex_lock(&session->cpus.lock);
	if (session->cpus.state != PMC_CPUS_STOPPED)
		stop(session);
	mutex_unlock(&session->cpus.lock);

	/*
	 * Probes, marks and unloads may still be looking at the session. Marks and unloads need an
	 * RCU grace period, and the wait for the probes usually includes one already.
	 */
	rcu_state = get_state_synchronize_rcu();
	pmc_cpus_flush(&session->cpus);
	tracepoint_synchronize_unregister();
	cond_synchronize_rcu(rcu_state);
	pmc_channel_fini(&session->cpus.channel);
}

static int activate(struct pmc_session *session, struct pmcsample_error *error)
{
	int result;

	mutex_lock(&session->cpus.lock);
	result = pmc_cpus_attach(&session->cpus, error);
	if (!result)
		result = pmc_probes_attach(&session->cpus);
	if (!result)
		pmc_marks_enable(!(session->config.setup.flags & PMCSAMPLE_SESSION_TOTALS));
	mutex_unlock(&session->cpus.lock);
	return result;
}

static int claim(struct pmc_session *session, struct pmcsample_error *error)
{
	int result;

	if (mutex_lock_killable(&owner_lock))
		return -EINTR;
	if (owner || (reserver && reserver != task_tgid(current))) {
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
	pmc_cpus_fini(&session->cpus);
	pmc_target_fini(&session->target);
	pmc_config_fini(&session->config);
	kvfree(session);
}

struct pmc_session *pmc_session_new(const struct pmcsample_setup *setup,
				    struct pmcsample_error *error)
{
	struct pmc_session *session = kvzalloc(sizeof(*session), GFP_KERNEL);
	int result;

	if (!session)
		return ERR_PTR(-ENOMEM);
	pmc_regions_init(&session->regions);

	result = pmc_config_init(&session->config, setup, error);
	if (!result)
		result = pmc_target_init(&session->target, setup, error);
	if (!result)
		result = pmc_cpus_init(&session->cpus, &session->config, &session->target,
				       &session->regions);
	if (!result)
		result = claim(session, error);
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
	enum pmc_cpus_state needed =
		reason == PMCSAMPLE_REASON_START ? PMC_CPUS_READY : PMC_CPUS_RUNNING;
	int result = 0;

	mutex_lock(&session->cpus.lock);
	if (session->cpus.state != needed) {
		result = -EINVAL;
	} else if (reason == PMCSAMPLE_REASON_STOP) {
		stop(session);
		wake_up_interruptible(&session->cpus.channel.readers);
		*time_ns = session->cpus.stop_ns;
	} else {
		pmc_cpus_control(&session->cpus, reason);
		if (reason == PMCSAMPLE_REASON_START)
			pmc_unloads_start(session->cpus.start_ns);
		*time_ns = ktime_get_mono_fast_ns();
	}
	mutex_unlock(&session->cpus.lock);
	return result;
}

int pmc_session_rotate(struct pmc_session *session, unsigned long set)
{
	int result = -EINVAL;

	mutex_lock(&session->cpus.lock);
	if (session->cpus.state == PMC_CPUS_RUNNING && set && set <= PMCSAMPLE_MAX_SETS) {
		pmc_cpus_rotate(&session->cpus, set);
		result = 0;
	}
	mutex_unlock(&session->cpus.lock);
	return result;
}

int pmc_session_add_process(struct pmc_session *session, unsigned long pid)
{
	int result = -EINVAL;

	mutex_lock(&session->cpus.lock);
	if (session->cpus.state == PMC_CPUS_READY &&
	    session->target.kind == PMCSAMPLE_TARGET_PROCESS && pid <= INT_MAX)
		result = pmc_target_add_process(&session->target, pid);
	mutex_unlock(&session->cpus.lock);
	return result;
}

int pmc_session_status(struct pmc_session *session, struct pmcsample_wide_status *wide)
{
	if (wide->status.cpu != PMCSAMPLE_ALL_CPUS && (unsigned int)wide->status.cpu >= nr_cpu_ids)
		return -EINVAL;

	mutex_lock(&session->cpus.lock);
	pmc_cpus_status(&session->cpus, wide);
	mutex_unlock(&session->cpus.lock);
	return 0;
}
