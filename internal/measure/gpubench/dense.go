package gpubench

import (
	"context"
	"time"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
)

// densePatience is the least time spent on a dense case.
const densePatience = 50 * time.Millisecond

// An Operand is a matrix by rows and without gaps, or its transpose.
type Operand struct {
	Stored     crs.Dense[float64]
	Transposed bool
}

// upload gives cuBLAS, which goes by columns, the operand's transpose.
func (o Operand) upload(s *session) cuda.Matrix {
	return cuda.Matrix{Data: upload(s, o.Stored.Data), Stride: o.Stored.Stride, Transposed: o.Transposed}
}

// Gemm sets C = C - A B, and returns the least seconds that the device takes for it.
func Gemm(ctx context.Context, d *cuda.Device, c crs.Dense[float64], a, b Operand) (float64, error) {
	k := a.Stored.Cols
	if a.Transposed {
		k = a.Stored.Rows
	}
	return timeDense(ctx, d, c, func(s *session, out cuda.Matrix) func() {
		left, right := b.upload(s), a.upload(s)
		return func() { cuda.Gemm[float64](s.main, c.Cols, c.Rows, k, -1, left, right, 1, out) }
	})
}

// Trsm sets B = inv(U) B, where U is stored as an upper triangle, and returns the least seconds that the device takes for it.
func Trsm(ctx context.Context, d *cuda.Device, b crs.Dense[float64], u Operand) (float64, error) {
	return timeDense(ctx, d, b, func(s *session, out cuda.Matrix) func() {
		l := u.upload(s)
		return func() { cuda.TrsmRight[float64](s.main, b.Cols, b.Rows, l, out) }
	})
}

// timeDense starts each run from the first values of out.
func timeDense(ctx context.Context, d *cuda.Device, out crs.Dense[float64], ready func(*session, cuda.Matrix) func()) (seconds float64, err error) {
	err = run(ctx, d, densePatience, func(s *session) {
		n := len(out.Data)
		first, work := upload(s, append(out.Data[:n:n], 0)), s.allocate(n) // the copy reads pairs
		seconds = s.best(launcher(s, "copy", blocksFor((n+1)/2), [...]word{work, first, word(n)}), ready(s, cuda.Matrix{Data: work, Stride: out.Stride}))
		cuda.Download(d, out.Data, work)
	})
	return seconds, err
}
