// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/verdict.h"

#include <inttypes.h>
#include <math.h>

#include "output/text.h"
#include "util/alloc.h"
#include "util/scope.h"

/* An excess of less than this share of the rise is lost in rounding. */
#define VISIBLE_EXCESS 0.001

static void name_witnesses(FILE *out, const struct blame *blame, const struct matching *matching)
{
	for (size_t i = 0; i < blame->witness_count; i++) {
		fputs(i ? " plus " : "", out);
		text_write(out, matching->counters.items[blame->witnesses[i]].name);
	}
}

static void name_culprit(FILE *out, const struct diff_row *row)
{
	auto_free char *label = diff_row_label(row);

	text_write(out, label);
	if (row->module && !strcmp(label, NAME_UNKNOWN)) {
		fputs(" in ", out);
		text_write(out, row->module);
	}
}

/* Makes the figures add up, where the culprits have more than the rise, or much less. */
static void describe_rest(FILE *out, const struct blame *blame)
{
	double share = blame->rest_percent / blame->rise_percent;

	if (share < -VISIBLE_EXCESS)
		fprintf(out, ". That is more than the whole rise, because all other code %s %s%s",
			blame->rest_is_noise ? "measured" : "changed by",
			text_change(blame->rest_percent).text,
			blame->rest_is_noise ? ", which is within the noise" : "");
	else if (share > 1 - EXPLAINED_ENOUGH)
		fprintf(out, ". The other %s is %s", text_change(blame->rest_percent).text,
			blame->rest_is_noise ? "within the noise" : "in the rest of the code");
}

static void describe_culprits(FILE *out, const struct gate *gate, const struct matching *matching)
{
	const struct blame *blame = &gate->blame;
	bool is_most = !(blame->rest_percent > blame->rise_percent / 2);

	fputs(is_most ? ". The rise is in " : ". Part of the rise is in ", out);
	for (size_t i = 0; i < blame->culprit_count; i++) {
		fputs(i ? ", " : "", out);
		name_culprit(out, &blame->culprits[i].row);
		fprintf(out, " (%s", text_change(blame->culprits[i].rise_percent).text);
		if (!i && blame->witnesses[0] == gate->counter) {
			fputs(" of the total", out);
		} else if (!i) {
			fputs(" of ", out);
			name_witnesses(out, blame, matching);
			fprintf(out, ", whose total changed by %s",
				text_change(blame->rise_percent).text);
		}
		fputs(")", out);
	}
	describe_rest(out, blame);
}

static void describe_contexts(FILE *out, const struct blame *blame)
{
	for (size_t i = 0; i < blame->culprit_count; i++) {
		fputs(i ? ", " : ". By context, it rose in ", out);
		text_write(out, blame->culprits[i].row.context);
		fprintf(out, " (%s%s)", text_change(blame->culprits[i].rise_percent).text,
			i ? "" : " of the total");
	}
}

static void describe_gap(FILE *out, const struct blame *blame, const struct matching *matching)
{
	fputs(". No function can be named: ", out);
	switch (blame->gap) {
	case GAP_NO_SAMPLES:
		fputs("a side has no samples. Use record, or count by function with pmc-vm --tally",
		      out);
		break;
	case GAP_NO_RISE:
		name_witnesses(out, blame, matching);
		fputs(" did not rise. To see waiting, record with --off-cpu", out);
		break;
	case GAP_SAMPLING:
		fputs("no significant row explains the rise. Record more runs (-r) or a shorter period (-c), or count exactly with pmc-vm --tally",
		      out);
		break;
	case GAP_RUNS:
		fputs("no significant row explains the rise, as ", out);
		name_witnesses(out, blame, matching);
		fputs(" can vary from run to run. Record more runs (-r)", out);
		break;
	case GAP_SPREAD:
		fprintf(out,
			"the rise is spread over many, and none has %g%% of it. Try --children",
			100 * SMALLEST_CULPRIT);
		break;
	}
}

static void describe_noise(FILE *out, const struct gate *gate)
{
	fprintf(out,
		". The runs are too noisy to resolve this limit: the interval is %.2g%% each way. ",
		t_test_percent(&gate->total, gate->total.margin));
	if (gate->runs_needed)
		fprintf(out, "About %" PRIu64 " runs a side would do", gate->runs_needed);
	else
		fputs("No number of runs would do; raise the limit, or quieten the machine", out);
}

char *verdict_text(const struct gate *gate, const struct matching *matching)
{
	double percent = t_test_percent(&gate->total, gate->total.change);
	const char *relation = percent <= gate->limit_percent ? "within" :
			       gate->failed		      ? "above" :
								"not significant, though above";
	char *text = NULL;
	size_t size;
	FILE *out = alloc_stream(&text, &size);

	fprintf(out, "gate %s: %s changed %s%s, %s the limit of %g%%",
		gate->failed ? "failed" : "passed", matching->counters.items[gate->counter].name,
		isinf(percent) ? "" : "by ", text_change(percent).text, relation,
		gate->limit_percent);
	describe_contexts(out, &gate->contexts);
	if (gate->blame.culprit_count)
		describe_culprits(out, gate, matching);
	else if (gate->failed && matching->counters.items[gate->counter].meters[SIDE_NEW])
		fputs(". It is the whole machine's, so no function can be named", out);
	else if (gate->failed && matching->counters.items[gate->counter].is_memory)
		fputs(". To see which functions touch more memory, sample page-faults", out);
	else if (gate->failed)
		describe_gap(out, &gate->blame, matching);
	if (gate_is_lost_among_many(gate))
		fputs(". Alone it would be significant, but not among this many benchmarks; more runs would settle it",
		      out);
	if (gate->too_noisy)
		describe_noise(out, gate);
	fputs(".", out);
	if (fclose(out))
		memory_exhausted();
	return text;
}
