// SPDX-License-Identifier: GPL-2.0-or-later
/* kmtest fields, access and starve: what the module must refuse, and how. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "audit.h"

#define NOBODY 65534
#define UNMAPPED 8

#define FAILS_WITH(call, code) REQUIRE((long)(call) == -1 && errno == (code))

/* Change a plain set-up as the arguments say, and expect it to be refused. */
#define REFUSED(code, why, ...)                                                                    \
	do {                                                                                       \
		struct pmcsample_setup setup = plain_setup();                                      \
		struct pmcsample_counter *first __attribute__((unused)) = setup.counters;          \
		__VA_ARGS__;                                                                       \
		REQUIRE(client_set_up(client, &setup) == (code));                                  \
		REQUIRE(setup.error.cause == PMCSAMPLE_CAUSE_##why);                               \
	} while (0)

static void check_session_fields(struct client *client)
{
	REFUSED(EINVAL, FIELD, setup.abi_version++);
	REFUSED(EINVAL, FIELD, setup.flags = PMCSAMPLE_SESSION_HINTS << 1);
	REFUSED(EINVAL, FIELD, setup.flags = PMCSAMPLE_SESSION_TOTALS, first->period = 1000000);
	REFUSED(EINVAL, FIELD, setup.flags = PMCSAMPLE_SESSION_TOTALS | PMCSAMPLE_SESSION_CONTEXTS,
		first->period = 0);
	REFUSED(EINVAL, FIELD, setup.reserved[3] = 1);
	REFUSED(EINVAL, FIELD, setup.max_stack_bytes = PMCSAMPLE_MAX_STACK_BYTES + 1);
	REFUSED(EINVAL, FIELD, setup.buffer_bytes = PMCSAMPLE_MAX_BUFFER_BYTES + 1);
	REFUSED(ENOMEM, NONE, setup.buffer_bytes = PMCSAMPLE_MAX_BUFFER_BYTES);
	REFUSED(EINVAL, FIELD, setup.nr_counters = 0);
	REFUSED(EINVAL, FIELD, setup.nr_counters = PMCSAMPLE_MAX_COUNTERS + 1);
	REFUSED(EINVAL, FIELD, setup.counters[7].period = 1);
	REFUSED(EINVAL, FIELD, setup.more_counters = UNMAPPED);
	REFUSED(EFAULT, NONE, setup.more_counters = UNMAPPED,
		setup.nr_counters = PMCSAMPLE_MAX_COUNTERS + 1);
	REFUSED(EINVAL, FIELD, setup.more_counters = UNMAPPED,
		setup.nr_counters = PMCSAMPLE_MAX_WIDE_COUNTERS + 1);
	REFUSED(EINVAL, FIELD, setup.strobe_period = 1000);
}

static void check_target_fields(struct client *client)
{
	const uint64_t no_cpu = 0, far_cpu = 1ULL << 63;

	REFUSED(EINVAL, FIELD, setup.target = PMCSAMPLE_TARGET_CGROUP + 1);
	REFUSED(EINVAL, FIELD, setup.target_id = 1);
	REFUSED(EINVAL, FIELD, setup.target = PMCSAMPLE_TARGET_PROCESS, setup.target_id = -1);
	REFUSED(ESRCH, TARGET, setup.target = PMCSAMPLE_TARGET_PROCESS,
		setup.target_id = INT32_MAX);
	REFUSED(ESRCH, TARGET, setup.target = PMCSAMPLE_TARGET_COMMAND);
	REFUSED(EINVAL, TARGET, setup.target = PMCSAMPLE_TARGET_PROCESS,
		setup.target_id = getpid());
	REFUSED(EBADF, TARGET, setup.target = PMCSAMPLE_TARGET_CGROUP,
		setup.target_id = client->fd);
	REFUSED(EBADF, TARGET, setup.target = PMCSAMPLE_TARGET_CGROUP, setup.target_id = 999);
	REFUSED(EINVAL, FIELD, setup.cpu_mask_bytes = 8);
	REFUSED(EINVAL, FIELD, setup.cpu_mask = (uintptr_t)&no_cpu);
	REFUSED(EINVAL, FIELD, setup.cpu_mask = (uintptr_t)&no_cpu, setup.cpu_mask_bytes = 8193);
	REFUSED(EFAULT, NONE, setup.cpu_mask = UNMAPPED, setup.cpu_mask_bytes = 8);
	REFUSED(ENODEV, CPUS, setup.cpu_mask = (uintptr_t)&no_cpu, setup.cpu_mask_bytes = 8);
	REFUSED(ENODEV, CPUS, setup.cpu_mask = (uintptr_t)&far_cpu, setup.cpu_mask_bytes = 8);
}

static void check_counter_fields(struct client *client)
{
	const struct pmcsample_event by_cpu[MAX_CPUS] = { { .type = PERF_TYPE_BREAKPOINT } };

	REFUSED(EINVAL, FIELD, first->flags = PMCSAMPLE_COUNTER_FREQUENCY << 1);
	REFUSED(EINVAL, FIELD, first->sets = 1);
	REFUSED(EINVAL, FIELD, first->event.reserved = 1);
	REFUSED(EINVAL, FIELD, first->event.type = 1U << 31);
	REFUSED(EFAULT, NONE, first->cpu_events = UNMAPPED);
	REFUSED(ERANGE, RATE, first->period = PMCSAMPLE_MIN_CLOCK_PERIOD_NS - 1);
	REFUSED(ERANGE, RATE, first->period = PMCSAMPLE_MAX_PERIOD + 1);
	REFUSED(ERANGE, RATE, first->flags = PMCSAMPLE_COUNTER_FREQUENCY);
	REFUSED(ERANGE, RATE, first->flags = PMCSAMPLE_COUNTER_FREQUENCY,
		first->period = PMCSAMPLE_MAX_RATE_HZ + 1);
	REFUSED(ENOENT, EVENT, first->event.type = 9999);
	REFUSED(EOPNOTSUPP, UNCHARGEABLE, first->event.type = PERF_TYPE_BREAKPOINT);
	REFUSED(EOPNOTSUPP, UNCHARGEABLE, first->event.config = PERF_COUNT_SW_DUMMY);
	REFUSED(EOPNOTSUPP, UNCHARGEABLE, first->cpu_events = (uintptr_t)by_cpu);
}

static void check_mappings(const struct client *client)
{
	off_t data = (off_t)client->layout.data_offset;
	size_t bytes = (size_t)client->info.nr_cpus * client->layout.buffer_bytes;
	size_t page = getpagesize();

	FAILS_WITH(mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, client->fd, data), EACCES);
	FAILS_WITH(mprotect((void *)client->data, page, PROT_READ | PROT_WRITE), EACCES);
	FAILS_WITH(mmap(NULL, page, PROT_READ, MAP_PRIVATE, client->fd, data), EINVAL);
	FAILS_WITH(mmap(NULL, bytes + page, PROT_READ, MAP_SHARED, client->fd, data), EINVAL);
	FAILS_WITH(mmap(NULL, data + page, PROT_READ, MAP_SHARED, client->fd, 0), EINVAL);
	FAILS_WITH(mremap((void *)client->data, bytes, bytes + page, MREMAP_MAYMOVE), EFAULT);
}

