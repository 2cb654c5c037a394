// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A tour of the C library for the stepper, from exec into exit(). With -DTHREAD it is a second
 * thread's instead, from clone() into pthread_exit().
 */
#include <fnmatch.h>
#include <math.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "frames.h"

static volatile double sink = 2.5;

static FRAME int compares(const void *a, const void *b)
{
	return strcmp(a, b);
}

static FRAME void sorts(void)
{
	char words[][8] = { "pear", "fig", "apple", "plum", "date", "lime", "kiwi" };

	qsort(words, sizeof(words) / sizeof(*words), sizeof(*words), compares);
	NO_TAIL_CALL();
}

static __attribute__((noinline)) void needs_no_alignment(void)
{
	sink = 3;
}

/* gcc gives it no frame at all, like much of a musl that is built for size. */
static __attribute__((noinline)) void calls_unaligned(void)
{
	needs_no_alignment();
	sink = 2.5;
}

static void (*volatile through_pointer)(void) = calls_unaligned;

static FRAME void handles_signal(int number)
{
	char text[16];

	/* NOLINTNEXTLINE(bugprone-signal-handler): only raise() gets here. */
	sink = snprintf(text, sizeof(text), "%d", number);
}

static FRAME void converts(void)
{
	char text[128], word[16];
	struct timespec now;
	struct tm parts;
	FILE *file;

	sink = snprintf(text, sizeof(text), "%.2f %5s %-3ld %#x %c", sink, "abc", -7L, 255, 'z');
	sink = strtod(text, NULL) + pow(sink, 1.5) + lgamma(sink);
	file = fmemopen(text, strlen(text), "r");
	sink = fscanf(file, "%*s %15[a-z]", word);
	sink = fclose(file);
	clock_gettime(CLOCK_MONOTONIC, &now);
	sink = (double)strftime(text, sizeof(text), "%a %F", gmtime_r(&(time_t){ 86400 }, &parts));
}

static FRAME void tours(void)
{
	void *block = realloc(calloc(3, 40), 200000);
	regex_t pattern;

	ESCAPE(block);
	free(block);
	sorts();
	through_pointer();
	converts();
	if (!regcomp(&pattern, "a+|b", REG_EXTENDED))
		sink = regexec(&pattern, "caa", 0, NULL, 0) + fnmatch("*.[ch]", "a.c", 0);
	(void)signal(SIGUSR1, handles_signal);
	(void)raise(SIGUSR1);
	nanosleep(&(struct timespec){ .tv_nsec = 1 }, NULL);
}

#ifdef THREAD
static FRAME void ends(void *value)
{
	if (value) /* Code ends at a trap, so leave a way round it. */
		TELL_STEPPER();
}

static FRAME void *worker(void *key)
{
	pthread_setspecific(*(pthread_key_t *)key, key);
	sorts();
	through_pointer();
	return NULL;
}

int main(void)
{
	pthread_key_t key;
	pthread_t thread;

	pthread_key_create(&key, ends);
	pthread_create(&thread, NULL, worker, &key);
	pthread_join(thread, NULL);
	tours();
	return 0;
}
#else
static FRAME void ends(void)
{
	if (sink >= 0) /* Code ends at a trap, so leave a way round it. */
		TELL_STEPPER();
}

int main(void)
{
	(void)atexit(ends);
	if (sink >= 0)
		TELL_STEPPER();
	tours();
	sink = 0;
	return 0;
}
#endif
