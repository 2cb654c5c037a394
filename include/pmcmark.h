/* SPDX-License-Identifier: MIT */
/*
 * Region marks for pmccollect. Header only, for C and C++; needs no library and no privilege.
 *
 *	pmc_region("parse");	what this thread does from here on is charged to "parse"
 *	pmc_region(NULL);	and from here on, to no region
 *
 * Regions do not nest. Names are cut at 63 bytes, and a session tells 1,024 of them apart.
 * While nothing records, a mark is two loads and a branch. The first mark of a process opens
 * /dev/pmcmark; if the module is not loaded then, none of its marks does anything.
 * If the program closes that descriptor, as a daemon does, its next recorded mark opens another.
 * Marks are safe in any thread and in signal handlers, and leave errno alone.
 */
#ifndef PMCMARK_H
#define PMCMARK_H

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMCMARK_DEVICE "/dev/pmcmark"
#define PMCMARK_IOCTL _IO(0xB9, 0x30)

/* Together these make no sense, so they tell our descriptor from others, more cheaply than fstat(). */
#define PMCMARK_FLAGS (O_RDONLY | O_APPEND | O_NONBLOCK | O_SYNC)

struct pmcmark_state {
	const unsigned int *session_open; /* NULL until the first mark */
	int fd_plus_one; /* so that 0, the initial value, means none */
	unsigned int never; /* always 0: what session_open points to without the module */
};

/* Weak, so that all the files of a program share one. */
extern struct pmcmark_state pmcmark_state;
__attribute__((weak)) struct pmcmark_state pmcmark_state; /* NOLINT */

/* Returns a descriptor other than the standard three, which a daemon is about to reopen; or -1. */
static __attribute__((noinline, cold, unused)) int pmcmark_open(void)
{
	int fd = open(PMCMARK_DEVICE, PMCMARK_FLAGS);

	if (fd >= 0 && fd <= STDERR_FILENO) {
		int low = fd;

		fd = fcntl(low, F_DUPFD, STDERR_FILENO + 1);
		close(low);
	}
	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC); /* strict ISO C hides O_CLOEXEC */
	return fd;
}

/*
 * Open the device and map its page. Returns the flag that says whether a session is open. Threads
 * may race here: the first to publish a descriptor or a page wins, and the others release theirs.
 */
static __attribute__((noinline, cold, unused)) const unsigned int *pmcmark_attach(void)
{
	const unsigned int *flag = &pmcmark_state.never;
	const unsigned int *winner = NULL;
	int saved_errno = errno;
	int fd = pmcmark_open();
	void *page = MAP_FAILED;
	int none = 0;

	if (fd >= 0) {
		page = mmap(NULL, sizeof(*flag), PROT_READ, MAP_SHARED, fd, 0);
		if (page != MAP_FAILED)
			flag = (const unsigned int *)page;
		if (page == MAP_FAILED ||
		    !__atomic_compare_exchange_n(&pmcmark_state.fd_plus_one, &none, fd + 1, 0,
						 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			close(fd);
	}

	/*
	 * Orders the store of the descriptor before that of the pointer, so that a thread that
	 * finds the page also finds the descriptor. Pairs with the acquire in pmc_region().
	 */
	if (!__atomic_compare_exchange_n(&pmcmark_state.session_open, &winner, flag, 0,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
		if (page != MAP_FAILED)
			munmap(page, sizeof(*flag));
		flag = winner;
	}
	errno = saved_errno;
	return flag;
}

/* Replace the descriptor that was @stale. Another thread may do so first. */
static __attribute__((noinline, cold, unused)) int pmcmark_reopen(int stale)
{
	int fd = pmcmark_open();
	int found = stale + 1;

	if (fd < 0 || fd == stale ||
	    __atomic_compare_exchange_n(&pmcmark_state.fd_plus_one, &found, fd + 1, 0,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return fd;
	if (found - 1 != fd)
		close(fd);
	return found - 1;
}

/* Whether the mark was made in one system call, which fails harmlessly on any other file. */
static __inline__ int pmcmark_advise(int fd, const char *name)
{
/* glibc hides the call from strict ISO C. */
#if defined(__LP64__) && defined(POSIX_FADV_NORMAL) &&                                             \
	(!defined(__GLIBC__) || defined(__USE_XOPEN2K))
	return !posix_fadvise(fd, (off_t)name, -1, PMCMARK_IOCTL);
#else
	(void)fd;
	(void)name;
	return 0;
#endif
}

static __attribute__((noinline, unused)) void pmcmark_control(int fd, const char *name)
{
	int saved_errno = errno;
	int flags = fcntl(fd, F_GETFL);

	/* The number may be another file's by now, to which the ioctl could mean anything. */
	if (flags < 0 ? errno == EBADF : (flags & (O_ACCMODE | PMCMARK_FLAGS)) != PMCMARK_FLAGS)
		fd = pmcmark_reopen(fd);
	if (fd >= 0)
		ioctl(fd, PMCMARK_IOCTL, name);
	errno = saved_errno;
}

static __attribute__((noinline, unused)) void pmcmark_send(const char *name)
{
	int fd = __atomic_load_n(&pmcmark_state.fd_plus_one, __ATOMIC_SEQ_CST) - 1;

	if (!pmcmark_advise(fd, name))
		pmcmark_control(fd, name);
}

static __inline__ void pmc_region(const char *name)
{
	/* Pairs with the last exchange in pmcmark_attach(): the descriptor is set by then. */
	const unsigned int *flag = __atomic_load_n(&pmcmark_state.session_open, __ATOMIC_ACQUIRE);

	if (__builtin_expect(!flag, 0))
		flag = pmcmark_attach();
	if (__builtin_expect(__atomic_load_n(flag, __ATOMIC_RELAXED), 0))
		pmcmark_send(name);
}

#ifdef __cplusplus
}
#endif

#endif
