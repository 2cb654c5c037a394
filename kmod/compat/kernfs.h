/* SPDX-License-Identifier: GPL-2.0 */
/* A kernfs node's name is under RCU from 6.15. */
#ifndef PMC_COMPAT_KERNFS_H
#define PMC_COMPAT_KERNFS_H

#include <linux/kernfs.h>
#include <linux/version.h>

/* Only for a node that is never renamed, such as a v2 cgroup's. */
static inline const char *pmc_kernfs_name(const struct kernfs_node *node)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 15, 0)
	return node->name;
#else
	return rcu_dereference_raw(node->name);
#endif
}

#endif
