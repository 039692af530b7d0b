package microbench

import (
	"context"
	"errors"
	"math"
	"math/bits"
	"sort"
	"time"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

// indexBytes is the size of an index of package crs.
const indexBytes = bits.UintSize / 8

// A product is y = A x on some rows, in memory of the kind that the model was measured in.
type product[T crs.Scalar] struct {
	rowStart, columns []int
	values, x, y      []T
	free              func()
}

// carve cuts n elements off the front of some memory.
func carve[E crs.Scalar | int](memory *[]float64, n int) []E {
	piece := unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(*memory))), n)
	*memory = (*memory)[(n*int(unsafe.Sizeof(piece[0]))+63)/64*8:]
	return piece
}

// newProduct copies a part's rows. Its x has the part's own columns and then its halo, which is left zero.
func newProduct[T crs.Scalar](a *crs.Matrix[T], own part) (*product[T], error) {
	rowStart, columns := a.Pattern().Arrays()
	first, last := rowStart[own.rowLo], rowStart[own.rowHi]
	rows, owned, entries := own.rowHi-own.rowLo, own.colHi-own.colLo, last-first
	const slack = 64 // rounds five arrays up to cache lines
	memory, free, err := allocate(float64(rows+entries+(entries+rows+owned+len(own.halo))*scalar.Size[T]()/8) + slack)
	if err != nil {
		return nil, err
	}
	p := &product[T]{carve[int](&memory, rows+1), carve[int](&memory, entries),
		carve[T](&memory, entries), carve[T](&memory, owned+len(own.halo)), carve[T](&memory, rows), free}
	for i := range p.rowStart {
		p.rowStart[i] = rowStart[own.rowLo+i] - first
	}
	for k, j := range columns[first:last] {
		if p.columns[k] = j - own.colLo; j < own.colLo || j >= own.colHi {
			p.columns[k] = owned + sort.SearchInts(own.halo, j)
		}
	}
	copy(p.values, a.Values()[first:last])
	for j := range owned {
		p.x[j] = Operand[T](own.colLo + j)
	}
	return p, nil
}

// Operand is entry j of x.
func Operand[T crs.Scalar](j int) T { return scalar.From[T](complex(Noise(2*j), Noise(2*j+1))) }

// multiply computes rows [lo, hi). The columns were checked when the matrix was built, and a check of each here
// would cost more than the memory does.
func (p *product[T]) multiply(lo, hi int) {
	columns, values, x := unsafe.SliceData(p.columns), unsafe.SliceData(p.values), unsafe.SliceData(p.x)
	y, k := p.y[lo:hi], p.rowStart[lo]
	for i, end := range p.rowStart[lo+1 : hi+1][:len(y)] {
		var even, odd T
		for ; k+1 < end; k += 2 {
			even += element(values, k) * element(x, element(columns, k))
			odd += element(values, k+1) * element(x, element(columns, k+1))
		}
		if k < end {
			even += element(values, k) * element(x, element(columns, k))
			k++
		}
		y[i] = even + odd
	}
}

func element[E crs.Scalar | int](first *E, i int) E {
	return *(*E)(unsafe.Add(unsafe.Pointer(first), uintptr(i)*unsafe.Sizeof(*first)))
}

// CheckProduct sets y against the rows of A x from rowLo on, summed plainly, to within their rounding.
func CheckProduct[T crs.Scalar](ctx context.Context, y []T, a *crs.Matrix[T], rowLo int) error {
	rowStart, columns := a.Pattern().Arrays()
	for i, got := range y {
		var want T
		lo, hi, size := rowStart[rowLo+i], rowStart[rowLo+i+1], 0.0
		for k := lo; k < hi; k++ {
			term := a.Values()[k] * Operand[T](columns[k])
			want, size = want+term, size+scalar.Abs(term)
		}
		tolerance := 4*float64(hi-lo)*scalar.Roundoff[T]()*size + 1e-300
		if !(scalar.Abs(got-want) <= tolerance) && !math.IsInf(size, 0) {
			return failedCheck(ctx, "row %d of the product is %v, not %v", rowLo+i+1, got, want)
		}
	}
	return ctx.Err()
}

