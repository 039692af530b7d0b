// Package sweep times dense products and triangular solves over a range of sizes, on the host or a GPU.
package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/gemm"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/measure/machine"
	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

const (
	// A size is timed at least leastRuns times, the first of which warms the caches, and for leastTime.
	leastRuns = 4
	leastTime = 300 * time.Millisecond
	// tolerance is the relative difference between two results at which a check fails.
	tolerance = 1e-10
)

// A Sweep is C = C - A B for the command gemm, or B = inv(U) B for trsm, with m from First to Last.
type Sweep struct {
	Command           string
	Trans             string // n or t for each operand
	First, Last, Step int
	K                 int // the inner size, or the columns of B; m unless KGiven
	KGiven            bool
	Tile              int  // zero chooses one for each size
	Check, GPU        bool // Check compares each result with gonum's
	Machine           *machine.Source

	// Begin is told what all results share, before the first is measured. Each gets them in turn.
	Begin func(Result)
	Each  func(Result) error
}

// A Result is the rates of one size.
type Result struct {
	Schema       int      `json:"schema"`
	Command      string   `json:"command"`
	M            int      `json:"m"`
	N            int      `json:"n"`
	K            int      `json:"k"`
	Threads      int      `json:"threads"`
	Kernel       string   `json:"kernel"`
	Device       string   `json:"device,omitempty"`
	GFlops       float64  `json:"gflops"`
	SerialGFlops float64  `json:"serial_gflops"`
	PeakGFlops   float64  `json:"peak_gflops"`
	Error        *float64 `json:"relative_error,omitempty"`
}

// Run checks the range, and measures each size of it.
func (s *Sweep) Run(ctx context.Context) error {
	switch {
	case s.Command == "gemm" && !slices.Contains([]string{"nn", "nt", "tn", "tt"}, s.Trans):
		return input.Usagef("--trans is %q; expected nn, nt, tn or tt", s.Trans)
	case s.Command == "trsm" && s.Trans != "n" && s.Trans != "t":
		return input.Usagef("--trans is %q; expected n or t", s.Trans)
	case s.First < 1 || s.Last < s.First || s.Step < 1 || s.Tile < 0 || s.KGiven && s.K < 1:
		return input.Usagef("expected 1 <= --mmin <= --mmax, and --minc, --k and --mb of 1 or more")
	}
	largest := float64(s.Last - (s.Last-s.First)%s.Step)
	if needed, available, ok := memory.Fits(8 * 5 * largest * max(largest, float64(s.K))); !ok {
		return &crs.LimitError{What: "the largest size", Needed: needed, Available: available}
	}
	if s.GPU {
		return s.runOnGPU(ctx)
	}
	name, err := kernel.Selected()
	if err != nil {
		return err
	}
	model, err := s.Machine.Load(ctx)
	if err != nil {
		return err
	}
	return s.eachSize(Result{Threads: s.Machine.Threads, Kernel: name, PeakGFlops: model.PeakDouble / 1e9},
		func(p *problem, r *Result) error { return s.measure(ctx, p, r) })
}

func (s *Sweep) eachSize(shared Result, measure func(*problem, *Result) error) error {
	shared.Schema, shared.Command = report.Schema, s.Command
	s.Begin(shared)
	for i := range (s.Last-s.First)/s.Step + 1 {
		r, m := shared, s.First+i*s.Step
		r.M, r.N, r.K = m, m, cmp.Or(s.K, m)
		if err := measure(newProblem(m, r.K, s.Trans), &r); err != nil {
			return err
		}
		if err := s.Each(r); err != nil {
			return err
		}
	}
	return nil
}

// measure times a problem serially and by blocks, and checks both if asked.
func (s *Sweep) measure(ctx context.Context, p *problem, r *Result) (err error) {
	check := func() error { return nil }
	if s.Check {
		want := p.byGonum()
		check = func() error { return r.compare(p.out.Data, want, "the result differs from gonum's") }
	}
	if r.SerialGFlops, err = p.rate(ctx, 1, 0, leastRuns, leastTime, check); err == nil {
		r.GFlops, err = p.rate(ctx, r.Threads, s.Tile, leastRuns, leastTime, check)
	}
	return err
}

