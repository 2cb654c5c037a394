// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of contents, which alone has the names of the counters. */
#include "import/xctrace/export.h"

#include "util/alloc.h"
#include "util/scope.h"

#define SPACE " \t\r\n"

enum xc_schema xc_schema_named(const char *name)
{
	static const char *const names[XC_SCHEMA_COUNT] = {
		[XC_TIME_PROFILE] = "time-profile",
		[XC_CPU_PROFILE] = "cpu-profile",
		[XC_COUNTERS_PROFILE] = "counters-profile",
		[XC_TIME_SAMPLE] = "time-sample",
		[XC_CORE_COUNTERS] = "kdebug-counters-with-time-sample",
	};
	enum xc_schema schema = 0;

	while (schema < XC_SCHEMA_COUNT && strcmp(name, names[schema]) != 0)
		schema++;
	return schema;
}

/* Take the next of some words, each perhaps in quotes, as a string id. 0 after the last. */
static uint32_t take_word(struct catalog *catalog, const char **text)
{
	const char *word = *text + strspn(*text, SPACE);
	bool quoted = *word == '"';
	size_t length = strcspn(word + quoted, quoted ? "\"" : SPACE);

	word += quoted;
	*text = word + length + (word[length] != '\0');
	return strings_intern_bytes(&catalog->strings, word, length);
}

static void read_listing(struct xc_export *export, const struct xc_place *place,
			 const char **attributes)
{
	const char *events = xc_attribute(attributes, "pmc-events");
	const char *trigger = xc_attribute(attributes, "pmi-event");
	struct xc_listing listing = { .place = *place };
	uint32_t label;

	if (trigger)
		listing.trigger = take_word(export->catalog, &trigger);
	while (events && listing.labels.count <= XC_MAX_ROW_COUNTERS &&
	       (label = take_word(export->catalog, &events)))
		vec_push(&listing.labels, label);
	vec_push(&export->listings, listing);
}

/* In Swift's dump of the table: metricLegend: "index 0: Cycles \n\nindex 1: ...", escapes and all. */
static void read_legend(struct xc_export *export, const char *dump)
{
	const char *start = dump ? strstr(dump, "metricLegend:") : NULL;
	auto_free char *legend = NULL;

	if (!start || !(start = strchr(start, '"')))
		return;
	legend = alloc_string(start + 1);
	legend[strcspn(legend, "\"")] = '\0';
	for (char *at = legend; (at = strstr(at, "index "));) {
		unsigned long index = strtoul(at + strlen("index "), &at, 10);
		size_t length;

		if (*at != ':' || index >= XC_MAX_ROW_COUNTERS)
			continue;
		at += 1 + strspn(at + 1, SPACE);
		for (length = strcspn(at, "\\\n"); length && at[length - 1] == ' ';)
			length--;
		*vec_slot(&export->legend, index) =
			strings_intern_bytes(&export->catalog->strings, at, length);
		at += length;
	}
}

static void copy_fact(struct catalog *catalog, const char *key, const char *value)
{
	if (value)
		facts_set(&catalog->facts, key, "%s", value);
}

/* Of the processes listed, only the target has one of these attributes. */
static void read_process(struct catalog *catalog, const char **attributes)
{
	const char *name = xc_attribute(attributes, "name");
	const char *arguments = xc_attribute(attributes, "arguments");

	if (name && arguments)
		facts_set(&catalog->facts, FACT_COMMAND, "%s %s", name, arguments);
	else if (xc_attribute(attributes, "type") || xc_attribute(attributes, "termination-reason"))
		copy_fact(catalog, FACT_COMMAND, name);
}

