// Go and C that call each other, as a program or as a library. native.c has the ways of dying.
package main

// void enter(int bug, int depth);
import "C"
import "os"

var missing *int

//export callBack
func callBack(bug, depth C.int) {
	if depth == 0 {
		*missing = 1
	}
	relay(bug, depth-1)
}

//go:noinline
func relay(bug, depth C.int) {
	C.enter(bug, depth)
}

func main() {
	relay(C.int(os.Args[1][0]), C.int(os.Args[2][0]-'0'))
}
