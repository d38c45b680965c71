// Each test crashes in its own way, so choose one with -run.
package cart

import (
	"os"
	"os/exec"
	"testing"
)

var nowhere *int

func TestRefund(t *testing.T) {
	t.Run("passes", func(t *testing.T) {})
	t.Run("paused", func(t *testing.T) { t.Parallel() })
	t.Run("empty cart", func(t *testing.T) { *nowhere = 1 })
}

func TestGoroutine(t *testing.T) {
	t.Run("paused", func(t *testing.T) { t.Parallel() })
	t.Run("starts", func(t *testing.T) {
		go func() { *nowhere = 1 }()
		<-make(chan int)
	})
}

var waiting = make(chan int)

func TestPairWaits(t *testing.T) {
	t.Parallel()
	waiting <- 1
	<-waiting
}

func TestPairCrashes(t *testing.T) {
	t.Parallel()
	<-waiting
	*nowhere = 1
}

func TestLeftoverStarts(t *testing.T) {
	go func() {
		<-waiting
		*nowhere = 1
	}()
}

func TestLeftoverIsInnocent(t *testing.T) {
	waiting <- 1
	<-waiting
}

func TestHelper(t *testing.T) {
	t.Run("sub", func(t *testing.T) { _ = exec.Command(os.Getenv("HELPER")).Run() })
}
