// SPDX-License-Identifier: GPL-2.0-or-later

// Takes page faults in leaf, which has no frame, under middle and outer.
package main

var pages [64][4096]byte

//go:noinline
func leaf(page int) {
	pages[page][2048] = 1
}

//go:noinline
func middle() {
	for page := range pages {
		leaf(page)
	}
}

//go:noinline
func outer() {
	middle()
}

func main() {
	outer()
}
