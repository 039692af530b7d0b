package refine

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// The passes over a matrix that judge a solution.

// SumRows adds to sums the moduli in each row, times a unit that can keep them from overflowing.
func (s System[T]) SumRows(sums []float64, unit float64) {
	if s.Shares != nil {
		s.Shares.SumRows(sums, unit)
		return
	}
	rows, values, isComplex := s.rows(), s.Matrix.Values(), scalar.IsComplex[T]()
	abs := func(x T) float64 {
		if isComplex {
			return scalar.Abs(x) * unit
		}
		return scalar.Taxicab(x, false) * unit
	}
	ahead := rows.lookAhead()
	for i := range sums {
		if i == ahead.next {
			ahead.advance(sums)
		}
		lo, hi, mirroredLo, mirroredHi := rows.split(i)
		sum := 0.0
		for _, a := range values[lo:hi] {
			sum += abs(a)
		}
		mirrored := values[mirroredLo:mirroredHi]
		for p, j := range rows.columns[mirroredLo:mirroredHi] {
			a := abs(mirrored[p])
			sum, sums[j] = sum+a, sums[j]+a
		}
		sums[i] += sum
	}
}

// A lookAhead prefetches for the columns of the rows to come, if they are scattered. Short rows end in mispredicted branches,
// which keep their cache misses from overlapping.
type lookAhead struct {
	storedRows
	next    int                  // the row at which to advance, or -1
	kernels *kernel.Set[float32] // whose elements are words
	words   *kernel.Fetch[float32]
}

func (r *storedRows) lookAhead() lookAhead {
	const samples, cachedRows = 16, 1 << 15
	far := 0
	for k := 0; k < samples && r.len() > cachedRows; k++ {
		if i := k * (r.len() / samples); r.start[i+1] > r.start[i] && r.columns[r.start[i+1]-1]-r.columns[r.start[i]] > cachedRows {
			far++
		}
	}
	if far < samples/4 {
		return lookAhead{next: -1}
	}
	return lookAhead{*r, 0, kernel.Named[float32](kernel.Names()[0]), &kernel.Fetch[float32]{IndexStep: bits.UintSize / 32}}
}

// advance moves on by some rows, and fetches from sums for those after them.
func (l *lookAhead) advance(sums []float64) {
	const rowsAhead = 16
	l.next = min(l.len(), l.next+rowsAhead)
	columns := l.columns[l.start[l.next]:l.start[min(l.len(), l.next+rowsAhead)]]
	if l.words.Count = len(columns); len(columns) > 0 {
		l.words.Index = (*int32)(unsafe.Pointer(&columns[0])) // the low halves, wherever there are kernels
	}
	fetch(l, sums)
}

// fetch prefetches the entries of x, unless it is nil, in the columns of the last advance.
func fetch[T scalar.Number](l *lookAhead, x []T) {
	if x != nil {
		l.words.Base, l.words.Stride = &scalar.Parts[float32](x)[0], scalar.Size[T]()/4
		l.kernels.Fetch(l.words)
	}
}

// columnsPerTask fill a cache line of doubles.
const columnsPerTask = 8

// threadsFor returns the threads that a product with so many columns is worth.
func (s System[T]) threadsFor(columns, threads int) int {
	if s.Shares != nil || s.Matrix.NNZ()*columns < 1<<18 {
		return 1
	}
	return task.Threads(threads)
}

// Subtract sets R -= A X. Threads take columns, so each sum has one order.
func (s System[T]) Subtract(r, x crs.Dense[T], threads int) {
	if x.Rows == 0 {
		return
	}
	task.Chunks(s.threadsFor(x.Cols, threads), x.Cols, columnsPerTask, func(_, lo, hi int) {
		s.Deduct(vectors.Columns(r, lo, hi), vectors.Columns(x, lo, hi), nil)
	})
}

