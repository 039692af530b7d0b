package perf

import (
	"context"
	"fmt"
	"math/bits"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// Options say how to calibrate. The zero value is the quick calibration on GOMAXPROCS threads.
type Options struct {
	// Threads is the number of threads to model; zero means GOMAXPROCS.
	Threads int
	// Full also measures sizes over 256 MB, as far as the memory allows, and takes some seconds.
	Full bool

	_ [0]func()
}

const (
	// The largest array has 2^quickLog or 2^fullLog doubles. The workspace is half as large again, which holds the three
	// arrays of add at half that size.
	quickLog, fullLog, leastLog = 24, 27, 12
	fullGatherLog               = 26
	quickPongLog, fullPongLog   = 20, 24
	// rounds spreads the samples of each size over the calibration, so that a burst of noise spoils none.
	rounds = 2
	// stagger keeps the arrays of one kernel out of each other's cache sets; it is a whole number of cache lines.
	stagger = 8 * 21
)

// Calibrate measures this machine, in about a second and under 256 MB, and leaves the cache alone.
// Other work on the machine meanwhile makes the model too slow.
func Calibrate(ctx context.Context, o Options) (*Model, error) {
	if o.Full {
		return calibrate(ctx, o, fullLog)
	}
	return calibrate(ctx, o, quickLog)
}

func calibrate(ctx context.Context, o Options, log int) (*Model, error) {
	m, err := identify(o.Threads)
	if err != nil {
		return nil, err
	}
	c := &calibration{ctx: ctx, model: m, set: probe.Named(m.Kernel), full: o.Full, log: log}
	for available := memory.AvailableIn(ctx); c.log > leastLog && int64(16)<<c.log > available; {
		c.log--
	}
	values, free, err := probe.Allocate(3<<(c.log-1) + 2*stagger)
	if err != nil {
		return nil, fmt.Errorf("perf: no memory to calibrate in: %w", err)
	}
	c.values = values
	task.Run(m.Threads, c.tables)
	free()
	c.touches()
	if err := c.pongs(); err != nil {
		return nil, err
	}
	m.Calibrations = 1
	return m, nil
}

type calibration struct {
	ctx    context.Context
	model  *Model
	set    *probe.Set
	full   bool
	log    int       // the largest array has 2^log values
	values []float64 // the workspace
	worker *task.Worker
}

func (c *calibration) tables(w *task.Worker) {
	c.worker = w
	const slab = 1 << 18
	w.For((len(c.values)+slab-1)/slab, func(_ *task.Worker, i int) {
		if c.ctx.Err() == nil {
			c.set.Fill(c.values[i*slab:min(len(c.values), (i+1)*slab)], 1)
		}
	})
	for range rounds {
		c.peaks()
		c.launches()
		c.streams()
	}
	c.gathers()
	c.chases()
}

// measure enters in a table the best time of run, times a factor. The first of the samples warms the caches.
func (c *calibration) measure(t *Table, size int, factor float64, run func()) {
	atLeast := 500 * time.Microsecond
	if c.full {
		atLeast *= 10
	}
	samples := 2
	if size == 8<<c.log && t != &c.model.Gather {
		samples = 5 // these entries bound every large problem
	}
	if c.ctx.Err() == nil {
		*t = t.with(Point{int64(size), factor * probe.Best(samples, atLeast, run)})
	}
}

func (c *calibration) peaks() {
	c.model.PeakDouble = max(c.model.PeakDouble, c.set.PeakRate(c.worker, c.model.Threads, false))
	c.model.PeakSingle = max(c.model.PeakSingle, c.set.PeakRate(c.worker, c.model.Threads, true))
}

func (c *calibration) launches() {
	launch := func(n int) {
		c.measure(&c.model.Launch, n, 1, func() { c.worker.For(n, func(*task.Worker, int) {}) })
	}
	launch(c.model.Threads)
	for n := 1; n <= task.MaxThreads; n *= 2 {
		launch(n)
	}
}

func (c *calibration) streams() {
	m, set := c.model, c.set
	for n := 1; n <= 1<<c.log; n *= 2 {
		stream := func(t *Table, s Stream, body func(part, lo, hi int)) {
			c.measure(t, 8*n, 1/float64(s.Transactions()), func() { probe.Split(c.worker, n, body) })
		}
		array := func(i int) []float64 { return c.values[i*(n+stagger):][:n] }
		a := array(0)
		stream(&m.Write, Write, func(_, lo, hi int) { set.Fill(a[lo:hi], 1) })
		stream(&m.Read, Read, func(_, lo, hi int) { set.Sum(a[lo:hi]) })
		if n < 1<<c.log {
			b, sum := array(1), array(2)
			stream(&m.Copy, Copy, func(_, lo, hi int) { set.Copy(b[lo:hi], a[lo:hi]) })
			stream(&m.Add, Add, func(_, lo, hi int) { set.Add(sum[lo:hi], a[lo:hi], b[lo:hi]) })
		}
	}
}

// gathers times the start of a long permutation and scales the time: that many accesses touch more lines than a cache
// holds. A full calibration runs through all of it.
func (c *calibration) gathers() {
	sample := 1 << 20
	if c.full {
		sample = 1 << fullGatherLog
	}
	// The indices lie in the last third of the workspace, which the streams rewrite before they read it.
	room := c.values[1<<c.log:]
	index := unsafe.Slice((*uint32)(unsafe.Pointer(&room[0])), 2*len(room))
	sums := make([]float64, c.model.Threads)
	for n := 2; n <= 1<<min(c.log, fullGatherLog) && c.ctx.Err() == nil; n *= 2 {
		a, index := c.values[:n], index[:min(n, sample)]
		probe.Split(c.worker, len(index), func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				index[i] = shuffled(uint32(i), bits.Len(uint(n-1)))
			}
		})
		c.measure(&c.model.Gather, 8*n, float64(n/len(index)), func() {
			probe.Split(c.worker, len(index), func(part, lo, hi int) { sums[part] = gather(a, index[lo:hi]) })
		})
	}
}

