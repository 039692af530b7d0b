package ranks

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"os"
	"runtime"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// Traffic counts the messages that a rank sends.
type Traffic struct {
	Messages, Bytes int64

	_ struct{}
}

// Seconds returns the time to send the messages one after another, if all have the mean size, by a ping-pong table.
func (t Traffic) Seconds(pingPong perf.Table) (float64, error) {
	if t.Messages == 0 {
		return 0, nil
	}
	each, err := pingPong.At(float64(t.Bytes) / float64(t.Messages))
	return each * float64(t.Messages), err
}

// Usage is what one rank has used.
type Usage struct {
	// PeakBytes is the most memory that its process has had resident.
	PeakBytes int64
	// Threads is the most that the latest factor may use.
	Threads int
	// Processors is how many the launcher lets it run on.
	Processors int
	// Factor and Solve are the traffic of the latest factorization and the latest solve.
	Factor, Solve Traffic

	_ struct{}
}

// Usage returns each rank's usage.
func (w *World) Usage() (usage []Usage, err error) {
	err = w.do(func() error {
		states, err := w.takeCensus()
		for _, s := range states {
			usage = append(usage, s.Usage)
		}
		return err
	})
	return usage, err
}

// A state is one rank's answer to a census.
type state struct {
	Usage
	Machine, CPUs uint64 // hashes of the host's name, and of the processors that the rank may run on
	Procs         int
	Lanes         int // of a vector of doubles, or 0 if TACHO_KERNEL cannot be used
	Available     int64
}

func hash(text string) uint64 { return crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ECMA)) }

func (r *rank) census() ([]state, error) {
	host, _ := os.Hostname() // ranks without one count as sharing a machine, which errs towards caution
	s := state{Usage: r.usage, Machine: hash(host), CPUs: hash(host + affinity()), Procs: runtime.GOMAXPROCS(0), Available: memory.Available()}
	s.PeakBytes, s.Processors = memory.PeakRSS(), runtime.NumCPU()
	if kernels, err := kernel.For[float64](); err == nil {
		s.Lanes = kernels.Lanes
	}
	return message.Gather(r.link, s)
}

func (w *World) takeCensus() ([]state, error) {
	if err := w.command(command{Op: opCensus}); err != nil {
		return nil, err
	}
	return w.census()
}

// checkKernels makes sure that all ranks lay a panel out alike.
func checkKernels(states []state) error {
	for rank, s := range states {
		if s.Lanes != states[0].Lanes {
			return fmt.Errorf("rank %d cannot use the kernels of rank 0; set TACHO_KERNEL on all ranks to a set that every machine has", rank)
		}
	}
	return nil
}

// fairThreads divides processors among the ranks that share them, and returns the least share.
func fairThreads(states []state) int {
	sharers, threads := map[uint64]int{}, states[0].Procs
	for _, s := range states {
		sharers[s.CPUs]++
	}
	for _, s := range states {
		threads = min(threads, s.Procs/sharers[s.CPUs])
	}
	return max(1, threads)
}

// threadsOf returns those of each rank, given the caller's limit or zero.
func threadsOf(limit int, states []state) int {
	return task.Threads(cmp.Or(max(0, limit), fairThreads(states)))
}

// checkMemory holds each rank to the limit or, without one, the ranks of each machine to what it has left.
func checkMemory(states []state, shares []Share, limit int64) error {
	needed, ranks := map[uint64]int64{}, map[uint64]int{}
	for rank, s := range states {
		needed[s.Machine] += shares[rank].Bytes
		ranks[s.Machine]++
	}
	for rank, s := range states {
		refusal := &crs.LimitError{What: fmt.Sprintf("the part of the factor on rank %d", rank), Needed: shares[rank].Bytes, Available: cmp.Or(limit, s.Available)}
		if limit == 0 && ranks[s.Machine] > 1 {
			refusal.What, refusal.Needed = fmt.Sprintf("the part of the factor on the machine of rank %d, which runs %d ranks,", rank, ranks[s.Machine]), needed[s.Machine]
		}
		if refusal.Needed > refusal.Available {
			return refusal
		}
	}
	return nil
}
