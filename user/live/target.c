// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/target.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "machine/topology.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/parse.h"
#include "util/scope.h"
#include "workload/supervisor.h"

static int open_cgroup_folder(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	if (fd < 0 || fstatfs(fd, &status) < 0 || status.f_type != CGROUP2_SUPER_MAGIC)
		return -1;
	return take_fd(&fd);
}

/* To be freed; or NULL. */
static char *find_cgroup_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *folder = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *entry; !folder && (entry = getmntent(mounts));) {
		if (!strcmp(entry->mnt_type, "cgroup2"))
			folder = alloc_string(entry->mnt_dir);
	}
	endmntent(mounts);
	return folder;
}

/* @name is a path as in /proc/PID/cgroup, or that of the cgroup's folder. */
static int open_cgroup(const char *name, struct error *err)
{
	auto_free char *mount = find_cgroup_mount();
	auto_free char *path = mount ? alloc_printf("%s/%s", mount, name) : NULL;
	int fd = path ? open_cgroup_folder(path) : -1;

	if (fd < 0)
		fd = open_cgroup_folder(name);
	if (fd >= 0)
		return fd;
	if (!mount)
		return fail(err, ENOENT,
			    "-G needs cgroup v2: 'mount -t cgroup2 none /sys/fs/cgroup'");
	return fail(err, ENOENT, "there is no cgroup '%s': name a folder below %s", name, mount);
}

static int open_process(uint64_t pid, struct error *err)
{
	int fd = pid <= INT_MAX ? (int)syscall(SYS_pidfd_open, (pid_t)pid, 0) : -1;

	if (fd >= 0)
		return fd;
	if (pid <= INT_MAX && errno != ESRCH && sched_getscheduler((pid_t)pid) >= 0)
		return fail(err, ESRCH,
			    "%" PRIu64
			    " is a thread: give -p its process, and filter the report with --tid",
			    pid);
	return fail(err, ESRCH, "there is no process %" PRIu64 ": find its pid with ps or pgrep",
		    pid);
}

static int check_online(const char *option, const id_vec *cpus, struct error *err)
{
	auto_free char *text = cpus->count ? file_read_text(SYS_CPU "/online") : NULL;
	auto_vec id_vec online = { 0 };
	struct cpu_mask mask;

	/* Without sysfs nothing is checked here, and the kernel refuses a bad CPU later. */
	if (!text || !parse_number_list(text, MAX_CPUS, &online))
		return 0;
	mask = cpu_mask_of(&online);
	vec_for_each(cpu, cpus) {
		if (!CPU_ISSET_S(*cpu, sizeof(mask), mask.sets))
			return fail(err, ENODEV,
				    "%s: CPU %u does not exist or is offline: choose from %s",
				    option, *cpu, text);
	}
	return 0;
}

static int check_needs(const struct capture_options *options, struct error *err)
{
	const char *needs_command = options->user      ? "--user" :
				    options->pin.count ? "--pin" :
				    options->ops_from  ? "--ops-from" :
							 NULL;

	if (options->all + !!options->pids.count + !!options->cgroup > 1)
		return fail(err, EINVAL, "-a, -p and -G each name a target: give one of them");
	if (options->argv)
		return 0;
	if (!options->all && !options->pids.count && !options->cgroup && !options->cpus.count)
		return fail(err, EINVAL,
			    "nothing to measure: give -- COMMAND, -p PID, -G CGROUP or -a");
	if (needs_command)
		return fail(err, EINVAL, "%s applies to a command: give one after --",
			    needs_command);
	if (!options->duration_ns && (options->runs > 1 || options->warmups || options->passes))
		return fail(err, EINVAL, "several runs need an end: give a command or --duration");
	return 0;
}

int target_resolve(struct target *target, const struct capture_options *options, struct error *err)
{
	if (check_needs(options, err) < 0 || check_online("-C", &options->cpus, err) < 0 ||
	    check_online("--pin", &options->pin, err) < 0 ||
	    check_online("--collector-cpu", &options->collector_cpus, err) < 0)
		return error_result(err);
	target->kind = options->pids.count	      ? TARGET_PROCESS :
		       options->cgroup		      ? TARGET_CGROUP :
		       options->argv && !options->all ? TARGET_COMMAND :
							TARGET_ALL;
	if (options->cgroup)
		vec_push(&target->fds, open_cgroup(options->cgroup, err));
	vec_for_each(pid, &options->pids) {
		vec_push(&target->fds, open_process(*pid, err));
		if (*vec_last(&target->fds) < 0)
			break;
	}
	return target->fds.count ? MIN(*vec_last(&target->fds), 0) : 0;
}

void target_fini(struct target *target)
{
	vec_for_each(fd, &target->fds)
		release_fd(fd);
	vec_fini(&target->fds);
}

int target_living_process(const struct target *target)
{
	for (size_t i = 0; target->kind == TARGET_PROCESS && i < target->fds.count; i++) {
		if (poll(&(struct pollfd){ .fd = target->fds.items[i], .events = POLLIN }, 1, 0) <=
		    0)
			return target->fds.items[i];
	}
	return -1;
}