void xc_take_contents(struct xc_export *export, struct xc_place *place, const char *name,
		      const char **attributes)
{
	const char *schema = xc_attribute(attributes, "schema");

	if (!strcmp(name, "run")) {
		*place = (struct xc_place){ .run = place->run + 1 };
	} else if (!strcmp(name, "device")) {
		copy_fact(export->catalog, FACT_HOSTNAME, xc_attribute(attributes, "name"));
		copy_fact(export->catalog, "model", xc_attribute(attributes, "model"));
		copy_fact(export->catalog, "os_version", xc_attribute(attributes, "os-version"));
	} else if (!strcmp(name, "process")) {
		read_process(export->catalog, attributes);
	} else if (!strcmp(name, "table")) {
		place->index++;
		place->schema = xc_schema_named(schema ? schema : "");
		if (place->schema != XC_SCHEMA_COUNT && export->listings.count < XC_MAX_TABLES)
			read_listing(export, place, attributes);
		if (schema && !strcmp(schema, "MetricTable"))
			read_legend(export, xc_attribute(attributes, "swift-table"));
	}
}

/* The listing of the table's schema that is nearest to its place, or NULL. */
static const struct xc_listing *find_listing(const struct xc_export *export,
					     const struct xc_table *table)
{
	const struct xc_listing *best = NULL;
	int best_score = -1;

	vec_for_each(listing, &export->listings) {
		int score = 2 * (listing->place.run == table->place.run) +
			    (listing->place.index == table->place.index);

		if (listing->place.schema == table->place.schema && score > best_score) {
			best = listing;
			best_score = score;
		}
	}
	return best;
}

static const id_vec *find_labels(struct xc_export *export, const struct xc_table *table,
				 const struct xc_listing *listing)
{
	size_t listed = listing ? listing->labels.count : 0;

	if (listed == table->width)
		return listed ? &listing->labels : NULL;
	if (!listed && export->legend.count)
		return &export->legend;
	if (listed && table->width)
		warnings_add(
			&export->catalog->warnings,
			"the table of contents names %zu counters but the rows have %u, so they are numbered instead; is it of another trace?",
			listed, table->width);
	else if (table->width)
		warnings_add(
			&export->catalog->warnings,
			"the counters are numbered, as no table of contents names them; add the output of 'xctrace export --input NAME.trace --toc' with another -i");
	return NULL;
}

static int name_weight(struct catalog *catalog, struct xc_table *table,
		       const struct xc_listing *listing, struct error *err)
{
	uint32_t trigger = listing ? listing->trigger : 0;
	const char *name = trigger ? catalog_text(catalog, trigger) : "pmc-event";
	auto_free char *distinct = alloc_printf("%s:weight", name);
	int counter;

	/* The event that triggers samples may be among those counted, too. */
	for (size_t i = 0; trigger && i < listing->labels.count; i++) {
		if (listing->labels.items[i] == trigger)
			name = distinct;
	}
	if (table->weight != XC_WEIGHT_EVENTS)
		name = table->weight == XC_WEIGHT_TIME ? "time" : "cycles";
	counter = catalog_counter(catalog, name, err);
	if (counter < 0)
		return counter;
	catalog->counters.items[counter].nanoseconds = table->weight == XC_WEIGHT_TIME;
	table->weight_counter = counter;
	return 0;
}

/* The label of column @index; or NULL if it has none, or one that an earlier column has. */
static const char *label_of(const struct catalog *catalog, const id_vec *labels, uint32_t index)
{
	if (!labels || index >= labels->count || !labels->items[index])
		return NULL;
	for (uint32_t i = 0; i < index; i++) {
		if (labels->items[i] == labels->items[index])
			return NULL;
	}
	return catalog_text(catalog, labels->items[index]);
}

int xc_name_counters(struct xc_export *export, struct error *err)
{
	vec_for_each(table, &export->tables) {
		const struct xc_listing *listing = find_listing(export, table);
		const id_vec *labels = find_labels(export, table, listing);

		if (table->weight && name_weight(export->catalog, table, listing, err) < 0)
			return error_result(err);
		for (uint32_t i = 0; i < table->width; i++) {
			auto_free char *number = alloc_printf("pmc%u", i);
			const char *label = label_of(export->catalog, labels, i);
			int counter = catalog_counter(export->catalog, label ? label : number, err);

			if (counter < 0)
				return counter;
			table->counters[i] = counter;
		}
	}
	return 0;
}