// SpMV multiplies a by a vector on all threads.
func SpMV[T crs.Scalar](ctx context.Context, b *Bench, name string, a *crs.Matrix[T]) error {
	whole := splitRows(a.Pattern(), 1)
	p, err := newProduct(a, whole[0])
	if err != nil {
		return err
	}
	defer p.free()
	return b.onPool(func(w *task.Worker) error {
		// Each thread has an equal share of the entries and the rows together.
		cut := make([]int, w.Threads()+1)
		for t := range cut {
			cut[t] = sort.Search(len(p.y), func(i int) bool { return p.rowStart[i]+i >= (a.NNZ()+len(p.y))*t/w.Threads() })
		}
		seconds := b.best(func() { w.For(w.Threads(), func(_ *task.Worker, t int) { p.multiply(cut[t], cut[t+1]) }) })
		if err := CheckProduct(ctx, p.y, a, 0); err != nil {
			return err
		}
		return recordSpMV(b, name, a, whole, nil, seconds)
	})
}

// SpMV is the function [SpMV] for real numbers.
func (b *Bench) SpMV(ctx context.Context, name string, a *crs.Matrix[float64]) error {
	return SpMV(ctx, b, name, a)
}

// SplitSpMV multiplies a by a vector with its rows split among ranks, which exchange their halos first. The bound of
// the exchange comes from the table halo or, if that is nil, from a halo-pong on this very split.
// Ranks whose network is a [*message.Resident] multiply on its device, in float64.
func SplitSpMV[T crs.Scalar](ctx context.Context, b *Bench, l Launcher, name string, a *crs.Matrix[T], halo perf.Table) (err error) {
	parts := splitRows(a.Pattern(), l.Ranks)
	if halo == nil {
		values, links := haloSize(parts)
		if halo, err = haloPong(l, parts, bits.Len(uint(values/float64(max(links, 1))*float64(scalar.Size[T]())))+1); err != nil {
			return err
		}
	}
	var seconds float64 // on rank 0
	err = l.Run(func(e *message.Link) error {
		own := parts[e.Rank()]
		p, err := newProduct(a, own)
		if err != nil {
			return err
		}
		defer p.free()
		var step func() error
		device, resident := e.Network.(*message.Resident)
		if resident {
			step = residentStep(e, device, any(p).(*product[float64]), own)
		} else {
			step = p.step(e, own)
		}
		best, err := bestOnRanks(e, b.Patience, step)
		if err != nil {
			return err
		}
		if resident {
			device.Get(message.Bytes(p.y))
		}
		if e.Rank() == 0 {
			seconds = best
		}
		return CheckProduct(ctx, p.y, a, own.rowLo)
	})
	if err != nil || seconds == 0 {
		return err
	}
	return recordSpMV(b, name, a, parts, halo, seconds)
}

// step returns the function that packs what the peers need, exchanges it, unpacks the halo into x, and multiplies.
func (p *product[T]) step(l *message.Link, own part) func() error {
	wanted := own.wanted()
	packed, arrived := make([]T, len(wanted)), make([]T, len(own.halo))
	transfers := haloTransfers(own, packed, arrived)
	return func() error {
		for k, j := range wanted {
			packed[k] = p.x[j]
		}
		err := l.Exchange(transfers...)
		copy(p.x[own.colHi-own.colLo:], arrived)
		p.multiply(0, len(p.y))
		return err
	}
}

// wanted lists the entries of its own x that a part sends, peer by peer.
func (own part) wanted() (entries []int) {
	for _, l := range own.sends {
		for _, j := range l.columns {
			entries = append(entries, j-own.colLo)
		}
	}
	return entries
}

