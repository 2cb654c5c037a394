// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "compat/kernfs.h"
#include "domain.h"
#include "stream.h"

/* Append @text if it fits, with a NUL to spare. Without @path, only measure. */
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
/* cgroup_path() takes locks. The ancestors and their names last as long as the cgroup does. */
static size_t format_path(struct cgroup *cgroup, const struct pmc_cgroup_key *root, char *path)
{
	bool inside = pmc_cgroup_within(cgroup, root);
	size_t length = 0;
	int level;

	for (level = 0; !inside && level < root->level; level++)
		append(path, &length, "..");
	for (level = inside ? root->level + 1 : 1; level <= cgroup->level; level++)
		if (!append(path, &length, pmc_kernfs_name(cgroup->ancestors[level]->kn)))
			break;
	if (!length)
		append(path, &length, "");
	return length;
}
#else
static size_t format_path(struct cgroup *cgroup, const struct pmc_cgroup_key *root, char *path)
{
	size_t length = 0;

	append(path, &length, "");
	return length;
}
#endif

/* Returns the id of cpu->task's cgroup, which another CPU may be changing. */
static u64 introduce_cgroup(struct pmc_cpu *cpu)
{
	const struct pmc_cgroup_key *root = &cpu->target->cgroup_ns_root;
	struct cgroup *cgroup = pmc_task_cgroup(cpu->task);
	u64 id = cgroup_id(cgroup);
	u64 *known = &cpu->known_cgroups[hash_64(id, ilog2(PMC_KNOWN_CGROUPS))];
	struct pmcsample_cgroup *record;
	size_t bytes;

	if (*known == id)
		return id;
	bytes = round_up(format_path(cgroup, root, NULL) + 1, sizeof(u64));
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_CGROUP, 0, sizeof(*record) + bytes, 0);
	if (record) {
		record->id = id;
		memset(record->path, 0, bytes);
		format_path(cgroup, root, record->path);
		*known = id;
	}
	return id;
}

void pmc_domain_write(struct pmc_cpu *cpu, u64 domain)
{
	enum pmcsample_domain_kind kind = PMCSAMPLE_DOMAIN_IDLE;
	struct pmcsample_domain *record;
	u64 id = 0;

	if (domain == PMC_DOMAIN_GUEST) {
		kind = PMCSAMPLE_DOMAIN_VM;
		id = cpu->who.pid;
	} else if (domain != PMC_DOMAIN_IDLE) {
		kind = PMCSAMPLE_DOMAIN_CGROUP;
		domain = introduce_cgroup(cpu);
		id = domain;
	}
	record = pmc_stream_record(cpu, PMCSAMPLE_RECORD_DOMAIN, kind, sizeof(*record), 0);
	if (record)
		record->id = id;
	cpu->domain = domain;
}
