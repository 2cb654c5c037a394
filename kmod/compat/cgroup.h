/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup lists its ancestors from 6.1, and a kernfs node's name is under RCU from 6.15. */
#ifndef PMC_COMPAT_CGROUP_H
#define PMC_COMPAT_CGROUP_H

#include <linux/cgroup.h>

#include "lacks.h"

#ifdef CONFIG_CGROUPS
/* @level is at most @cgroup's own. */
static __always_inline struct cgroup *pmc_cgroup_ancestor(struct cgroup *cgroup, int level)
{
#ifdef PMC_LACKS_CGROUP_ANCESTORS
	while (cgroup->level > level)
		cgroup = cgroup_parent(cgroup);
	return cgroup;
#else
	return cgroup->ancestors[level];
#endif
}

/* A v2 cgroup is never renamed, so this needs no RCU. */
static inline const char *pmc_cgroup_name(const struct cgroup *cgroup)
{
	return (const char __force *)cgroup->kn->name;
}
#endif

#endif
