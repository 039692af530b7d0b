// Package tally counts the work that routines do, for the expected time of a phase.
//
// What a unit of its work is, is each routine's own affair: the machine's model gets the cost of one by timing the same
// routine on reference problems. Most counts follow from a result. A routine whose work does not, adds it to its context.
package tally

import (
	"context"
	"sync"
)

// A Count is the work of one routine.
type Count struct {
	Routine string
	Units   float64
	// Size is what the cost of a unit depends on, if anything: the rows of a matrix, the depth of a product, a footprint.
	Size float64
	// Ways is the most threads that the work can keep busy. Zero is one.
	Ways float64
}

// The routines that the machine's own tables price. Their sizes are footprints, in bytes.
const (
	Streamed  = "streamed bytes"
	Touched   = "bytes first touched"
	Gathered  = "scattered loads"
	Dependent = "dependent loads"

	DiskRead, DiskWritten = "bytes from the disk", "bytes to the disk"
)

// Unlimited are the ways of work that any number of threads can share.
const Unlimited = 1 << 20

// A Tally keeps counts. It is safe for concurrent use.
type Tally struct {
	mu     sync.Mutex
	counts []Count
}

type key struct{}

// Start returns an empty tally, and the context whose work it counts.
func Start(ctx context.Context) (context.Context, *Tally) {
	t := new(Tally)
	return context.WithValue(ctx, key{}, t), t
}

// Counts returns the counts so far.
func (t *Tally) Counts() []Count {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}

// Add counts so many units of a routine, in the tally of ctx if it has one.
func Add(ctx context.Context, routine string, units, ways int) {
	if t, _ := ctx.Value(key{}).(*Tally); t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.counts = append(t.counts, Count{Routine: routine, Units: float64(units), Ways: float64(ways)})
	}
}
