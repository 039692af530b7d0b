package perf

import (
	"errors"
	"fmt"
)

// Work is what a computation cannot avoid, counted from its input. Counts are floats so that no product overflows.
type Work struct {
	// Flops counts real additions and multiplications.
	Flops float64
	// Single says that they are in single precision.
	Single bool
	// Traffic has an entry for each working set.
	Traffic []Traffic
	// Launches counts the parallel steps of which each must wait for the one before.
	Launches float64
	// DiskRead and DiskWritten are the bytes that come from and go to a scratch file.
	DiskRead, DiskWritten float64

	_ struct{}
}

// Traffic is the accesses to one working set.
type Traffic struct {
	// Read and Written are the bytes streamed. Bytes that are updated in place count once, as written.
	Read, Written float64
	// Random counts accesses to unpredictable addresses.
	Random float64
	// Footprint is the bytes that are touched between two uses of the same data, which decides the level of cache.
	// Zero means that nothing is used twice: Read + Written.
	Footprint float64

	_ struct{}
}

// Bytes returns the bytes that w moves, with 8 for each random access.
func (w Work) Bytes() (bytes float64) {
	for _, t := range w.Traffic {
		bytes += t.Read + t.Written + 8*t.Random
	}
	return bytes
}

// A Limit names what bounds a computation.
type Limit string

// The limits.
const (
	Compute Limit = "compute" // flops
	Memory  Limit = "memory"  // streamed bytes
	Latency Limit = "latency" // random accesses or launches
	Disk    Limit = "disk"    // a scratch file
)

// A Bound is the least time that a model allows some work.
type Bound struct {
	// Seconds is max(Compute, Stream, Random, Disk) + Launch: the first four can overlap.
	Seconds float64
	// Limit tells the largest term.
	Limit Limit
	// The terms, in seconds.
	Compute, Stream, Random, Disk, Launch float64

	_ struct{}
}

// Bound returns the least time for w. It fails with [ErrEmptyTable] if w needs a table or a peak that m lacks.
// A nil model lacks them all.
func (m *Model) Bound(w Work) (Bound, error) {
	if m == nil {
		m = new(Model)
	}
	var b Bound
	var failure error
	// charge adds count times a unit cost to a term, and asks for the cost only if it counts.
	charge := func(term *float64, count float64, what string, cost func() (float64, error)) {
		if count == 0 {
			return
		}
		unit, err := cost()
		if !(count > 0 && count < 1e100) {
			err = fmt.Errorf("perf: %g is not a count", count)
		}
		if err != nil {
			failure = errors.Join(failure, fmt.Errorf("%w (%s)", err, what))
		}
		*term += count * unit
	}
	charge(&b.Compute, w.Flops, "flops", func() (float64, error) { return m.flopCost(w.Single) })
	charge(&b.Launch, w.Launches, "launches", m.Latency)
	charge(&b.Disk, w.DiskRead, "bytes from the disk", func() (float64, error) { return m.DiskRead.cost(0) })
	written := 0.0 // a disk may read while it writes
	charge(&written, w.DiskWritten, "bytes to the disk", func() (float64, error) { return m.DiskWrite.cost(0) })
	b.Disk = max(b.Disk, written)
	for _, t := range w.Traffic {
		if t.Read < 0 || t.Written < 0 {
			return Bound{}, errors.New("perf: a count of bytes is negative")
		}
		footprint := t.Footprint
		if !(footprint > 0) {
			footprint = t.Read + t.Written
		}
		charge(&b.Stream, t.Read+t.Written, "bytes", func() (float64, error) { return m.byteCost(t, footprint) })
		charge(&b.Random, 8*t.Random, "random accesses", func() (float64, error) { return m.Gather.cost(footprint) })
	}
	if failure != nil {
		return Bound{}, failure
	}
	b.Seconds = max(b.Compute, b.Stream, b.Random, b.Disk) + b.Launch
	switch max(b.Compute, b.Stream, b.Random, b.Disk, b.Launch) {
	case b.Launch, b.Random:
		b.Limit = Latency
	case b.Stream:
		b.Limit = Memory
	case b.Disk:
		b.Limit = Disk
	default:
		b.Limit = Compute
	}
	return b, nil
}

func (m *Model) flopCost(single bool) (float64, error) {
	peak := m.PeakDouble
	if single {
		peak = m.PeakSingle
	}
	if !(peak > 0) {
		return 0, ErrEmptyTable
	}
	return 1 / peak, nil
}

// byteCost returns the mean seconds for a byte of t. Reads and writes overlap on some machines, so a read and a write
// together cost no more than in a copy.
func (m *Model) byteCost(t Traffic, footprint float64) (float64, error) {
	read, readErr := m.Read.cost(footprint)
	write, writeErr := m.Write.cost(footprint)
	copying, copyErr := m.Copy.cost(footprint / 2)
	switch {
	case t.Written == 0:
		return read, readErr
	case t.Read == 0:
		return write, writeErr
	}
	paired := min(t.Read, t.Written)
	seconds := paired*min(read+write, 2*copying) + (t.Read-paired)*read + (t.Written-paired)*write
	return seconds / (t.Read + t.Written), errors.Join(readErr, writeErr, copyErr)
}
