// SPDX-License-Identifier: GPL-2.0
/*
 * Uncore and energy PMUs whose true counts are known, for a guest with three CPUs: 0 and 1 are one
 * socket, and 2 is another. Writing N to the parameter "work" adds to every counter N times its umask,
 * times its box's weight, times 1 on the first socket or 10 on the second. With umask 0 a counter
 * counts nanoseconds instead. Unlike real drivers, it does not follow a CPU that goes offline.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#define SOCKETS 2
#define SLOTS 2

struct box {
	const char *name;
	unsigned int weight;
	const struct attribute_group **groups;
	unsigned int used[SOCKETS];
	struct pmu pmu;
};

static atomic64_t work;

static int add_work(const char *text, const struct kernel_param *param)
{
	u64 amount;
	int result = kstrtou64(text, 0, &amount);

	if (!result)
		atomic64_add(amount, &work);
	return result;
}
module_param_call(work, add_work, NULL, NULL, 0200);

static struct box *box_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct box, pmu);
}

static u64 read_register(const struct perf_event *event)
{
	u64 umask = event->attr.config >> 8;

	if (!umask)
		return ktime_get_raw_ns();
	return atomic64_read(&work) * umask * box_of(event)->weight * (event->cpu ? 10 : 1);
}

static void box_read(struct perf_event *event)
{
	u64 now = read_register(event);

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void box_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, read_register(event));
}

static void box_stop(struct perf_event *event, int flags)
{
	box_read(event);
}

static int box_add(struct perf_event *event, int flags)
{
	unsigned int *used = &box_of(event)->used[event->cpu / 2];

	if (*used == SLOTS)
		return -EAGAIN;
	++*used;
	box_start(event, 0);
	return 0;
}

static void box_del(struct perf_event *event, int flags)
{
	box_read(event);
	box_of(event)->used[event->cpu / 2]--;
}

static int box_event_init(struct perf_event *event)
{
	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (event->cpu < 0 || event->cpu >= 2 * SOCKETS || is_sampling_event(event))
		return -EINVAL;
	/* As real drivers do, so whoever opens it on every CPU counts a socket twice. */
	event->cpu &= ~1;
	return 0;
}

#define TEXT_FILE(file, text)                                                                      \
	(&(struct perf_pmu_events_attr){                                                           \
		.attr = { { .name = (file), .mode = 0444 }, perf_event_sysfs_show },               \
		.event_str = (text) }                                                              \
		  .attr.attr)
#define FOLDER(folder, ...)                                                                        \
	(&(const struct attribute_group){ .name = (folder),                                        \
					  .attrs = (struct attribute *[]){ __VA_ARGS__, NULL } })
#define GROUPS(...)                                                                                \
	{                                                                                          \
		FOLDER(NULL, TEXT_FILE("cpumask", "0,2")),                                         \
			FOLDER("format", TEXT_FILE("event", "config:0-7"),                         \
			       TEXT_FILE("umask", "config:8-15")),                                 \
			FOLDER("events", __VA_ARGS__), NULL                                        \
	}
#define SCALED_EVENT(name, terms, scale, unit)                                                     \
	TEXT_FILE(name, terms), TEXT_FILE(name ".scale", scale), TEXT_FILE(name ".unit", unit)

static const struct attribute_group *memory_groups[] =
	GROUPS(SCALED_EVENT("cas_count_read", "event=0x04,umask=0x03", "6.103515625e-5", "MiB"),
	       SCALED_EVENT("cas_count_write", "event=0x04,umask=0x0c", "6.103515625e-5", "MiB"));
static const struct attribute_group *free_running_groups[] =
	GROUPS(TEXT_FILE("dclk", "event=0xff,umask=0x10"));
static const struct attribute_group *power_groups[] = GROUPS(
	SCALED_EVENT("energy-pkg", "event=0x02,umask=1", "2.3283064365386962890625e-10", "Joules"),
	SCALED_EVENT("energy-ram", "event=0x03", "5e-9", "Joules"));

static struct box boxes[] = {
	{ "uncore_imc_0", 1, memory_groups },
	{ "uncore_imc_1", 2, memory_groups },
	{ "uncore_imc_free_running_0", 1000, free_running_groups },
	{ "power", 1 << 20, power_groups },
};

static void unregister_boxes(size_t count)
{
	while (count--)
		perf_pmu_unregister(&boxes[count].pmu);
}

static int __init testuncore_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(boxes); i++) {
		int result;

		boxes[i].pmu = (struct pmu){ .module = THIS_MODULE,
					     .task_ctx_nr = perf_invalid_context,
					     .capabilities = PERF_PMU_CAP_NO_EXCLUDE,
					     .attr_groups = boxes[i].groups,
					     .event_init = box_event_init,
					     .add = box_add,
					     .del = box_del,
					     .start = box_start,
					     .stop = box_stop,
					     .read = box_read };
		result = perf_pmu_register(&boxes[i].pmu, boxes[i].name, -1);
		if (result) {
			unregister_boxes(i);
			return result;
		}
	}
	return 0;
}

static void __exit testuncore_exit(void)
{
	unregister_boxes(ARRAY_SIZE(boxes));
}

module_init(testuncore_init);
module_exit(testuncore_exit);

MODULE_DESCRIPTION("Uncore and energy PMUs with known counts, for pmccollect's tests");
MODULE_LICENSE("GPL");
