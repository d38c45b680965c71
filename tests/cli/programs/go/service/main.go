// Dies in the way that its argument names. A comment at the end of a line names it for the tests.
package main

import (
	"errors"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
	"unsafe"
)

type Users struct{ count *int }
type Orders struct{ count *int }
type code int

var sink int

//go:noinline
func (u *Users) Get() int {
	return *u.count // users
}

//go:noinline
func (o *Orders) Get() int {
	return *o.count + 1 // orders
}

func pick(items []int, index int) int {
	return items[index] // pick
}

//go:noinline
func descend(depth int) int {
	var pad [64]int
	pad[depth%64] = depth
	return descend(depth+1) + pad[3]
}

//go:noinline
func open() {
	if sink == 0 {
		panic(errors.New("order 42: card declined")) // open
	}
}

func logAndPanicAgain() {
	panic(recover())
}

func waitForOrders(orders chan int) {
	<-orders // wait
}

//go:noinline
func spin() {
	for {
		sink++
	}
}

//go:noinline
func handle(bug string) {
	var lock sync.Mutex
	switch bug {
	case "users":
		sink = (&Users{}).Get() // call users
	case "orders":
		sink = (&Orders{}).Get() // call orders
	case "index":
		sink = pick([]int{1, 2, 3}, len(bug)) // call pick
	case "error":
		open() // call open
	case "number":
		panic(code(-7)) // number
	case "struct":
		panic(Users{}) // struct
	case "again":
		defer logAndPanicAgain()
		sink = (&Users{}).Get()
	case "recovered":
		func() {
			defer func() { recover() }()
			sink = (&Users{}).Get()
		}()
		open()
	case "closure":
		func() { defer lock.Lock(); open() }()
	case "handler1":
		go func() { sink = *(&Users{}).count }()
		select {}
	case "handler2":
		go func() { sink = *(&Orders{}).count }()
		select {}
	case "nilmap":
		var counts map[string]int
		counts[bug]++
	case "nilchannel":
		close(chan int(nil))
	case "convert":
		sink = any(bug).(int)
	case "text1", "text2":
		panic("no such bug: " + bug)
	case "huge":
		_ = append(make([]byte, len(bug)<<45), 0)[sink]
	case "divide":
		sink = len(bug) / sink // divide
	case "wild":
		sink = *(*int)(unsafe.Pointer(uintptr(0x7654320))) // wild
	case "overflow":
		descend(0)
	case "unlock":
		lock.Unlock() // unlock
	case "relock":
		lock.Lock()
		lock.Lock() // relock
	case "send":
		make(chan int) <- 1 // send
	case "spin":
		os.Stdout.WriteString("ready\n")
		spin()
	}
}

func main() {
	waiters := 200
	if len(os.Args) > 2 {
		waiters, _ = strconv.Atoi(os.Args[2])
	}
	debug.SetMaxStack(1 << 20)
	var started sync.WaitGroup
	started.Add(waiters)
	for orders := make(chan int); waiters > 0; waiters-- {
		go func() { started.Done(); waitForOrders(orders) }()
	}
	started.Wait()
	time.Sleep(30 * time.Millisecond)
	go handle(os.Args[1])
	select {}
}
