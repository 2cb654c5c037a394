/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A task's v2 cgroup, its ancestry and its path. The kernel's own helpers take locks; these take
 * none, so they are safe in an NMI. Call with IRQs off, which keeps the cgroup from being freed.
 */
#ifndef PMC_CGROUP_H
#define PMC_CGROUP_H

#include "compat/cgroup.h"

/* Identifies a cgroup well enough to test for descent, without holding a reference on it. */
struct pmc_cgroup_key {
	u64 id;
	int level;
};

/*
 * Write @cgroup's path relative to @root into @path, without a NUL, and return its length, which is
 * below PMCSAMPLE_PATH_BYTES. With a NULL @path, only measure it.
 */
size_t pmc_cgroup_path(struct cgroup *cgroup, const struct pmc_cgroup_key *root, char *path);

#ifdef CONFIG_CGROUPS
static __always_inline struct cgroup *pmc_task_cgroup(struct task_struct *task)
{
	return rcu_dereference_sched(task->cgroups)->dfl_cgrp;
}

static __always_inline bool pmc_cgroup_within(struct cgroup *cgroup,
					      const struct pmc_cgroup_key *key)
{
	return cgroup->level >= key->level &&
	       cgroup_id(pmc_cgroup_ancestor(cgroup, key->level)) == key->id;
}
#else
/* Without cgroups, cgroup_id() is 1 whatever its argument. */
static inline struct cgroup *pmc_task_cgroup(struct task_struct *task)
{
	return NULL;
}

static inline bool pmc_cgroup_within(struct cgroup *cgroup, const struct pmc_cgroup_key *key)
{
	return false;
}
#endif

#endif
