// Tacho solves sparse linear systems, and times every phase against a model of the machine.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// interruptGrace is how long an interrupted command may take to return. It can be stuck in a read from a pipe.
const interruptGrace = 500 * time.Millisecond

func main() {
	memory.Confine()
	memory.PrepareHeap()
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		time.Sleep(interruptGrace)
		fmt.Fprintln(os.Stderr, "tacho: interrupted")
		os.Exit(exitInterrupted)
	})
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