// shuffled is a pseudo-random permutation of the numbers of so many bits: each of its steps is a bijection.
func shuffled(i uint32, bits int) uint32 {
	mask, half := uint32(1)<<bits-1, (bits+1)/2
	for _, odd := range [...]uint32{0x9e3779b1, 0x2545f491, 0x6c8e9cf5} {
		i = (i*odd + odd>>7) & mask
		i ^= i >> half
	}
	return i
}

func gather(a []float64, index []uint32) float64 {
	var s0, s1, s2, s3 float64
	for ; len(index) >= 4; index = index[4:] {
		s0, s1, s2, s3 = s0+a[index[0]], s1+a[index[1]], s2+a[index[2]], s3+a[index[3]]
	}
	for _, i := range index {
		s0 += a[i]
	}
	return s0 + s1 + s2 + s3
}

// pongs measures messages between threads. The halo is a banded matrix's: each part meets the one before and the next.
func (c *calibration) pongs() error {
	const mostRanks = 8 // bounds the memory of the messages
	ranks, maxLog := max(2, min(c.model.Threads, mostRanks)), quickPongLog
	if c.full {
		maxLog = fullPongLog
	}
	maxLog = min(maxLog, c.log-3)
	return message.Threads(c.ctx, ranks, func(e *message.Link) error {
		var neighbours []int
		for _, peer := range []int{e.Rank() - 1, e.Rank() + 1} {
			if peer >= 0 && peer < ranks {
				neighbours = append(neighbours, peer)
			}
		}
		ping, err := message.PingPong(e, maxLog)
		if err != nil {
			return err
		}
		halo, err := message.HaloPong(e, neighbours, neighbours, maxLog)
		if err == nil && e.Rank() == 0 {
			for log := range ping {
				c.model.PingPong = c.model.PingPong.with(Point{1 << log, ping[log]})
				c.model.HaloPong = c.model.HaloPong.with(Point{1 << log, halo[log]})
			}
		}
		return err
	})
}
