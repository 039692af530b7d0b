package gpubench

import (
	"context"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/perf"
)

const (
	// The largest array has 2^quickLog or 2^fullLog doubles, far beyond any GPU's cache, unless memory is short.
	quickLog, fullLog, leastLog = 26, 28, 20
	gatherLog                   = 26
	// period is that of the arrays' values. It is prime, so that a wrong index changes their sum.
	period = 251
)

// Calibrate measures a device, in 1.6 GB of its memory. A full calibration takes four times that.
func Calibrate(ctx context.Context, d *cuda.Device, full bool) (*perf.Device, error) {
	m, log, patience := &perf.Device{Name: d.Name}, quickLog, time.Millisecond
	if full {
		log, patience = fullLog, 10*time.Millisecond
	}
	err := run(ctx, d, patience, func(s *session) {
		for free := s.FreeMemory(); log > leastLog && int64(32)<<log > free; {
			log--
		}
		c := calibration{s, m, log, s.allocate(1 << log), s.allocate(1 << log), s.allocate(1 << log), s.allocate(s.residentBlocks(1<<log, sumBlocks))}
		m.PeakSingle, m.PeakDouble = peak[float32](c, "ramp32"), peak[float64](c, "ramp64") // first, since they raise the clock
		c.launches()
		c.streams()
		c.gathers()
		c.transfers()
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

type calibration struct {
	*session
	model         *perf.Device
	log           int
	a, b, c, sums cuda.Pointer
}

func (c calibration) measure(t *perf.Table, size, transactions int, work func()) {
	*t = append(*t, perf.Point{Size: int64(size), Seconds: c.best(nil, work) / float64(transactions)})
}

// peak leaves ramps of T in a and b.
func peak[T scalar.Real](c calibration, ramp string) float64 {
	for _, p := range []cuda.Pointer{c.a, c.b} {
		launcher(c.session, ramp, blocksFor(1<<c.log), [...]word{p, 1 << c.log, period})()
	}
	n := 1 << (c.log/2 - 1)
	matrix := func(p cuda.Pointer) cuda.Matrix { return cuda.Matrix{Data: p, Stride: n} }
	return 2 * float64(n) * float64(n) * float64(n) / c.best(nil, func() { cuda.Gemm[T](c.main, n, n, n, 1, matrix(c.a), matrix(c.b), 0, matrix(c.c)) })
}

func (c calibration) launches() {
	for blocks := 1; blocks <= 1024; blocks *= 2 {
		c.measure(&c.model.Launch, blocks, 1, launcher(c.session, "empty", blocks, [1]word{}))
	}
}

// sumBlocks fill a multiprocessor.
const sumBlocks = 8

// rampSum is the sum of the first n values of a.
func rampSum(n int) float64 {
	rest := n % period
	return float64(n/period*(period*(period-1)/2) + rest*(rest-1)/2)
}

// checkSum compares the blocks' sums, which are exact, with the host's.
func (c calibration) checkSum(kernel string, n int, want float64) {
	got := 0.0
	for _, x := range download[float64](c.session, c.sums, c.residentBlocks(n, sumBlocks)) {
		got += x
	}
	c.check(got == want, "the sum after %s on %d values is %g, not %g", kernel, n, got, want)
}

func (c calibration) streams() {
	for n := 1; n <= 1<<c.log; n *= 2 {
		sum := func(p cuda.Pointer) func() {
			return launcher(c.session, "sum", c.residentBlocks(n, sumBlocks), [...]word{c.sums, p, word(n)})
		}
		c.measure(&c.model.Read, 8*n, 1, sum(c.a))
		c.checkSum("read", n, rampSum(n))
		blocks := blocksFor((n + 1) / 2)
		for _, k := range []struct {
			stream perf.Stream
			table  *perf.Table
			work   func()
			sum    float64
		}{
			{perf.Write, &c.model.Write, launcher(c.session, "set", blocks, [...]word{c.c, word(n)}), float64(n)},
			{perf.Copy, &c.model.Copy, launcher(c.session, "copy", blocks, [...]word{c.c, c.a, word(n)}), rampSum(n)},
			{perf.Add, &c.model.Add, launcher(c.session, "add", blocks, [...]word{c.c, c.a, c.b, word(n)}), 2 * rampSum(n)},
		} {
			c.measure(k.table, 8*n, k.stream.Transactions(), k.work)
			sum(c.c)()
			c.checkSum(string(k.stream), n, k.sum)
		}
	}
}

func (c calibration) gathers() {
	for log := 1; log <= min(c.log, gatherLog); log++ {
		n := 1 << log
		launcher(c.session, "shuffle", blocksFor(n), [...]word{c.c, word(log)})()
		c.measure(&c.model.Gather, 8*n, 1, launcher(c.session, "gather", c.residentBlocks(n, sumBlocks), [...]word{c.sums, c.a, c.c, word(n)}))
		c.checkSum("gather", n, rampSum(n))
	}
}

func (c calibration) transfers() {
	sent := download[float64](c.session, c.a, 1<<(c.log-4))
	back := make([]float64, len(sent))
	for n := 1; n <= len(sent); n *= 2 {
		c.measure(&c.model.Upload, 8*n, 1, func() { cuda.Upload(c.Device, c.c, sent[:n]) })
		c.measure(&c.model.Download, 8*n, 1, func() { cuda.Download(c.Device, back[:n], c.c) })
	}
	c.check(slices.Equal(sent, back), "what was uploaded did not come back")
}
