// SPDX-License-Identifier: GPL-2.0-or-later
// Its time is in one call through an interface, which only a profile lets the compiler resolve.
package main

type mixer interface{ mix(value uint64) uint64 }

type hot struct{}
type cold struct{}

func step(value uint64) uint64 {
	return value*6364136223846793005 + value>>29
}

func (hot) mix(value uint64) uint64 {
	for i := 0; i < 50; i++ {
		value = step(value)
	}
	return value
}

func (cold) mix(value uint64) uint64 { return value }

//go:noinline
func run(with mixer, rounds int) (value uint64) {
	for i := 0; i < rounds; i++ {
		value = with.mix(value + 1)
	}
	return value
}

func main() {
	if run(hot{}, 4000000)+run(cold{}, 1) == 0 {
		panic("no value")
	}
}
