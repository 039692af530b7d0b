package tacho_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func check(t testing.TB, err error) bool {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
	return err == nil
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func fails[E error](t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[E](err); !ok {
		t.Errorf("got %v, want a %T", err, *new(E))
	}
}

func wraps(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
}

// symmetric returns the whole matrix of one triangle, given as row, column and value from 1.
func symmetric(n int, entries ...float64) *crs.Matrix[float64] {
	var rows, cols []int
	var values []float64
	for e := range slices.Chunk(entries, 3) {
		rows, cols, values = append(rows, int(max(e[0], e[1]))-1), append(cols, int(min(e[0], e[1]))-1), append(values, e[2])
	}
	return must(must(crs.FromTriplets(n, n, rows, cols, values)).Hermitian(crs.Lower))
}

// times returns A X, summed in double precision.
func times[T crs.Scalar](a *crs.Matrix[T], x crs.Dense[T]) crs.Dense[T] {
	start, columns := a.Pattern().Arrays()
	b := crs.NewDense[T](len(start)-1, x.Cols)
	for k := range b.Data {
		var sum complex128
		for p := start[k/b.Cols]; p < start[k/b.Cols+1]; p++ {
			sum += scalar.Complex(a.Values()[p]) * scalar.Complex(x.Data[columns[p]*x.Stride+k%b.Cols])
		}
		b.Data[k] = scalar.From[T](sum)
	}
	return b
}

// spectrum has gonum work on [Re A, -Im A; Im A, Re A], which has each eigenvalue of A twice. The condition is in the 1-norm.
func spectrum[T crs.Scalar](a *crs.Matrix[T]) (logDet float64, negative int, condition float64) {
	n, _ := a.Dims()
	embedded := mat.NewDense(2*n, 2*n, nil)
	for k := range n * n {
		i, j := k/n, k%n
		z := scalar.Complex(a.At(i, j))
		embedded.Set(i, j, real(z))
		embedded.Set(n+i, n+j, real(z))
		embedded.Set(n+i, j, imag(z))
		embedded.Set(i, n+j, -imag(z))
	}
	var eigen mat.EigenSym
	eigen.Factorize(mat.NewSymDense(2*n, embedded.RawMatrix().Data), false)
	for _, value := range eigen.Values(nil) {
		if value < 0 {
			negative++
		}
	}
	logDet, _ = mat.LogDet(embedded)
	norm := func(m mat.Matrix) (largest float64) {
		for j := range n {
			sum := 0.0
			for i := range n {
				sum += math.Hypot(m.At(i, j), m.At(n+i, j))
			}
			largest = max(largest, sum)
		}
		return largest
	}
	var inverse mat.Dense
	_ = inverse.Inverse(embedded) // it only warns of a large condition
	return logDet / 2, negative / 2, norm(embedded) * norm(&inverse)
}
