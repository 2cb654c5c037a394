// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/xctrace/contents.h"

#include "util/alloc.h"
#include "util/scope.h"

void xc_contents_fini(struct xc_contents *contents)
{
	vec_for_each(listing, &contents->listings)
		vec_fini(&listing->labels);
	vec_fini(&contents->listings);
	vec_fini(&contents->legend);
}

/* Take the next word of *@text, which may be in quotes, as a string id. 0 after the last. */
static uint32_t take_word(struct catalog *catalog, const char **text)
{
	const char *word = *text + strspn(*text, XC_SPACE);
	bool quoted = *word == '"';
	size_t length = strcspn(word + quoted, quoted ? "\"" : XC_SPACE);

	word += quoted;
	*text = word + length + (word[length] != '\0');
	return strings_intern_bytes(&catalog->strings, word, length);
}

static void read_listing(struct xc_contents *contents, const struct xc_place *place,
			 const char **attributes)
{
	const char *events = xc_attribute(attributes, "pmc-events");
	const char *trigger = xc_attribute(attributes, "pmi-event");
	struct xc_listing listing = { .place = *place };
	uint32_t label;

	if (trigger)
		listing.trigger = take_word(contents->catalog, &trigger);
	while (events && listing.labels.count <= XC_MAX_ROW_COUNTERS &&
	       (label = take_word(contents->catalog, &events)))
		vec_push(&listing.labels, label);
	vec_push(&contents->listings, listing);
}

/* @dump holds text like this, with literal backslashes: metricLegend: "index 0: Cycles \n\n...". */
static void read_legend(struct xc_contents *contents, const char *dump)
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
		at += 1 + strspn(at + 1, XC_SPACE);
		for (length = strcspn(at, "\\\n"); length && at[length - 1] == ' ';)
			length--;
		*vec_slot(&contents->legend, index) =
			strings_intern_bytes(&contents->catalog->strings, at, length);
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

void xc_contents_take(struct xc_contents *contents, struct xc_place *place, const char *name,
		      const char **attributes)
{
	const char *schema = xc_attribute(attributes, "schema");

	if (!strcmp(name, "run")) {
		*place = (struct xc_place){ .run = place->run + 1 };
	} else if (!strcmp(name, "device")) {
		copy_fact(contents->catalog, FACT_HOSTNAME, xc_attribute(attributes, "name"));
		copy_fact(contents->catalog, "model", xc_attribute(attributes, "model"));
		copy_fact(contents->catalog, "os_version", xc_attribute(attributes, "os-version"));
	} else if (!strcmp(name, "process")) {
		read_process(contents->catalog, attributes);
	} else if (!strcmp(name, "table")) {
		place->index++;
		place->schema = xc_schema_named(schema ? schema : "");
		if (place->schema != XC_SCHEMA_COUNT && contents->listings.count < XC_MAX_TABLES)
			read_listing(contents, place, attributes);
		if (schema && !strcmp(schema, "MetricTable"))
			read_legend(contents, xc_attribute(attributes, "swift-table"));
	}
}

/* The listing of the table's schema that is nearest to its place, or NULL. */
static const struct xc_listing *find_listing(const struct xc_contents *contents,
					     const struct xc_table *table)
{
	const struct xc_listing *best = NULL;
	int best_score = -1;

	vec_for_each(listing, &contents->listings) {
		int score = 2 * (listing->place.run == table->place.run) +
			    (listing->place.index == table->place.index);

		if (listing->place.schema == table->place.schema && score > best_score) {
			best = listing;
			best_score = score;
		}
	}
	return best;
}

static const id_vec *find_labels(const struct xc_contents *contents, const struct xc_table *table,
				 const struct xc_listing *listing)
{
	size_t listed = listing ? listing->labels.count : 0;

	if (listed == table->width)
		return listed ? &listing->labels : NULL;
	if (!listed && contents->legend.count)
		return &contents->legend;
	if (listed && table->width)
		warnings_add(
			&contents->catalog->warnings,
			"the table of contents names %zu counters but the rows have %u, so they are numbered instead; is it of another trace?",
			listed, table->width);
	else if (table->width)
		warnings_add(
			&contents->catalog->warnings,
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

int xc_name_counters(const struct xc_contents *contents, struct xc_table *table, struct error *err)
{
	const struct xc_listing *listing = find_listing(contents, table);
	const id_vec *labels = find_labels(contents, table, listing);

	if (table->weight && name_weight(contents->catalog, table, listing, err) < 0)
		return error_result(err);
	for (uint32_t i = 0; i < table->width; i++) {
		auto_free char *number = alloc_printf("pmc%u", i);
		const char *label = label_of(contents->catalog, labels, i);
		int counter = catalog_counter(contents->catalog, label ? label : number, err);

		if (counter < 0)
			return counter;
		table->counters[i] = counter;
	}
	return 0;
}
