package main

type till struct{ cents int }

//go:noinline
func (t *till) open() int {
	return t.cents // in open
}

func pay(t *till) int {
	return t.open() + 1 // in pay
}

//go:noinline
func serve(t *till) int {
	return pay(t) + 1 // in serve
}

func main() {
	println(serve(nil)) // in main
}
