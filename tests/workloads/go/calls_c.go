// SPDX-License-Identifier: GPL-2.0-or-later

// Calls C, which calls back, twice over and from a thread of its own. Each touch is one page fault.
package main

/*
#include <pthread.h>

#define KEPT static __attribute__((noipa))

void calledBack(int depth);

static volatile char pages[16][65536];
static int used;

KEPT void c_touch(void) { pages[++used][32768] = 1; }
KEPT void c_calls(int depth) { c_touch(); calledBack(depth); c_touch(); used++; }
KEPT void *c_thread(void *unused) { calledBack(0); return unused; }

KEPT void c_starts_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, 0, c_thread, 0);
	pthread_join(thread, 0);
}
*/
import "C"

var pages [16][65536]byte
var used int

//go:noinline
func touch() {
	used++
	pages[used][32768] = 1
}

//export calledBack
func calledBack(depth C.int) {
	touch()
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
