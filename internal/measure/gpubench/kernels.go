package gpubench

import (
	"context"
	"fmt"
	"math"
	"math/bits"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/measure/microbench"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/perf"
)

// A Bench adds cases on a device to a [microbench.Bench], whose model is the device's.
type Bench struct {
	*microbench.Bench
	Device *cuda.Device
}

func (b Bench) run(ctx context.Context, body func(*session)) error {
	return run(ctx, b.Device, b.Patience, body)
}

func tabulate[E any](n int, at func(int) E) []E {
	values := make([]E, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

// Fill is [microbench.Bench.Fill].
func (b Bench) Fill(ctx context.Context, n int) error {
	return b.run(ctx, func(s *session) {
		data, host := s.allocate(n), make([]float64, n)
		for i, v := range microbench.FillCases(n) {
			value, count := float64(i+1), n/v.Step
			args := [4 + 8 + 8]word{data, word(count), word(math.Float64bits(value))}
			if v.View != nil {
				for d, dimension := range v.View.Collapsed() {
					args[3], args[4+d], args[12+d] = word(d+1), word(dimension.Extent), word(dimension.Stride)
				}
			}
			seconds := s.best(nil, launcher(s, "fill", blocksFor((count+3)/4), args))
			if cuda.Download(s.Device, host, data); s.failed() {
				return
			}
			right := true
			for k, x := range host {
				right = right && (x == value) == (k&(v.Step-1) == 0)
			}
			s.check(right, "%s set the wrong values", v.Name)
			s.Fail(b.Record(report.Case{Name: v.Name, Size: int64(count), Unit: "values"}, seconds, perf.Work{Traffic: []perf.Traffic{{Written: 8 * float64(n)}}}))
		}
	})
}

// HexGrad is [microbench.Bench.HexGrad].
func (b Bench) HexGrad(ctx context.Context, minLog, maxLog int) error {
	const lanes, values, flops, tolerance = 32, probe.CellValues, 318, 1e-5
	packed := func(i int) int { return (i/values/lanes*values+i%values)*lanes + i/values%lanes }
	plain, nodes, want := make([]float64, values<<maxLog), make([]float64, values<<maxLog), make([]float32, values<<maxLog)
	for i := range plain {
		plain[i] = microbench.Coordinate(i/values, i%values/3, i%3)
		nodes[packed(i)] = plain[i]
	}
	probe.Named("go").HexGrad(want, plain)
	return b.run(ctx, func(s *session) {
		in, out := upload(s, nodes), s.allocate(len(nodes)/2)
		for cells := 1 << minLog; cells <= 1<<maxLog; cells *= 2 {
			s.main.Set(out, 0xff, 4*int64(values*cells))
			seconds := s.best(nil, launcher(s, "hexgrad", blocksFor(cells), [...]word{out, in, word(cells)}))
			got, wrong, n := download[float32](s, out, values*cells), 0.0, float64(cells)
			for i := range got {
				wrong = max(wrong, math.Abs(float64(got[packed(i)]-want[i])))
			}
			s.check(wrong <= tolerance, "the gradients of %d cells differ from the host's by %.1e", cells, wrong)
			s.Fail(b.Record(report.Case{Name: "hexgrad", Size: int64(cells), Unit: "elements"}, seconds,
				perf.Work{Flops: flops * n, Traffic: []perf.Traffic{{Read: 8 * values * n, Written: 4 * values * n}}}))
		}
	})
}

// GramSchmidt is [microbench.Bench.GramSchmidt]. Its steps are one graph, and so one launch.
func (b Bench) GramSchmidt(ctx context.Context, minLog, maxLog int) error {
	const columns, tolerance = 32, 1e-12
	all := tabulate(columns<<maxLog, microbench.Noise)
	return b.run(ctx, func(s *session) {
		original, q, r, dots := upload(s, all), s.allocate(len(all)), s.allocate(columns*columns), s.allocate(2*columns*s.Multiprocessors)
		for rows := 1 << minLog; rows <= 1<<maxLog && !s.failed(); rows *= 2 {
			steps := s.owner.Capture(func() {
				for j := -1; j < columns; j++ {
					launcher(s, "gramschmidt", s.residentBlocks(rows, 1), [...]word{q, r, dots, word(rows), word(j)})()
				}
			})
			seconds := s.best(launcher(s, "copy", blocksFor(columns*rows/2), [...]word{q, original, word(columns * rows)}), func() { s.main.Replay(steps) })

			// By rows, the device's columns are A' and Q'.
			qt := mat.NewDense(columns, rows, download[float64](s, q, columns*rows))
			var gram, product mat.Dense
			gram.Mul(qt, qt.T())
			product.Mul(mat.NewDense(columns, columns, download[float64](s, r, columns*columns)).T(), qt)
			identity := make([]float64, columns*columns)
			work := perf.Work{Flops: 2 * float64(rows) * columns * columns, Traffic: []perf.Traffic{{Read: 8 * columns * float64(rows)}}}
			for j := range columns {
				identity[j*columns+j] = 1
				work.Traffic = append(work.Traffic, perf.Traffic{Written: 8 * float64((columns-j)*rows)})
			}
			orthogonality, residual := vectors.LargestDifference(gram.RawMatrix().Data, identity), vectors.LargestDifference(product.RawMatrix().Data, all)
			s.check(max(orthogonality, residual) <= tolerance, "at %d rows, |Q'Q - I| is %.1e and |QR - A| is %.1e", rows, orthogonality, residual)
			s.Fail(b.Record(report.Case{Name: "gramschmidt", Size: int64(rows), Unit: "rows"}, seconds, work))
		}
	})
}

// Histogram is [microbench.Bench.Histogram].
func (b Bench) Histogram(ctx context.Context, minLog, maxLog int) error {
	const pairs = 16 * 16
	all := tabulate(1<<maxLog, func(i int) uint8 { return uint8(8 * (1 + microbench.Noise(i))) })
	return b.run(ctx, func(s *session) {
		values, table := upload(s, all), s.allocate(pairs)
		for n := 1 << minLog; n <= len(all) && !s.failed(); n *= 4 {
			seconds := s.best(func() { s.main.Set(table, 0, 8*pairs) }, launcher(s, "histogram", s.residentBlocks(n/16, 4), [...]word{table, values, word(n)}))
			var want [pairs]int64
			for i := range n - 1 {
				want[16*all[i]+all[i+1]]++
			}
			s.check([pairs]int64(download[int64](s, table, pairs)) == want, "the counts of %d pairs differ from the host's", n-1)
			s.Fail(b.Record(report.Case{Name: "histogram", Size: int64(n), Unit: "values"}, seconds, perf.Work{Traffic: []perf.Traffic{{Read: float64(n)}}}))
		}
	})
}

// Atomic is [microbench.Bench.Atomic], with a thread in each of 64 blocks. The updates are a multiple of 128.
func (b Bench) Atomic(ctx context.Context, updates int) error {
	return b.run(ctx, func(s *session) {
		atomics[int32](b, s, updates)
		atomics[int64](b, s, updates)
		atomics[float32](b, s, updates)
		atomics[float64](b, s, updates)
	})
}

func atomics[T int32 | int64 | float32 | float64](b Bench, s *session, updates int) {
	const contenders = 64
	typeName, size := fmt.Sprintf("%T", T(0)), float64(cuda.Bytes([]T{0}))
	kernel, counter, taken := s.module.Kernel("update_"+typeName), s.allocate(1), s.allocate(contenders)
	for operation, operationName := range []string{"add", "compare-and-swap", "exchange"} {
		for _, mode := range []struct {
			name            string
			threads, atomic int
		}{{"serial", 1, 0}, {"atomic", contenders, 1}, {"unsynchronized", contenders, 0}} {
			seconds := s.best(func() { s.main.Set(counter, 0, 8) }, func() {
				cuda.Launch(s.main, kernel, cuda.Grid{Blocks: mode.threads, Threads: 1},
					[...]word{counter, taken, word(updates / mode.threads), word(operation), word(mode.atomic)})
			})
			name, reached := operationName+" "+typeName+" "+mode.name, float64(download[T](s, counter, 1)[0])
			for _, x := range download[float64](s, taken, mode.threads) {
				reached += x
			}
			s.check(reached == float64(updates) || mode.name == "unsynchronized", "%s lost updates", name)
			s.Fail(b.Record(report.Case{Name: name, Size: int64(updates), Unit: "updates", Value: new(report.Count(reached)), Expected: new(report.Count(updates))},
				seconds, perf.Work{Traffic: []perf.Traffic{{Written: size * float64(updates), Footprint: size}}}))
		}
	}
}

// SpMV is [microbench.SpMV], on the arrays as package crs has them.
func (b Bench) SpMV(ctx context.Context, name string, a *crs.Matrix[float64]) error {
	rows, cols := a.Dims()
	rowStart, columns := a.Pattern().Arrays()
	x := tabulate(cols, microbench.Operand[float64])
	logLanes := min(5, bits.Len(uint(a.NNZ()/max(1, rows)/8))) // a lane takes four to eight entries of a mean row
	return b.run(ctx, func(s *session) {
		y := s.allocate(rows)
		seconds := s.best(nil, launcher(s, "spmv", max(1, blocksFor(rows<<logLanes)),
			[...]word{y, upload(s, rowStart), upload(s, columns), upload(s, a.Values()), upload(s, x), word(rows), word(logLanes)}))
		if !s.Fail(microbench.CheckProduct(ctx, download[float64](s, y, rows), a, 0)) {
			s.Fail(b.RecordSpMV(name, a, seconds))
		}
	})
}