static void check_second_session(void)
{
	struct pmcsample_setup setup = plain_setup();
	struct client rival;

	client_open(&rival);
	REQUIRE(rival.info.owner_pid == (uint32_t)getpid());
	REQUIRE(client_set_up(&rival, &setup) == EBUSY);
	REQUIRE(setup.error.cause == PMCSAMPLE_CAUSE_BUSY);
	REQUIRE(setup.error.owner_pid == (uint32_t)getpid());
	client_close(&rival);
}

static void check_states(struct client *client)
{
	struct pmcsample_setup setup = plain_setup();
	struct pmcsample_status status = { .cpu = (int)client->info.nr_cpus };

	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_START, NULL), EINVAL);
	FAILS_WITH(mmap(NULL, 1, PROT_READ, MAP_SHARED, client->fd, 0), EINVAL);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_SETUP, UNMAPPED), EFAULT);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_MARK, NULL), ENOTTY);
	REQUIRE(!client_set_up(client, &setup));
	REQUIRE(client_set_up(client, &setup) == EALREADY);
	check_second_session();
	check_mappings(client);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_GET_STATUS, &status), EINVAL);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_READ, NULL), EINVAL);
	client_control(client, PMCSAMPLE_START);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_START, NULL), EINVAL);
	client_control(client, PMCSAMPLE_STOP);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_START, NULL), EINVAL);
	FAILS_WITH(ioctl(client->fd, PMCSAMPLE_RESUME, NULL), EINVAL);
}

int fields_main(int argc, char **argv)
{
	struct client client;

	(void)argc, (void)argv;
	client_open(&client);
	check_session_fields(&client);
	check_target_fields(&client);
	check_counter_fields(&client);
	check_states(&client);
	client_close(&client);
	puts("refused");
	return 0;
}

static void keep_capabilities(uint64_t bits)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct data[2] = { { bits, bits, 0 },
						  { bits >> 32, bits >> 32, 0 } };

	REQUIRE(!syscall(SYS_capset, &header, data));
}

