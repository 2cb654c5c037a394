/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef UTIL_VEC_H
#define UTIL_VEC_H

/*
 * Growable arrays. A zeroed one is empty. Growing moves the items, so keep indices, not pointers.
 * The macros evaluate the vector more than once.
 */

#include <stdlib.h>
#include <string.h>

#include "util/base.h"

#define vec_of(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
		size_t capacity;                                                                   \
	}

typedef vec_of(uint8_t) byte_vec;
typedef vec_of(uint32_t) id_vec;
typedef vec_of(uint64_t) u64_vec;
typedef vec_of(const char *) text_vec;

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
	__attribute__((returns_nonnull));

static inline void *vec_make_room(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	return likely(items && needed <= *capacity) ? items :
						      vec_grow(items, capacity, needed, item_size);
}

static in_line void *vec_zero_tail(void *items, size_t *count, size_t new_count, size_t item_size)
{
	if (unlikely(new_count > *count)) {
		char *tail = (char *)items + *count * item_size;

		/* Most grow by one item, whose constant size needs no call. */
		if (new_count - *count == 1)
			memset(tail, 0, item_size);
		else
			memset(tail, 0, (new_count - *count) * item_size);
		*count = new_count;
	}
	return items;
}

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Make room for @needed items in all. */
#define vec_reserve(vec, needed)                                                                   \
	((vec)->items = vec_make_room((vec)->items, &(vec)->capacity, needed, vec_item_size(vec)))

/* Add one item. The value must not read the vector's own count or items. */
#define vec_push(vec, ...)                                                                         \
	(vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))

/* Lengthen to at least @length items; new ones are zeroed. */
#define vec_extend(vec, length)                                                                    \
	((void)vec_zero_tail(vec_reserve(vec, length), &(vec)->count, length, vec_item_size(vec)))

/* A pointer to item @index, which is added, zeroed, if the vector is too short. */
#define vec_slot(vec, index) (vec_extend(vec, (size_t)(index) + 1), &(vec)->items[index])

/* A pointer to a new, zeroed last item. */
#define vec_add(vec) (vec_extend(vec, (vec)->count + 1), &(vec)->items[(vec)->count - 1])

#define vec_append(vec, source, length)                                                            \
	((length) ? (vec_reserve(vec, (vec)->count + (length)),                                    \
		     memcpy((vec)->items + (vec)->count, source, (length)*vec_item_size(vec)),     \
		     (void)((vec)->count += (length))) :                                           \
		    (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define vec_sort(vec, compare)                                                                     \
	((vec)->count ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

/* Declares @item, a pointer to each item in turn. The body must not grow the vector. */
#define vec_for_each(item, vec)                                                                    \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                     \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* Whether @condition holds for some @item, which is declared as for vec_for_each(). */
#define vec_any(item, vec, condition)                                                              \
	({                                                                                         \
		bool any_ = false;                                                                 \
		for (size_t at_ = 0; !any_ && at_ < (vec)->count; at_++) {                         \
			__typeof__(*(vec)->items) *(item) = &(vec)->items[at_];                    \
			any_ = (condition);                                                        \
		}                                                                                  \
		any_;                                                                              \
	})

static inline bool ids_contain(const id_vec *ids, uint32_t wanted)
{
	return vec_any(id, ids, *id == wanted);
}

#define vec_fini(vec)                                                                              \
	(free((void *)(vec)->items), (vec)->items = NULL,                                          \
	 (void)((vec)->count = (vec)->capacity = 0))

/* Scope guard for a vector of any type. */
static inline void release_vec(void *vec)
{
	void *items;

	memcpy(&items, vec, sizeof(items));
	free(items);
}

#define auto_vec __attribute__((cleanup(release_vec)))

#endif
