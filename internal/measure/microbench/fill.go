package microbench

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/perf"
)

const maxRank = 8

// A view sees a slice as an array of any rank: element (i, j, ...) is at i*view[0].Stride + j*view[1].Stride + ...
type view []dimension

type dimension struct{ Extent, Stride int }

// columnMajor returns a view of n values whose first index is the fastest. It deals n's prime factors out to the extents.
func columnMajor(n, rank int) view {
	v := slices.Repeat(view{{Extent: 1}}, rank)
	for prime, turn := 2, 0; n > 1; prime++ {
		for ; n%prime == 0; n, turn = n/prime, turn+1 {
			v[turn%rank].Extent *= prime
		}
	}
	stride := 1
	for i := range v {
		v[i].Stride, stride = stride, stride*v[i].Extent
	}
	return v
}

func rowMajor(n, rank int) view {
	v := columnMajor(n, rank)
	slices.Reverse(v)
	return v
}

func (v view) size() int {
	n := 1
	for _, d := range v {
		n *= d.Extent
	}
	return n
}

// Collapsed returns the same elements in the order of memory, with dimensions merged where one continues another.
func (v view) Collapsed() view {
	sorted := slices.SortedFunc(slices.Values(v), func(a, b dimension) int { return cmp.Compare(a.Stride, b.Stride) })
	merged := view{{1, 1}}
	for _, d := range sorted {
		switch last := &merged[len(merged)-1]; {
		case d.Extent == 1:
		case last.Extent == 1:
			*last = d
		case d.Stride == last.Extent*last.Stride:
			last.Extent *= d.Extent
		default:
			merged = append(merged, d)
		}
	}
	return merged
}

// offset returns the place of the k-th element, counted with the first index fastest.
func (v view) offset(k int) (offset int) {
	for _, d := range v {
		offset, k = offset+k%d.Extent*d.Stride, k/d.Extent
	}
	return offset
}

// fill sets the elements of a view in one launch, a run of its fastest dimension at a time.
func (v view) fill(w *task.Worker, probes *probe.Set, data []float64, value float64) {
	v = v.Collapsed()
	inner := v[0]
	probe.Split(w, v.size(), func(_, lo, hi int) {
		for count := 0; lo < hi; lo += count {
			count = min(hi-lo, inner.Extent-lo%inner.Extent)
			run := data[v.offset(lo):][:(count-1)*inner.Stride+1]
			if inner.Stride == 1 {
				probes.Fill(run, value)
				continue
			}
			for i := 0; i < len(run); i += inner.Stride {
				run[i] = value
			}
		}
	})
}

// A FillCase sets every Step-th value through a view, or by a raw loop if it has none.
type FillCase struct {
	Name    string
	View    view
	Step    int
	seconds float64
}

// FillCases returns the cases of the fill benchmark on n values.
func FillCases(n int) []FillCase {
	cases := []FillCase{{Name: "raw loop", Step: 1}}
	for rank := 1; rank <= maxRank; rank++ {
		cases = append(cases,
			FillCase{Name: fmt.Sprintf("rank %d row-major", rank), View: rowMajor(n, rank), Step: 1},
			FillCase{Name: fmt.Sprintf("rank %d column-major", rank), View: columnMajor(n, rank), Step: 1})
	}
	strided := rowMajor(n, 3)
	strided[2] = dimension{strided[2].Extent / 2, 2}
	return append(cases, FillCase{Name: "rank 3 strided", View: strided, Step: 2})
}

// Fill sets n doubles by a raw loop, as arrays of each rank and layout, and through a strided view. n is even.
func (b *Bench) Fill(ctx context.Context, n int) error {
	return b.withValues(float64(n), func(w *task.Worker, data []float64) error {
		cases, value := FillCases(n), 0.0
		// The cases take turns, so that they meet the same noise.
		for round, begin := 0, time.Now(); round < leastRuns || time.Since(begin) < b.Patience*time.Duration(2*len(cases)); round++ {
			for i := range cases {
				c := &cases[i]
				value++
				seconds := max(timed(func() { c.run(w, b.Probes, data, value) }), 1).Seconds()
				if ctx.Err() != nil || round == 0 && !c.hasSet(w, data, value) {
					return failedCheck(ctx, "%s set the wrong values", c.Name)
				}
				c.seconds = min(cmp.Or(c.seconds, seconds), seconds)
			}
		}
		work := perf.Work{Traffic: []perf.Traffic{{Written: 8 * float64(n)}}} // the strided view too writes every line
		for _, c := range cases {
			if c.View != nil && c.Step == 1 {
				b.Writes = append(b.Writes, perf.Point{Size: 8 * int64(n), Seconds: c.seconds})
			}
			if err := b.Record(report.Case{Name: c.Name, Size: int64(n / c.Step), Unit: "values"}, c.seconds, work); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *FillCase) run(w *task.Worker, probes *probe.Set, data []float64, value float64) {
	if c.View == nil {
		probe.Split(w, len(data), func(_, lo, hi int) { rawFill(data[lo:hi], value) })
	} else {
		c.View.fill(w, probes, data, value)
	}
}

// hasSet reports whether just the case's elements have the value. Its step is a power of two.
func (c *FillCase) hasSet(w *task.Worker, data []float64, value float64) bool {
	return worst(w, len(data), func(lo, hi int) float64 {
		for i := lo; i < hi; i++ {
			if (data[i] == value) != (i&(c.Step-1) == 0) {
				return 1
			}
		}
		return 0
	}) == 0
}

func rawFill(data []float64, value float64) {
	for i := range data {
		data[i] = value
	}
}
