// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf/features.h"

#include "import/perf/topology.h"
#include "util/parse.h"
#include "util/scope.h"
#include "util/alloc.h"

#define BUILD_ID_FIELD_SIZE 24
#define SHA1_SIZE 20
#define MAX_COMMAND_SIZE 65536

static void set_fact(struct perf_file *file, const char *key, const char *value)
{
	if (*value)
		facts_set(&file->catalog->facts, key, "%s", value);
}

/* Before 5.10 perf did not store the size, and padded the shorter kinds of id with zeros. */
static uint8_t unpadded_size(const uint8_t *id)
{
	static const uint8_t usual_sizes[] = { 0, 8, 16 };
	static const uint8_t zeros[SHA1_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(usual_sizes); i++) {
		if (!memcmp(id + usual_sizes[i], zeros, SHA1_SIZE - usual_sizes[i]))
			return usual_sizes[i];
	}
	return SHA1_SIZE;
}

static void read_build_id(struct perf_file *file, uint16_t misc, struct bytes body)
{
	unsigned int mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = { 0 };
	const char *path;

	bytes_u32(&body); /* pid */
	bytes_copy(&body, BUILD_ID_FIELD_SIZE, id.bytes);
	path = bytes_string(&body);
	id.size = misc & MISC_BUILD_ID_SIZE ? MIN(id.bytes[SHA1_SIZE], SHA1_SIZE) :
					      unpadded_size(id.bytes);
	if (body.overrun || !id.size || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	memset(id.bytes + id.size, 0, sizeof(id.bytes) - id.size);
	/* perf lists the kernel under the path of its vmlinux, when it has found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && path[0] != '[' && !strstr(path, ".ko"))
		path = PERF_KERNEL_NAME;
	vec_push(&file->build_ids, id);
	map_set(&file->build_id_by_path, catalog_string(file->catalog, path),
		file->build_ids.count);
}

const struct build_id *perf_file_build_id(const struct perf_file *file, const char *path)
{
	uint32_t found;

	if (!strncmp(path, PERF_KERNEL_NAME, strlen(PERF_KERNEL_NAME)))
		path = PERF_KERNEL_NAME;
	found = map_get(&file->build_id_by_path, catalog_string(file->catalog, path));
	return found ? &file->build_ids.items[found - 1] : NULL;
}

static void read_build_ids(struct perf_file *file, struct bytes bytes)
{
	while (bytes_left(&bytes)) {
		uint16_t misc, size;

		bytes_u32(&bytes);
		misc = bytes_u16(&bytes);
		size = bytes_u16(&bytes);
		if (size < RECORD_HEADER_SIZE)
			return;
		read_build_id(file, misc, bytes_split(&bytes, size - RECORD_HEADER_SIZE));
	}
}

static void read_os_release(struct perf_file *file, struct bytes bytes)
{
	const char *release = perf_feature_string(&bytes);

	file->lacks_preemption_flag = *release && strverscmp(release, "4.17") < 0;
	set_fact(file, FACT_KERNEL, release);
}

static void read_arch(struct perf_file *file, struct bytes bytes)
{
	const char *name = perf_feature_string(&bytes);

	file->catalog->code.arch = arch_from_name(name);
	set_fact(file, PERF_FACT_MACHINE, name);
}

static void read_command_line(struct perf_file *file, struct bytes bytes)
{
	auto_vec byte_vec line = { 0 };

	for (uint32_t left = bytes_u32(&bytes);
	     left && bytes_left(&bytes) && line.count < MAX_COMMAND_SIZE; left--) {
		const char *word = perf_feature_string(&bytes);

		vec_append(&line, word, strlen(word));
		vec_push(&line, ' ');
	}
	if (!line.count)
		return;
	*vec_last(&line) = '\0';
	set_fact(file, FACT_COMMAND, (const char *)line.items);
}

static void read_event_names(struct perf_file *file, struct bytes bytes)
{
	uint32_t count = bytes_u32(&bytes);
	uint32_t attr_size = bytes_u32(&bytes);

	for (uint32_t i = 0; i < count && !bytes.overrun; i++) {
		struct perf_attr *attr;
		const char *name;
		struct bytes ids;
		uint64_t id_count;

		bytes_take(&bytes, attr_size);
		id_count = bytes_u32(&bytes);
		name = perf_feature_string(&bytes);
		ids = bytes_split(&bytes, id_count * sizeof(uint64_t));
		attr = perf_attrs_find(&file->attrs, bytes_u64(&ids));
		if (attr && id_count)
			attr->name = catalog_string(file->catalog, name);
		else if (i < MAX_COUNTERS)
			*vec_slot(&file->names_by_position, i) =
				catalog_string(file->catalog, name);
	}
}

/* One line an event: "name,type,config". */
static void read_simpleperf_events(struct perf_file *file, const char *text)
{
	auto_free char *copy = alloc_string(text);
	char *rest = copy;

	for (unsigned int i = 0; rest && i < MAX_COUNTERS; i++) {
		char *line = strsep(&rest, "\n");
		const char *name = strsep(&line, ",");
		const char *type_text = strsep(&line, ",");
		uint64_t type, config;

		if (!line || !parse_u64(type_text, &type) || !parse_u64(line, &config))
			continue;
		vec_for_each(attr, &file->attrs.list) {
			if (!attr->name && attr->type == (uint32_t)type && attr->config == config)
				attr->name = catalog_string(file->catalog, name);
		}
	}
}

static void read_simpleperf_meta(struct perf_file *file, struct bytes bytes)
{
	const char *events = "";

	while (bytes_left(&bytes)) {
		const char *key = bytes_string(&bytes);
		const char *value = bytes_string(&bytes);

		if (!strcmp(key, "event_type_info"))
			events = value;
		else if (!strcmp(key, "simpleperf_version") || !strcmp(key, "android_version"))
			set_fact(file, key, value);
	}
	read_simpleperf_events(file, events);
}

static void read_tracing_data(struct perf_file *file, struct bytes bytes)
{
	tracepoints_read(&file->tracepoints, file->catalog, bytes);
}

typedef void feature_reader(struct perf_file *file, struct bytes bytes);

static feature_reader *const feature_readers[FEATURE_BITS] = {
	[FEATURE_TRACING_DATA] = read_tracing_data,
	[FEATURE_BUILD_ID] = read_build_ids,
	[FEATURE_OS_RELEASE] = read_os_release,
	[FEATURE_ARCH] = read_arch,
	[FEATURE_CPU_COUNT] = perf_topology_read_cpu_count,
	[FEATURE_COMMAND_LINE] = read_command_line,
	[FEATURE_EVENT_DESCRIPTION] = read_event_names,
	[FEATURE_CPU_TOPOLOGY] = perf_topology_read_siblings,
	[FEATURE_NUMA_TOPOLOGY] = perf_topology_read_nodes,
	[FEATURE_CACHE] = perf_topology_read_caches,
	[FEATURE_HYBRID_TOPOLOGY] = perf_topology_read_core_types,
	[FEATURE_SIMPLEPERF_META] = read_simpleperf_meta,
};

/* The features that are one string, and the fact that each becomes. */
static const char *const feature_facts[FEATURE_BITS] = {
	[FEATURE_HOSTNAME] = FACT_HOSTNAME,
	[FEATURE_VERSION] = "perf_version",
	[FEATURE_CPU_DESCRIPTION] = FACT_CPU_MODEL,
};

bool perf_feature_is_used(uint64_t feature)
{
	return feature < FEATURE_BITS && (feature_readers[feature] || feature_facts[feature]);
}

void perf_feature_read(struct perf_file *file, uint64_t feature, struct bytes bytes)
{
	if (feature_facts[feature])
		set_fact(file, feature_facts[feature], perf_feature_string(&bytes));
	else if (feature_readers[feature])
		feature_readers[feature](file, bytes);
}

static int read_attr_record(struct perf_file *file, struct bytes body, struct error *err)
{
	struct bytes head = body, attr;
	uint32_t size;

	bytes_u32(&head); /* type */
	size = bytes_u32(&head);
	attr = bytes_split(&body, size ? size : PERF_ATTR_SIZE_VER0);
	return perf_attrs_add(&file->attrs, attr, body, err);
}

static void read_event_update(struct perf_file *file, struct bytes body)
{
	uint64_t what = bytes_u64(&body);
	struct perf_attr *attr = perf_attrs_find(&file->attrs, bytes_u64(&body));

	if (what == EVENT_UPDATE_NAME && attr)
		attr->name = catalog_string(file->catalog, bytes_string(&body));
}

/* How perf named the events of a pipe until 3.11. */
static void read_event_type(struct perf_file *file, struct bytes body)
{
	uint64_t config = bytes_u64(&body);

	vec_for_each(attr, &file->attrs.list) {
		if (attr->name || attr->config != config)
			continue;
		attr->name = strings_intern_bytes(&file->catalog->strings, (const char *)body.at,
						  bytes_left(&body));
		return;
	}
}

static void read_simpleperf_ids(struct perf_file *file, struct bytes body)
{
	for (uint64_t left = bytes_u64(&body); left && bytes_left(&body); left--) {
		uint64_t index = bytes_u64(&body);

		perf_attrs_add_id(&file->attrs, index, bytes_u64(&body));
	}
}

int perf_description_read(struct perf_file *file, const struct perf_record *record,
			  struct error *err)
{
	struct bytes body = record->body;
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		return read_attr_record(file, body, err);
	case RECORD_EVENT_TYPE:
		read_event_type(file, body);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(file, body);
		break;
	case RECORD_BUILD_ID:
		read_build_id(file, record->misc, body);
		break;
	case RECORD_FEATURE:
		/* Skip a repeated feature: it adds nothing, and some are slow to read. */
		feature = bytes_u64(&body);
		if (feature < FEATURE_BITS && !file->has_feature_record[feature]) {
			file->has_feature_record[feature] = true;
			perf_feature_read(file, feature, body);
		}
		break;
	case RECORD_SIMPLEPERF_EVENT_ID:
		read_simpleperf_ids(file, body);
		break;
	case RECORD_SIMPLEPERF_TRACING_DATA:
		bytes_u32(&body); /* size */
		read_tracing_data(file, body);
		break;
	case RECORD_TRACING_DATA:
		read_tracing_data(file, body);
		break;
	default:
		break;
	}
	return 0;
}
