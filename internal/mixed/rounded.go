package mixed

import (
	"context"
	"errors"
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/refine"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// A singleFactor is a factor in single precision that takes and gives doubles.
type singleFactor[T Double, F any] interface {
	Factorize(ctx context.Context, system refine.System[T]) (F, error)
	Solve(ctx context.Context, r crs.Dense[T]) error
}

var errRange = errors.New("the values do not fit in single precision")

const (
	// leastSingle is the least magnitude whose rounding errors are still normal numbers in single precision.
	leastSingle = 0x1p-126 * 0x1p24
	// blockColumns right-hand sides are rounded at a time.
	blockColumns = 48
)

// rounded is a factor of the matrix rounded to S.
type rounded[T Double, S scalar.Number, F any] struct {
	build  Build[S, F]
	matrix *crs.Matrix[S]
	factor Factor[S]
	facts  F
	// exponent is that of the root of the largest entry. A right-hand side of that size has a solution of about the
	// reciprocal size, so both are far from the ends of the range.
	exponent int
}

func (r *rounded[T, S, F]) Factorize(ctx context.Context, system refine.System[T]) (facts F, err error) {
	if r.matrix == nil {
		if r.matrix, err = crs.FromPattern(system.Matrix.Pattern(), make([]S, system.Matrix.NNZ())); err != nil {
			return facts, err
		}
	}
	if !r.round(system) {
		return facts, errRange
	}
	if r.factor != nil {
		return r.facts, r.factor.Refactorize(ctx, r.matrix)
	}
	factor, facts, err := r.build(ctx, r.matrix)
	if err == nil {
		r.factor, r.facts = factor, facts
	}
	return facts, err
}

// round copies the values, and reports whether they fit. An entry may underflow, but not a whole row.
func (r *rounded[T, S, F]) round(system refine.System[T]) bool {
	start, _ := system.Matrix.Pattern().Arrays()
	src, dst := scalar.Parts[float64](system.Matrix.Values()), scalar.Parts[float32](r.matrix.Values())
	parts, largest := scalar.Size[T]()/8, 0.0
	for i := range len(start) - 1 {
		var bits uint64 // of magnitudes, which sort as integers, with NaN last
		for p := parts * start[i]; p < parts*start[i+1]; p++ {
			dst[p], bits = float32(src[p]), max(bits, math.Float64bits(src[p])&^(1<<63))
		}
		size := math.Float64frombits(bits)
		if size != 0 && !(size >= leastSingle && size <= math.MaxFloat32) {
			return false
		}
		largest = max(largest, size)
	}
	_, r.exponent = math.Frexp(math.Sqrt(largest))
	return true
}

// Solve overwrites B with an approximation to inv(A) B. One that overflows in single precision comes back as zero,
// which refinement sees as a stall.
func (r *rounded[T, S, F]) Solve(ctx context.Context, b crs.Dense[T]) error {
	if b.Rows == 0 {
		return nil
	}
	work := crs.NewDense[S](b.Rows, min(b.Cols, blockColumns))
	for lo := 0; lo < b.Cols; lo += blockColumns {
		block := refine.Columns(b, lo, min(b.Cols, lo+blockColumns))
		work.Cols = block.Cols
		scales := r.scales(block)
		convert[float32, float64](work, block, scales)
		if err := r.factor.SolveMany(ctx, work, work); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			clear(work.Data)
		}
		for j, scale := range scales {
			scales[j] = 1 / scale
		}
		convert[float64, float32](block, work, scales)
	}
	return nil
}

// scales returns, for each real column of B, the power of two that brings it into range.
func (r *rounded[T, S, F]) scales(b crs.Dense[T]) []float64 {
	parts := scalar.Size[T]() / 8
	data, sizes := scalar.Parts[float64](b.Data), make([]float64, parts*b.Cols)
	for i := range b.Rows {
		for j, x := range data[i*parts*b.Stride:][:len(sizes)] {
			if x = math.Abs(x); x > sizes[j] {
				sizes[j] = x
			}
		}
	}
	for j := 0; j < len(sizes); j += parts {
		_, exponent := math.Frexp(max(sizes[j], sizes[j+parts-1]))
		scale := math.Ldexp(1, min(max(r.exponent-exponent, -1022), 1022))
		sizes[j], sizes[j+parts-1] = scale, scale
	}
	return sizes
}

// convert sets dst to src, with each real column scaled. To and From are their precisions.
func convert[To, From scalar.Real, D, S scalar.Number](dst crs.Dense[D], src crs.Dense[S], scales []float64) {
	to, from, parts := scalar.Parts[To](dst.Data), scalar.Parts[From](src.Data), len(scales)/src.Cols
	for i := range src.Rows {
		row := to[i*parts*dst.Stride:][:len(scales)]
		for j, x := range from[i*parts*src.Stride:][:len(scales)] {
			row[j] = To(float64(x) * scales[j])
		}
	}
}
