// SPDX-License-Identifier: GPL-2.0-or-later

// Each call of probe takes one page fault in touch, and prints its callers as the runtime sees them.
package main

import (
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"
)

var nowhere *int
var kept [][]byte
var spinning int32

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

// It has no frame, and only a signal can preempt it.
//
//go:noinline
func spins() {
	atomic.StoreInt32(&spinning, 1)
	for atomic.LoadInt32(&spinning) == 1 {
	}
}

// Spins just above the start of a page that is below the limit.
//
//go:noinline
func descends(limit uintptr) {
	var local byte

	if here := uintptr(unsafe.Pointer(&local)); here < limit && here%4096-96 < 64 {
		spins()
	} else {
		descends(limit)
	}
}

// The call that the signal makes up takes a page fault, for want of the stack's next page.
//
//go:noinline
func isPreempted() {
	var local byte

	runtime.GOMAXPROCS(1)
	grows()
	limit := uintptr(unsafe.Pointer(&local))&^4095 - 4096
	go func() {
		for !atomic.CompareAndSwapInt32(&spinning, 1, 0) {
			runtime.Gosched()
		}
	}()
	syscall.RawSyscall(syscall.SYS_MADVISE, limit-16384, 16384, syscall.MADV_DONTNEED)
	descends(limit)
}

//go:noinline
func grows() byte {
	var padding [40000]byte

	return padding[len(kept)]
}

func main() {
	done := make(chan bool)

	isPreempted()
	new(receiver).method()
	recovers()
	go func() {
		recurse(100)
		done <- true
	}()
	<-done
	allocates()
}
