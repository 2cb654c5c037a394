// SPDX-License-Identifier: GPL-2.0-or-later

// Goroutines that make garbage, read the clock, call the kernel, take signals and wait for each other.
package main

import (
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

type tree struct{ left, right *tree }

var sink uint64

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func makesGarbage() {
	runtime.KeepAlive(grow(14))
}

//go:noinline
func readsClock() {
	for i := 0; i < 3000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

//go:noinline
func signalsItself() {
	for i := 0; i < 50; i++ {
		syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGUSR1)
	}
}

// Only a signal can preempt it.
//
//go:noinline
func spins() {
	for i := uint64(0); i < 300000; i++ {
		sink = sink*31 + i
	}
}

//go:noinline
func passes() {
	numbers := make(chan int)
	go func() {
		for i := 0; i < 500; i++ {
			numbers <- i
		}
		close(numbers)
	}()
	for range numbers {
	}
}

func main() {
	var group sync.WaitGroup

	length, _ := time.ParseDuration(os.Args[1])
	end := time.Now().Add(length)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	for _, work := range []func(){makesGarbage, readsClock, signalsItself, spins, passes} {
		work := work
		group.Add(1)
		go func() {
			for i := 0; i < 20 || time.Now().Before(end); i++ {
				work()
			}
			group.Done()
		}()
	}
	group.Wait()
	kept := grow(17)
	for i := 0; i < 10; i++ {
		runtime.GC()
	}
	runtime.KeepAlive(kept)
}
