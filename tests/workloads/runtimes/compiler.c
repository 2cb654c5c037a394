// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Generates a function that has no frame pointer and calls touch(), which faults on a fresh page.
 *
 * compiler dump	lists it in a jitdump as "first", moves it, puts "second" where it was, and
 *			runs each; then deletes the dump
 * compiler buffered	overwrites "first", and runs the new code before its record is flushed
 * compiler late	runs "second", and flushes its record only as it exits
 * compiler anonymous|memfd|deleted	maps it from there, and lists it in a perf map as "listed"
 */
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>

#include "listing.h"

#define PAGE 65536
#define SIZE 128

/* After the no-ops, it calls its argument. */
#ifdef __x86_64__
#define BODY "\x48\x83\xec\x28\xff\xd7\x48\x83\xc4\x28\xc3"
static const char *const no_ops[] = { "\x90\x90\x90\x90", "\x0f\x1f\x40\x00" };
#else
#define BODY "\xfe\x0f\x1d\xf8\x00\x00\x3f\xd6\xfe\x07\x43\xf8\xc0\x03\x5f\xd6"
static const char *const no_ops[] = { "\x1f\x20\x03\xd5", "\xe9\x03\x09\xaa" };
#endif

static FRAME void touch(void)
{
	volatile char *page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*page = 1;
	NO_TAIL_CALL();
}

/* Both versions start alike, as real functions do. */
static void generate(char *code, int version)
{
	for (int at = 0; at < 64; at += 4)
		memcpy(code + at, no_ops[at < 32 ? 0 : version], 4);
	memcpy(code + 64, BODY, sizeof(BODY));
	__builtin___clear_cache(code, code + SIZE);
}

static FRAME void run(const char *code)
{
	((void (*)(void (*)(void)))code)(touch);
	NO_TAIL_CALL();
}

/*
 * The collector reads the listing at @path, and then the memory, for a sample in generated code. So
 * when it has read an addition for the second time, it has done with the first sample.
 */
static FRAME void run_until_seen(const char *code, FILE *listing, const char *path,
				 const void *filler, size_t size)
{
	struct pollfd watch = { inotify_init1(IN_NONBLOCK), POLLIN, 0 };
	char event[256];

	CHECK(inotify_add_watch(watch.fd, path, IN_ACCESS) >= 0);
	for (int round = 0; round < 3; round++) {
		CHECK(write(fileno(listing), filler, size) > 0);
		do
			run(code);
		while (poll(&watch, 1, 20) <= 0);
		CHECK(read(watch.fd, event, sizeof(event)) > 0);
		/* It reads to the end, so a prompt addition would be part of the same reading. */
		usleep(30000);
	}
}

static FRAME void list_in_dump(char *code, const char *how)
{
	int is_buffered = strcmp(how, "dump");
	static const uint32_t unknown_record[] = { 99, 16, 0, 0 };
	FILE *dump = dump_open("");
	char path[64], *mapping = code;

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	generate(code, 0);
	dump_line(dump, code, "first.src", 11);
	dump_load(dump, "first", code, SIZE);
	CHECK(!fflush(dump));
	run(code);
	if (!is_buffered) {
		generate(code + SIZE, 0);
		dump_move(dump, code, code + SIZE, SIZE);
	}
	if (!strcmp(how, "late"))
		code += SIZE;
	generate(code, 1);
	dump_line(dump, code, "second.src", 22);
	dump_load(dump, "second", code, SIZE);
	if (!is_buffered) {
		CHECK(!fflush(dump));
		run(code + SIZE);
	}
	/* Shared memory keeps its contents, so this only makes the code's own next fetch fault. */
	CHECK(!madvise(mapping, PAGE, MADV_DONTNEED));
	run_until_seen(code, dump, path, unknown_record, sizeof(unknown_record));
	unlink(path);
	if (strcmp(how, "late") != 0)
		_exit(0);
}

static FRAME void list_in_map(char *code)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	generate(code, 0);
	CHECK((map = fopen(path, "w")) && fprintf(map, "%p %x listed\n", code, SIZE) > 0 &&
	      !fflush(map));
	run_until_seen(code, map, path, "\n", 1);
	unlink(path);
}

int main(int argc, char **argv)
{
	int fd = -1;
	char *code;

	CHECK(argc == 2);
	if (!strcmp(argv[1], "memfd"))
		fd = memfd_create("code", 0);
	if (!strcmp(argv[1], "deleted"))
		CHECK((fd = open("code", O_RDWR | O_CREAT, 0700)) >= 0 && !unlink("code"));
	CHECK(fd < 0 || !ftruncate(fd, PAGE));
	code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	CHECK(code != MAP_FAILED);
	close(fd);
	if (!strcmp(argv[1], "dump") || !strcmp(argv[1], "buffered") || !strcmp(argv[1], "late"))
		list_in_dump(code, argv[1]);
	else
		list_in_map(code);
	NO_TAIL_CALL();
	return 0;
}