// Deduct is Subtract on one thread, and also adds |A| |X| to sizes, which are laid out like R, unless they are nil.
func (s System[T]) Deduct(r, x crs.Dense[T], sizes []float64) {
	if s.Shares != nil {
		s.Shares.Deduct(r, x, sizes)
		return
	}
	rows, values, isComplex := s.rows(), s.Matrix.Values(), scalar.IsComplex[T]()
	if s.isPlain(r, x) && sizes == nil {
		s.subtractPlain(r.Data[:r.Rows], x.Data, nil, nil)
		return
	}
	for i := range r.Rows {
		lo, hi, mirroredLo, mirroredHi := rows.split(i)
		columns, mirrored := rows.columns[mirroredLo:mirroredHi], values[mirroredLo:mirroredHi]
		for c := range x.Cols {
			at, size := i*r.Stride+c, 0.0
			sum, own := r.Data[at], x.Data[min(i, x.Rows-1)*x.Stride+c]
			for p := lo; p < hi; p++ {
				term := values[p] * x.Data[rows.columns[p]*x.Stride+c]
				sum, size = sum-term, size+scalar.Taxicab(term, isComplex)
			}
			for p, j := range columns {
				a := mirrored[p]
				term := a * x.Data[j*x.Stride+c]
				if sum, size = sum-term, size+scalar.Taxicab(term, isComplex); isComplex && !s.ComplexSymmetric {
					a = scalar.Conj(a)
				}
				term = a * own
				if r.Data[j*r.Stride+c] -= term; sizes != nil {
					sizes[j*r.Stride+c] += scalar.Taxicab(term, isComplex)
				}
			}
			if r.Data[at] = sum; sizes != nil {
				sizes[at] += size
			}
		}
	}
}

// isPlain reports the commonest case: one real vector, and a matrix that is in this process.
func (s System[T]) isPlain(r, x crs.Dense[T]) bool {
	return r.Stride == 1 && x.Stride == 1 && !scalar.IsComplex[T]() && s.Shares == nil
}

// subtractPlain is Deduct for that. With sizes it does SumRows in the same pass.
func (s System[T]) subtractPlain(r, x []T, sizes, sums []float64) {
	if values := s.Matrix.Values(); scalar.IsSingle[T]() {
		subtractReal(s.rows(), scalar.Parts[float32](values), scalar.Parts[float32](r), scalar.Parts[float32](x), sizes, sums)
	} else {
		subtractReal(s.rows(), scalar.Parts[float64](values), scalar.Parts[float64](r), scalar.Parts[float64](x), sizes, sums)
	}
}

func subtractReal[T scalar.Real](rows *storedRows, values, r, x []T, sizes, sums []float64) {
	if rows.triangle != 0 {
		subtractTriangle(rows, values, r, x, sizes, sums)
		return
	}
	start, columns := rows.start[:len(r)+1], rows.columns[:len(values)]
	for i, sum := range r {
		size, moduli := 0.0, 0.0
		for p := start[i]; p < start[i+1]; p++ {
			term := values[p] * x[columns[p]]
			sum, size, moduli = sum-term, size+math.Abs(float64(term)), moduli+math.Abs(float64(values[p]))
		}
		if r[i] = sum; sizes != nil {
			sizes[i], sums[i] = sizes[i]+size, sums[i]+moduli
		}
	}
}

// subtractTriangle seldom calls, since rows are short.
func subtractTriangle[T scalar.Real](rows *storedRows, values, r, x []T, sizes, sums []float64) {
	start, columns, x := rows.start[:len(r)+1], rows.columns[:len(values)], x[:len(r)]
	upper := rows.triangle == crs.Upper
	ahead := rows.lookAhead()
	for i, sum := range r {
		if i == ahead.next {
			ahead.advance(sizes)
			fetch(&ahead, sums)
			fetch(&ahead, x)
			fetch(&ahead, r)
		}
		p, end := start[i], start[i+1]
		diagonal, own, size, moduli := -1, x[i], 0.0, 0.0
		switch {
		case p < end && upper && columns[p] == i:
			diagonal, p = p, p+1
		case p < end && !upper && columns[end-1] == i:
			diagonal, end = end-1, end-1
		default:
			var lo, hi int
			if lo, hi, p, end = rows.split(i); lo < hi {
				diagonal = lo
			}
		}
		if diagonal >= 0 {
			a := values[diagonal]
			sum, size, moduli = sum-a*own, math.Abs(float64(a*own)), math.Abs(float64(a))
		}
		if sizes == nil {
			for ; p < end; p++ {
				a, j := values[p], columns[p]
				sum, r[j] = sum-a*x[j], r[j]-a*own
			}
		} else {
			for ; p < end; p++ {
				a, j := values[p], columns[p]
				term, image := a*x[j], a*own
				sum, size = sum-term, size+math.Abs(float64(term))
				r[j], sizes[j] = r[j]-image, sizes[j]+math.Abs(float64(image))
				moduli, sums[j] = moduli+math.Abs(float64(a)), sums[j]+math.Abs(float64(a))
			}
			sizes[i], sums[i] = sizes[i]+size, sums[i]+moduli
		}
		r[i] = sum
	}
}