// haloTransfers cuts a part's two buffers into the messages of its peers.
func haloTransfers[T crs.Scalar](own part, packed, arrived []T) (transfers []message.Transfer) {
	for _, l := range own.receives {
		transfers, arrived = append(transfers, message.From(l.peer, arrived[:len(l.columns)])), arrived[len(l.columns):]
	}
	for _, l := range own.sends {
		transfers, packed = append(transfers, message.To(l.peer, packed[:len(l.columns)])), packed[len(l.columns):]
	}
	return transfers
}

// bestOnRanks returns the least time of the slowest rank. The ranks agree on each time, and so on when to stop.
func bestOnRanks(e *message.Link, patience time.Duration, run func() error) (float64, error) {
	best, begin := math.Inf(1), time.Now()
	for runs := 1; ; runs++ {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		agreed, err := message.Max(e, []float64{max(time.Since(start), 1).Seconds(), time.Since(begin).Seconds()})
		if err != nil {
			return 0, err
		}
		if runs > 1 { // the ranks did not start the first together
			best = min(best, agreed[0])
		}
		if runs >= leastRuns && agreed[1] >= patience.Seconds() {
			return best, nil
		}
	}
}

func recordSpMV[T crs.Scalar](b *Bench, name string, a *crs.Matrix[T], parts []part, halo perf.Table, seconds float64) error {
	rows, cols := a.Dims()
	values, links := haloSize(parts)
	c := report.Case{Name: "spmv", Matrix: name, Size: int64(a.NNZ()), Unit: "entries", Parts: len(parts), Timing: report.Timing{Seconds: seconds}}
	return b.add(c, func(c *report.Case) error { return judgeSpMV[T](c, b.Model, rows, cols, values, links, halo) })
}

// judgeSpMV adds up the terms of the bound. The parts share the machine's memory, so arrays count over all of them.
// They exchange so many values over so many links.
func judgeSpMV[T crs.Scalar](c *report.Case, m *perf.Model, rows, cols int, values float64, links int, halo perf.Table) error {
	c.Terms, c.Bytes = nil, 0
	var failures []error
	term := func(name string, seconds float64, err error) {
		c.Terms, failures = append(c.Terms, report.Step{Name: name, Seconds: seconds}), append(failures, err)
	}
	streamed := func(name string, traffic perf.Traffic) {
		work := perf.Work{Traffic: []perf.Traffic{traffic}}
		bound, err := m.Bound(work)
		c.Bytes += report.Count(work.Bytes())
		term(name, bound.Seconds, err)
	}
	value, entries := float64(scalar.Size[T]()), float64(c.Size)
	streamed("row pointers", perf.Traffic{Read: indexBytes * float64(rows+1)})
	streamed("column indices", perf.Traffic{Read: indexBytes * entries})
	streamed("values", perf.Traffic{Read: value * entries})
	streamed("x", perf.Traffic{Read: value * min(float64(cols), entries)})
	streamed("y", perf.Traffic{Written: value * float64(rows)})
	limit := perf.Memory
	latency, err := m.Latency()
	term("launch", latency, err)
	if c.Parts > 1 {
		streamed("pack", perf.Traffic{Read: (indexBytes + value) * values, Written: value * values})
		exchange, err := halo.At(value * values / float64(max(links, 1)))
		term("exchange", exchange, err)
		streamed("unpack", perf.Traffic{Read: value * values, Written: value * values})
		latency += exchange
	}
	sum := 0.0
	for _, t := range c.Terms {
		sum += t.Seconds
	}
	if latency > sum/2 {
		limit = perf.Latency
	}
	c.Flops = report.Count(2 * entries)
	if scalar.IsComplex[T]() {
		c.Flops *= 4
	}
	c.SetBound(sum, limit)
	return errors.Join(failures...)
}

// RecordSpMV adds the case of a product with all of a.
func (b *Bench) RecordSpMV(name string, a *crs.Matrix[float64], seconds float64) error {
	return recordSpMV(b, name, a, make([]part, 1), nil, seconds)
}
