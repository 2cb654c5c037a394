// SPDX-License-Identifier: GPL-2.0-or-later

// Calls C, which calls back, twice over and from a thread of its own. Each touch is one page fault.
package main

/*
#include <pthread.h>
#include <sys/mman.h>

#define KEPT static __attribute__((noipa))

void calledBack(int depth);

KEPT char *c_page(void) { return mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
KEPT void c_touch(char *page) { *page = 1; }
KEPT int c_calls(int depth) { c_touch(c_page()); calledBack(depth); c_touch(c_page()); return 0; }
KEPT void *c_thread(void *unused) { calledBack(0); return unused; }

KEPT void c_starts_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, c_thread, 0);
	pthread_join(thread, 0);
}
*/
import "C"

//go:noinline
func touch(page *C.char) {
	*page = 1
}

//export calledBack
func calledBack(depth C.int) {
	touch(C.c_page())
	if depth > 0 {
		goCaller(depth - 1)
	}
}

//go:noinline
func goCaller(depth C.int) {
	C.c_calls(depth)
}

func main() {
	goCaller(1)
	C.c_starts_thread()
}
