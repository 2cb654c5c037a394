// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"
#include "pmcsample.h"

/* Append "/" and @text if they fit, with room for a NUL. With a NULL @path, only measure. */
static bool append(char *path, size_t *length, const char *text)
{
	size_t bytes = strlen(text);

	if (*length + 1 + bytes >= PMCSAMPLE_PATH_BYTES)
		return false;
	if (path) {
		path[*length] = '/';
		memcpy(path + *length + 1, text, bytes);
	}
	*length += 1 + bytes;
	return true;
}

#ifdef CONFIG_CGROUPS
/* No lock is needed: a cgroup's ancestors and their names last as long as it does. */
size_t pmc_cgroup_path(struct cgroup *cgroup, const struct pmc_cgroup_key *root, char *path)
{
	bool inside = pmc_cgroup_within(cgroup, root);
	size_t length = 0;
	int level;

	for (level = 0; !inside && level < root->level; level++)
		append(path, &length, "..");
	for (level = inside ? root->level + 1 : 1; level <= cgroup->level; level++)
		if (!append(path, &length, pmc_cgroup_name(pmc_cgroup_ancestor(cgroup, level))))
			break;
	if (!length)
		append(path, &length, "");
	return length;
}
#else
size_t pmc_cgroup_path(struct cgroup *cgroup, const struct pmc_cgroup_key *root, char *path)
{
	size_t length = 0;

	append(path, &length, "");
	return length;
}
#endif
