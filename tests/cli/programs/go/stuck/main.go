// Hangs in one of two ways. The timer keeps the runtime from calling that a deadlock.
package main

import (
	"os"
	"sync"
	"time"
)

func relock() {
	var lock sync.Mutex
	lock.Lock()
	lock.Lock()
}

func send() {
	make(chan int) <- 1
}

func main() {
	time.AfterFunc(time.Hour, func() {})
	os.Stdout.WriteString("ready\n")
	if os.Args[1] == "relock" {
		relock()
	}
	send()
}
