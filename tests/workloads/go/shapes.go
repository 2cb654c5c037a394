// SPDX-License-Identifier: GPL-2.0-or-later

// Each call of probe takes one page fault in touch, and prints its callers as the runtime sees them.
package main

import (
	"runtime"
	"syscall"
)

var nowhere *int
var kept [][]byte

//go:noinline
func touch(page []byte) {
	page[0] = 1
}

//go:noinline
func probe() {
	var addresses [400]uintptr

	page, _ := syscall.Mmap(-1, 0, 1, syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	touch(page)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		print(frame.Function, ":", frame.Line, " ")
	}
	println()
}

func inlinedInner() {
	probe()
}

func inlinedOuter() {
	inlinedInner()
}

type receiver struct{}

//go:noinline
func (*receiver) method() {
	inlinedOuter()
}

// The stack grows under it, which takes page faults on the system stack.
//
//go:noinline
func recurse(depth int) byte {
	var padding [512]byte

	if depth == 0 {
		probe()
		return 0
	}
	padding[depth] = recurse(depth - 1)
	return padding[len(kept)]
}

// It has no frame when the signal comes.
//
//go:noinline
func crashes() {
	*nowhere = 1
}

//go:noinline
func recovers() {
	defer func() {
		probe()
		recover()
	}()
	crashes()
}

// The heap grows under it, which takes page faults on the system stack.
//
//go:noinline
func allocates() {
	for i := 0; i < 8; i++ {
		kept = append(kept, make([]byte, 8<<20))
	}
}

func main() {
	done := make(chan bool)

	new(receiver).method()
	recovers()
	go func() {
		recurse(100)
		done <- true
	}()
	<-done
	allocates()
}
