package engine

import (
	"errors"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// leastSingle is the least magnitude whose rounding errors are still normal numbers in single precision.
	leastSingle = 0x1p-126 * 0x1p24
	// roundedColumns right-hand sides are rounded at a time.
	roundedColumns = 48
	// roundedRows of the matrix repay a task.
	roundedRows = 1 << 15
)

// rounded is a matrix in S, the single precision of T.
type rounded[T, S crs.Scalar] struct {
	matrix  *crs.Matrix[S]
	largest float64 // part of an entry
}

// A Rounder is shares that can be rounded where they lie. Their copy lasts until it is rounded again or dropped.
type Rounder[S crs.Scalar] interface {
	// Round returns the copy, and the most of any rank's [Round].
	Round() (single refine.Shares[S], largest float64)
	DropRounded()
}

// round copies the values, and reports whether they fit.
func (r *rounded[T, S]) round(a refine.System[T], threads int) (single refine.System[S], fits bool) {
	if single.Form = a.Form; a.Shares != nil {
		single.Shares, r.largest = a.Shares.(Rounder[S]).Round()
	} else {
		r.matrix, r.largest = Round(r.matrix, a.Matrix, threads)
		single.Matrix = r.matrix
	}
	return single, !math.IsInf(r.largest, 1)
}

// Round copies a matrix to its last copy, or to a new one if that is nil. It returns the largest part of an entry, or
// infinity if the values do not fit. An entry may underflow, but not a whole row.
func Round[T, S crs.Scalar](single *crs.Matrix[S], a *crs.Matrix[T], threads int) (_ *crs.Matrix[S], largest float64) {
	if single == nil {
		single, _ = crs.FromPattern(a.Pattern(), make([]S, a.NNZ())) // the lengths agree
	}
	start, _ := a.Pattern().Arrays()
	src, dst := scalar.Parts[float64](a.Values()), scalar.Parts[float32](single.Values())
	parts, tops := scalar.Size[T]()/8, make([]float64, len(start)/roundedRows+1)
	task.Chunks(threads, len(start)-1, roundedRows, func(_, lo, hi int) {
		tops[lo/roundedRows] = roundRows(dst, src, start[lo:hi+1], parts)
	})
	return single, slices.Max(tops)
}

// roundRows returns their largest part, or infinity if one of them does not fit.
func roundRows(dst []float32, src []float64, start []int, parts int) (largest float64) {
	for i := range len(start) - 1 {
		var bits uint64 // of magnitudes, which sort as integers, with NaN last
		for p := parts * start[i]; p < parts*start[i+1]; p++ {
			dst[p], bits = float32(src[p]), max(bits, math.Float64bits(src[p])&^(1<<63))
		}
		size := math.Float64frombits(bits)
		if size != 0 && !(size >= leastSingle && size <= math.MaxFloat32) {
			return math.Inf(1)
		}
		largest = max(largest, size)
	}
	return largest
}

// SolveRounded approximates X by a solve in S with a matrix that had that largest part of an entry. A solution that overflows
// there comes back as zero, which refinement sees as a stall. The peers may be nil.
func SolveRounded[T, S crs.Scalar](x, b crs.Dense[T], largest float64, peers refine.Peers, solve func(x, b crs.Dense[S]) error) error {
	if b.Rows == 0 {
		return nil
	}
	width := min(b.Cols, roundedColumns)
	from := crs.NewDense[S](max(x.Rows, b.Rows), width)
	to := from
	from.Rows, to.Rows = b.Rows, x.Rows
	for lo := 0; lo < b.Cols; lo += width {
		hi := min(b.Cols, lo+width)
		from.Cols, to.Cols = hi-lo, hi-lo
		scales := columnScales(vectors.Columns(b, lo, hi), largest, peers)
		convert[float32, float64](from, vectors.Columns(b, lo, hi), scales)
		if err := solve(to, from); errors.Is(err, factor.ErrOverflow) {
			clear(to.Data)
		} else if err != nil {
			return err
		}
		for j, scale := range scales {
			scales[j] = 1 / scale
		}
		convert[float64, float32](vectors.Columns(x, lo, hi), to, scales)
	}
	return nil
}

// columnScales returns, for each real column of B, the power of two that brings it to the root of the matrix's largest entry.
// Its solution is then of about the reciprocal size, so both are far from the ends of the range.
func columnScales[T crs.Scalar](b crs.Dense[T], largest float64, peers refine.Peers) []float64 {
	_, root := math.Frexp(math.Sqrt(largest))
	parts := scalar.Size[T]() / 8
	data, sizes := scalar.Parts[float64](b.Data), make([]float64, parts*b.Cols)
	for i := range b.Rows {
		for j, x := range data[i*parts*b.Stride:][:len(sizes)] {
			if x = math.Abs(x); x > sizes[j] {
				sizes[j] = x
			}
		}
	}
	if peers != nil {
		sizes = peers.Max(sizes...)
	}
	for j := 0; j < len(sizes); j += parts {
		_, exponent := math.Frexp(max(sizes[j], sizes[j+parts-1]))
		scale := math.Ldexp(1, min(max(root-exponent, -1022), 1022))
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
