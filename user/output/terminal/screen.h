/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef OUTPUT_TERMINAL_SCREEN_H
#define OUTPUT_TERMINAL_SCREEN_H

/* A screen is one view of a snapshot. Each kind has a file, and this table of operations. */

#include "output/terminal/browsing.h"
#include "output/terminal/printout.h"

/* The rows that a screen may fill, from the top down. */
struct pane {
	struct display *display;
	size_t row, end;
	size_t visible_width;
	size_t width; /* to lay text out in: without the cursor's margin, and with what is scrolled off */
	size_t shift; /* the columns that are scrolled off to the left */
	size_t widest; /* of the lines so far, as far as they are visible */
};

enum key_outcome {
	OUTCOME_IGNORED, /* the key has its usual meaning */
	OUTCOME_TAKEN,
	OUTCOME_DONE, /* and the screen is to be closed */
	OUTCOME_NARROWED, /* and so are all others but the first */
};

struct screen;

/* Only ->draw is required. */
struct screen_kind {
	const char *hints; /* its main keys */
	bool shows_base; /* of a comparison; the others show only its new side */
	bool follows_source; /* ->update takes the latest snapshot; otherwise it keeps its first */

	/* Called before the first drawing, and after ->version of the browsing has changed. */
	int (*update)(struct screen *screen, struct error *err);
	void (*draw)(struct screen *screen, struct pane *pane);
	enum key_outcome (*take_key)(struct screen *screen, int key);

	/* Go to the next match of ->pattern, if there is one. Without this, ->update hides the rest. */
	bool (*find)(struct screen *screen, bool backwards);

	/* The function under the cursor, in the snapshot's profile; or 0. */
	uint32_t (*function)(struct screen *screen);

	/* What Enter would narrow to, if anything. Its name is borrowed. */
	bool (*narrowing)(struct screen *screen, struct narrowing *out);
	void (*fini)(struct screen *screen);
};

/* The first member of each kind's own struct. */
struct screen {
	const struct screen_kind *kind;
	struct browsing *browsing;
	struct snapshot *snapshot; /* held; or NULL */
	size_t count; /* of items, among which the usual keys move the cursor */
	size_t cursor;
	size_t first; /* that is visible */
	size_t page; /* how many are */
	char *pattern; /* of the search; or NULL */
	unsigned int version; /* of the browsing, at the last update */
	bool is_ready; /* that update succeeded */
	bool is_waiting; /* it lacked a snapshot that is still to be read */
	bool has_failed; /* it ended in an error */
	bool is_held; /* its function is not in a live source's latest snapshot */
};

/* A zeroed struct of @size bytes that starts with a screen. It holds @snapshot, which may be NULL. */
void *screen_new(size_t size, const struct screen_kind *kind, struct browsing *browsing,
		 struct snapshot *snapshot);
void screen_free(struct screen *screen);

/* Hold @snapshot in place of the present one. False if it is NULL. */
bool screen_take_snapshot(struct screen *screen, struct snapshot *snapshot);

/*
 * For a screen of calls or code: the snapshot to show next, which only a live source changes. Borrowed;
 * or NULL. Sets *@function, unless it is 0, to its id there.
 */
struct snapshot *screen_next_snapshot(struct screen *screen, uint32_t *function, bool annotates,
				      struct error *err);

/* Scroll so that the cursor is within @room rows. Returns how many items are then visible. */
size_t screen_scroll(struct screen *screen, size_t room);

/* Obey @key if it is an arrow or the like. */
bool screen_move(struct screen *screen, int key);

/* Case is ignored. Without a pattern, everything matches. */
bool screen_matches(const struct screen *screen, const char *text);

/* For each function of the snapshot, whether its name matches. To be freed. */
bool *screen_matching_functions(const struct screen *screen);

/* For ->find, in a screen whose items have a text each. */
bool screen_find_item(struct screen *screen, bool backwards,
		      const char *(*text_of)(const struct screen *screen, size_t item));

/* The rows that are left, if @kept more are needed for something else. */
static inline size_t pane_room(const struct pane *pane, size_t kept)
{
	return pane->end - MIN(pane->end, pane->row + kept);
}

/* Add a line of a printout. */
void pane_add(struct pane *pane, const char *line);

/* Add @count such lines, as the items from ->first on. */
void pane_add_items(struct pane *pane, const struct screen *screen, const char *const *lines,
		    size_t count);

/* Add a line that is not escaped yet. */
void pane_print(struct pane *pane, enum emphasis emphasis, const char *format, ...)
	printf_like(3, 4);

#endif