static void check_mark_node(void)
{
	int fd = open(PMCSAMPLE_MARK_DEVICE, O_RDWR);
	size_t page = getpagesize();
	struct pmcsample_info info;
	uint8_t *status = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, 0);

	REQUIRE(status != MAP_FAILED);
	for (size_t i = sizeof(struct pmcsample_mark_page); i < page; i++)
		REQUIRE(!status[i]);
	FAILS_WITH(mprotect(status, page, PROT_READ | PROT_WRITE), EACCES);
	FAILS_WITH(mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), EACCES);
	FAILS_WITH(mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
	FAILS_WITH(mmap(NULL, page, PROT_READ, MAP_SHARED, fd, (off_t)page), EINVAL);
	FAILS_WITH(read(fd, &info, sizeof(info)), EINVAL);
	FAILS_WITH(ioctl(fd, PMCSAMPLE_GET_INFO, &info), ENOTTY);
	FAILS_WITH(ioctl(fd, PMCSAMPLE_STOP, NULL), ENOTTY);
	FAILS_WITH(ioctl(fd, PMCSAMPLE_MARK, UNMAPPED), EFAULT);
	REQUIRE(!ioctl(fd, PMCSAMPLE_MARK, "outsider"));
	REQUIRE(posix_fadvise(fd, (off_t)UNMAPPED, -1, PMCSAMPLE_MARK) == EFAULT);
	REQUIRE(posix_fadvise(fd, 0, 0, POSIX_FADV_WILLNEED) == EINVAL);
	REQUIRE(!posix_fadvise(fd, (off_t) "outsider", -1, PMCSAMPLE_MARK));
}

/* Give up privilege by stages. */
int access_main(int argc, char **argv)
{
	struct pmcsample_name name = { 0 };
	struct client client;

	(void)argc, (void)argv;
	REQUIRE(!prctl(PR_SET_KEEPCAPS, 1) && !setresuid(NOBODY, NOBODY, NOBODY));
	keep_capabilities(1ULL << CAP_PERFMON);
	client_open(&client);
	FAILS_WITH(ioctl(client.fd, PMCSAMPLE_NAME_ADDRESS, &name), EPERM);
	client_close(&client);

	keep_capabilities(0);
	FAILS_WITH(open(PMCSAMPLE_DEVICE, O_RDONLY), EPERM);
	check_mark_node();
	puts("refused");
	return 0;
}

/* Make the caller's @nth allocation from now fail; 0 for none. Returns how many were still due. */
static long fail_nth(int fd, long nth)
{
	char text[32] = "";
	/* A failure that was still due may strike either of these two calls, once. */
	long left = pread(fd, text, sizeof(text) - 1, 0) > 0 ? strtol(text, NULL, 10) : 1;
	int length = snprintf(text, sizeof(text), "%ld", nth);

	if (pwrite(fd, text, length, 0) != length)
		REQUIRE(pwrite(fd, text, length, 0) == length);
	return left;
}

static void run_briefly(const struct client *client, unsigned int nr_counters)
{
	struct audit *audit = audit_new(client, nr_counters);

	client_control(client, PMCSAMPLE_START);
	client_control(client, PMCSAMPLE_STOP);
	audit_finish(audit);
	free(audit);
}

static struct pmcsample_setup demanding_setup(const uint64_t *cpu_mask,
					      struct pmcsample_event *by_cpu)
{
	struct pmcsample_setup setup = plain_setup();

	for (unsigned int cpu = 0; cpu < MAX_CPUS; cpu++)
		by_cpu[cpu] = (struct pmcsample_event){ PERF_TYPE_SOFTWARE,
							.config = PERF_COUNT_SW_PAGE_FAULTS };
	setup.flags = PMCSAMPLE_SESSION_WAKEUPS;
	setup.target = PMCSAMPLE_TARGET_PROCESS;
	setup.target_id = getppid();
	setup.cpu_mask = (uintptr_t)cpu_mask;
	setup.cpu_mask_bytes = sizeof(*cpu_mask);
	setup.counters[0].period = 1000000;
	setup.counters[setup.nr_counters++].cpu_events = (uintptr_t)by_cpu;
	return setup;
}

/* kmtest starve STEP: fail every STEPth allocation of SETUP in turn, and print how many it felt. */
int starve_main(int argc, char **argv)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);
	long step = argc > 1 ? strtol(argv[1], NULL, 0) : 1;
	struct pmcsample_event by_cpu[MAX_CPUS];
	const uint64_t cpu_mask = 3;
	struct pmcsample_setup setup = demanding_setup(&cpu_mask, by_cpu);
	long nth = 1, left = 0, failures = 0;
	struct client client;

	for (REQUIRE(control >= 0); !left; nth += step) {
		client_open(&client);
		fail_nth(control, nth);
		int error = ioctl(client.fd, PMCSAMPLE_SETUP, &setup) ? errno : 0;

		left = fail_nth(control, 0);
		REQUIRE(!error || error == ENOMEM || error == EFAULT);
		failures += !!error;
		client_close(&client);
	}
	client_open(&client);
	REQUIRE(!client_set_up(&client, &setup));
	run_briefly(&client, setup.nr_counters);
	client_close(&client);
	printf("{\"tried\": %ld, \"failures\": %ld}\n", nth / step, failures);
	return 0;
}
