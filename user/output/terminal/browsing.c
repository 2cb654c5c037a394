// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/terminal/browsing.h"

#include "util/alloc.h"

static void drop_caches(struct browsing *browsing, size_t kept)
{
	while (browsing->caches.count > kept) {
		const struct snapshot_cache *cache =
			&browsing->caches.items[--browsing->caches.count];

		for (size_t key = 0; key < KEY_COUNT; key++)
			snapshot_release(cache->by_key[key]);
		snapshot_release(cache->comparison);
	}
	browsing->version++;
}

void browsing_forget(struct browsing *browsing)
{
	drop_caches(browsing, 0);
}

void browsing_fini(struct browsing *browsing)
{
	browsing_forget(browsing);
	vec_fini(&browsing->caches);
	vec_for_each(narrowing, &browsing->narrowings)
		free(narrowing->name);
	vec_fini(&browsing->narrowings);
	free(browsing->measure);
	free(browsing->base);
	free(browsing->message);
}

void browsing_say(struct browsing *browsing, const char *format, ...)
{
	va_list args;

	free(browsing->message);
	va_start(args, format);
	browsing->message = alloc_vprintf(format, args);
	va_end(args);
}

struct snapshot *browsing_read(struct browsing *browsing, enum row_key key, struct error *err)
{
	struct snapshot_cache *cache = vec_slot(&browsing->caches, browsing->narrowings.count);

	if (!cache->by_key[key])
		cache->by_key[key] =
			browsing->source->read(browsing->source, &browsing->narrowings, key, err);
	return cache->by_key[key];
}

struct snapshot *browsing_compare(struct browsing *browsing, struct error *err)
{
	struct snapshot_cache *cache = vec_slot(&browsing->caches, browsing->narrowings.count);

	if (!cache->comparison)
		cache->comparison = browsing->source->compare(
			browsing->source, &browsing->narrowings, browsing->base, err);
	return cache->comparison;
}

void browsing_narrow(struct browsing *browsing, enum row_key key, int32_t id, const char *name)
{
	vec_push(&browsing->narrowings, (struct narrowing){ key, id, alloc_string(name) });
	browsing->version++;
}

void browsing_widen(struct browsing *browsing)
{
	drop_caches(browsing, browsing->narrowings.count);
	free(browsing->narrowings.items[--browsing->narrowings.count].name);
}

static struct ranking ranking_or_default(const struct snapshot *snapshot, const metric_vec *metrics,
					 const char *name)
{
	struct ranking ranking;
	struct error ignored;

	if (ranking_choose(snapshot->profile, metrics, name, &ranking, &ignored) < 0)
		ranking_choose(snapshot->profile, metrics, NULL, &ranking, &ignored);
	return ranking;
}

struct ranking browsing_ranking(const struct browsing *browsing, const struct snapshot *snapshot)
{
	return ranking_or_default(snapshot, &snapshot->metrics, browsing->measure);
}

int browsing_counter(const struct browsing *browsing, const struct snapshot *snapshot)
{
	return ranking_or_default(snapshot, &(metric_vec){ 0 }, browsing->measure).counter;
}
