// SPDX-License-Identifier: GPL-2.0-or-later
/* The workload of "make demo": makes up a text, then counts, sorts and compares its words. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_BYTES (2 << 20)
#define LONGEST_WORD 6
#define TABLE_SLOTS (1 << 18)
#define COMPARED_WORDS 400

/* Each stage stays a function, so that it has a row in the profile. */
#define stage __attribute__((noinline))

struct word {
	char text[LONGEST_WORD + 1];
	unsigned int count;
};

static stage void make_text(char *text)
{
	uint32_t state = 1;
	unsigned int length = 0;

	for (size_t i = 0; i < TEXT_BYTES; i++) {
		state = state * 1664525 + 1013904223;
		if (length == LONGEST_WORD || (length && state >> 30 == 0)) {
			text[i] = '\0';
			length = 0;
		} else {
			text[i] = "etaoin"[(state >> 16) % 6];
			length++;
		}
	}
}

static stage uint32_t hash_word(const char *text)
{
	uint32_t hash = 2166136261;

	while (*text)
		hash = (hash ^ *text++) * 16777619;
	return hash;
}

static stage void count_words(const char *text, struct word *table)
{
	for (const char *word = text; word < text + TEXT_BYTES; word += strlen(word) + 1) {
		uint32_t slot = hash_word(word) % TABLE_SLOTS;

		while (table[slot].count && strcmp(table[slot].text, word))
			slot = (slot + 1) % TABLE_SLOTS;
		if (!table[slot].count++)
			strcpy(table[slot].text, word);
	}
}

static int by_count(const void *left, const void *right)
{
	const struct word *a = left, *b = right;

	return (a->count < b->count) - (a->count > b->count);
}

static stage unsigned int edit_distance(const char *a, const char *b)
{
	unsigned int row[LONGEST_WORD + 1] = { 0, 1, 2, 3, 4, 5, 6 };
	size_t length = strlen(b);

	for (; *a; a++) {
		unsigned int diagonal = row[0]++;

		for (size_t i = 1; i <= length; i++) {
			unsigned int replace = diagonal + (*a != b[i - 1]);
			unsigned int shift = (row[i] < row[i - 1] ? row[i] : row[i - 1]) + 1;

			diagonal = row[i];
			row[i] = replace < shift ? replace : shift;
		}
	}
	return row[length];
}

static stage unsigned int count_near_pairs(const struct word *words)
{
	unsigned int pairs = 0;

	for (size_t i = 0; i < COMPARED_WORDS; i++) {
		for (size_t j = 0; j < COMPARED_WORDS; j++)
			pairs += edit_distance(words[i].text, words[j].text) == 1;
	}
	return pairs / 2;
}

int main(void)
{
	static char text[TEXT_BYTES + 1];
	static struct word table[TABLE_SLOTS];
	size_t distinct = 0;

	make_text(text);
	count_words(text, table);
	for (size_t i = 0; i < TABLE_SLOTS; i++) {
		if (table[i].count)
			table[distinct++] = table[i];
	}
	qsort(table, distinct, sizeof(*table), by_count);
	printf("%zu distinct words; %u pairs of common ones are one edit apart\n", distinct,
	       count_near_pairs(table));
	return 0;
}
