package gemm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho/gemm"
)

// A blasCall updates the m x n matrix c.
type blasCall struct {
	name string
	run  func(impl blas.Float64, c []float64)
}

// blasCalls are every form of every routine that takes this shape. Off its diagonal, A is about so large.
func blasCalls(m, n, k int, size float64) (calls []blasCall, c []float64) {
	rng := rand.New(rand.NewPCG(5, 5))
	random := func(rows, cols int, size float64) []float64 {
		x := make([]float64, rows*cols)
		for i := range x {
			x[i] = size * rng.Float64()
		}
		for i := range min(rows, cols) {
			x[i*cols+i] = 1
		}
		return x
	}
	add := func(run func(blas.Float64, []float64), format string, args ...any) {
		calls = append(calls, blasCall{fmt.Sprintf("%dx%dx%d/", m, n, k) + fmt.Sprintf(format, args...), run})
	}
	a, b := random(m, k, size), random(k, n, 1)
	for tA, lda := range map[blas.Transpose]int{blas.NoTrans: k, blas.Trans: m} {
		for tB, ldb := range map[blas.Transpose]int{blas.NoTrans: n, blas.Trans: k} {
			add(func(impl blas.Float64, c []float64) { impl.Dgemm(tA, tB, m, n, k, 2, a, lda, b, ldb, -1, c, n) }, "gemm%c%c", tA, tB)
		}
		for _, ul := range []blas.Uplo{blas.Lower, blas.Upper} {
			if m == n {
				add(func(impl blas.Float64, c []float64) { impl.Dsyrk(ul, tA, n, k, 2, a, lda, -1, c, n) }, "syrk%c%c", ul, tA)
			}
			for side, order := range map[blas.Side]int{blas.Left: m, blas.Right: n} {
				if order == k {
					a := random(k, k, size)
					add(func(impl blas.Float64, c []float64) { impl.Dtrsm(side, ul, tA, blas.NonUnit, m, n, -1, a, k, c, n) }, "trsm%c%c%c", side, ul, tA)
				}
			}
		}
	}
	return calls, random(m, n, 1)
}

func newBLAS(t testing.TB) blas.Float64 {
	impl, err := gemm.NewBLAS()
	if err != nil {
		t.Fatal(err)
	}
	return impl
}

// An Engine allocates its schedule, and gonum nothing at these sizes.
func TestBLASLeavesSmallThinAndSparseCallsToGonum(t *testing.T) {
	impl := newBLAS(t)
	for _, s := range []struct {
		m, n, k int
		size    float64
		engine  bool
	}{{3, 3, 3, 1e-3, false}, {1, 60, 60, 1e-3, false}, {2, 2, 5000, 1e-3, false}, {30, 30, 1, 1e-3, false}, {64, 64, 64, 0, false}, {64, 64, 64, 1e-3, true}, {70, 70, 70, 1e-3, true}} {
		calls, c := blasCalls(s.m, s.n, s.k, s.size)
		for _, call := range calls {
			got, want := slices.Clone(c), slices.Clone(c)
			call.run(impl, got)
			call.run(gonum.Implementation{}, want)
			if !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%s differs from gonum's", call.name)
			}
			_, portable := impl.(gonum.Implementation)
			if engine := testing.AllocsPerRun(1, func() { call.run(impl, got) }) > 0; engine != (s.engine && !portable) {
				t.Errorf("%s with entries of %g: the engine ran: %v", call.name, s.size, engine)
			}
		}
	}
}

func BenchmarkBLASAgainstGonum(b *testing.B) {
	for _, s := range [][3]int{
		{3, 3, 3}, {16, 16, 32}, {32, 32, 32}, {64, 64, 64}, {16, 1, 32}, {16, 48, 4}, {32, 16, 16}, {64, 1, 64}, {16, 256, 16},
		{1, 1000, 1000}, {1000, 1, 1000}, {1000, 1000, 4}, {1000, 1000, 32}, {16, 16, 10000}, {500, 500, 500},
	} {
		calls, c := blasCalls(s[0], s[1], s[2], 1e-3)
		for _, call := range calls {
			for name, impl := range map[string]blas.Float64{"tacho": newBLAS(b), "gonum": gonum.Implementation{}} {
				b.Run(call.name+"/"+name, func(b *testing.B) {
					for c := slices.Clone(c); b.Loop(); {
						call.run(impl, c)
					}
				})
			}
		}
	}
}