// compare raises the result's error to the relative difference of two matrices, and fails beyond the tolerance.
func (r *Result) compare(got, want []float64, failure string) error {
	scale := max(math.SmallestNonzeroFloat64, vectors.Norms(nil, vectors.Vector(want))[0])
	r.Error = cmp.Or(r.Error, new(0.0))
	if *r.Error = max(*r.Error, vectors.LargestDifference(got, want)/scale); !(*r.Error <= tolerance) {
		return fmt.Errorf("at m = %d %s by %.1e", r.M, failure, *r.Error)
	}
	return nil
}

// A problem is one size of a sweep. It updates out, from the values of start.
type problem struct {
	flops      float64
	start, out crs.Dense[float64]
	operands   []operand // A and B, or U
}

// newProblem returns a product if trans has two letters, and else a solve.
func newProblem(m, k int, trans string) *problem {
	flops := float64(m) * float64(m) * float64(k)
	if len(trans) == 2 {
		return &problem{2 * flops, random(m, m, 3), random(m, m, 3), []operand{newOperand(m, k, trans[0], 1), newOperand(k, m, trans[1], 2)}}
	}
	u := newOperand(m, m, trans[0], 1)
	for i := range m {
		u.Stored.Data[i*m+i] = float64(m + 1)
	}
	return &problem{flops, random(m, k, 2), random(m, k, 2), []operand{u}}
}

func (p *problem) isSolve() bool { return len(p.operands) == 1 }

// rate returns the best GFLOP/s of some runs. It calls check after the first, when out holds the result.
func (p *problem) rate(ctx context.Context, threads, tile, runs int, patience time.Duration, check func() error) (best float64, err error) {
	engine, err := gemm.New[float64](gemm.WithThreads(threads), gemm.WithTile(tile))
	for run, begin := 0, time.Now(); err == nil && (run < runs || time.Since(begin) < patience); run++ {
		if run == 0 || p.isSolve() { // solves on solves would vanish
			copy(p.out.Data, p.start.Data)
		}
		start := time.Now()
		if p.isSolve() {
			err = engine.TRSM(ctx, p.out, 1, gemm.Left, gemm.Triangular[float64]{Operand: p.operands[0].own(), Stored: crs.Upper})
		} else {
			err = engine.GEMM(ctx, p.out, -1, p.operands[0].own(), p.operands[1].own(), 1)
		}
		if best = max(best, p.flops/float64(max(1, time.Since(start).Nanoseconds()))); err == nil && run == 0 {
			err = check()
		}
	}
	return best, err
}

// byGonum returns the entries of the result.
func (p *problem) byGonum() []float64 {
	out, a := general(vectors.Clone(p.start)), p.operands[0]
	if p.isSolve() {
		blas64.Trsm(blas.Left, a.trans(), 1, blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: out.Rows, Stride: out.Rows, Data: a.Stored.Data}, out)
	} else {
		blas64.Gemm(a.trans(), p.operands[1].trans(), -1, general(a.Stored), general(p.operands[1].Stored), 1, out)
	}
	return out.Data
}

// An operand is a matrix by rows, or its transpose.
type operand struct {
	Stored     crs.Dense[float64]
	Transposed bool
}

func newOperand(rows, cols int, trans byte, seed uint64) operand {
	if trans == 't' {
		rows, cols = cols, rows
	}
	return operand{random(rows, cols, seed), trans == 't'}
}

func (o operand) own() gemm.Operand[float64] {
	if o.Transposed {
		return gemm.Transposed(o.Stored)
	}
	return gemm.Plain(o.Stored)
}

func (o operand) trans() blas.Transpose {
	if o.Transposed {
		return blas.Trans
	}
	return blas.NoTrans
}

// random returns entries that are uniform in (-1, 1), and the same in every run.
func random(rows, cols int, seed uint64) crs.Dense[float64] {
	values, rng := memory.Uninitialized[float64](rows*cols), rand.New(rand.NewPCG(seed, 0))
	for i := range values {
		values[i] = 2*rng.Float64() - 1
	}
	return crs.Dense[float64]{Rows: rows, Cols: cols, Stride: cols, Data: values}
}

func general(d crs.Dense[float64]) blas64.General {
	return blas64.General{Rows: d.Rows, Cols: d.Cols, Stride: d.Stride, Data: d.Data}
}
