// endings NAME: ends in the way named.
package main

import (
	"os"
	"sync"
)

var missing *int

//go:noinline
func refuse() { panic("no stock") }

//go:noinline
func load() int { return *missing }

//go:noinline
func unlock() { new(sync.Mutex).Unlock() }

func main() {
	switch os.Args[1] {
	case "panic":
		go refuse()
		select {}
	case "null":
		load()
	case "fatal":
		unlock()
	case "recovered":
		defer func() { recover(); os.Exit(2) }()
		refuse()
	case "exit":
		os.Exit(2)
	}
}
