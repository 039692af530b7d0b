package crs

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// normParts is the number of pieces that a norm is taken in. It is fixed, so that the threads do not change the bits.
const normParts = 64

// Norm returns a norm as gonum names it: 1 is the largest sum of moduli in a column, math.Inf(1) the largest in a row,
// and 2 the Frobenius norm. The 1-norm allocates its sums; [Matrix.ColNorms] takes them from the caller.
//
// All norms are summed in double precision, overflow only if their value does, and are not finite if an entry is not.
func (a *Matrix[T]) Norm(norm float64, threads int) (float64, error) {
	if err := a.checkNorm(norm); err != nil {
		return 0, err
	}
	if norm == 1 {
		if err := fits("the sums of the columns", float64(a.pattern.cols), 8); err != nil {
			return 0, err
		}
		sums := make([]float64, a.pattern.cols+1)
		err := a.ColNorms(sums[1:], 1, threads)
		return slices.Max(sums), err
	}
	var parts [normParts]float64
	if threads = threadsFor(threads, a.NNZ()); threads == 1 {
		a.normsOfParts(parts[:], norm, 0, normParts)
	} else {
		shared := make([]float64, normParts)
		spread(threads, normParts, jobFunc(func(_, lo, hi int) { a.normsOfParts(shared, norm, lo, hi) }))
		copy(parts[:], shared)
	}
	if norm == 2 {
		return carefulLength(parts[:]), nil
	}
	return slices.Max(parts[:]), nil
}

func (a *Matrix[T]) normsOfParts(parts []float64, norm float64, lo, hi int) {
	for k := lo; k < hi; k++ {
		if norm == 2 {
			parts[k] = length(a.values[k*a.NNZ()/normParts : (k+1)*a.NNZ()/normParts])
			continue
		}
		p, most, isComplex := a.pattern, 0.0, scalar.IsComplex[T]()
		for i, end := k*p.rows/normParts, (k+1)*p.rows/normParts; i < end; i++ {
			most = larger(most, sumOfModuli(a.values[p.rowStart[i]:p.rowStart[i+1]], isComplex))
		}
		parts[k] = most
	}
}

// RowNorms sets dst to a norm of each row: 1 is the sum of its moduli, 2 its length, and math.Inf(1) its largest modulus.
func (a *Matrix[T]) RowNorms(dst []float64, norm float64, threads int) error {
	if err := a.checkNorm(norm); err != nil {
		return err
	}
	if len(dst) != a.pattern.rows {
		return shapeErrorf("%d rows cannot have %d norms", a.pattern.rows, len(dst))
	}
	spread(threadsFor(threads, a.NNZ()), len(dst), rowNormsJob[T]{a, dst, norm})
	return nil
}

// ColNorms is [Matrix.RowNorms] for the columns.
func (a *Matrix[T]) ColNorms(dst []float64, norm float64, threads int) error {
	if err := a.checkNorm(norm); err != nil {
		return err
	}
	if len(dst) != a.pattern.cols {
		return shapeErrorf("%d columns cannot have %d norms", a.pattern.cols, len(dst))
	}
	spreadColumns(threadsFor(threads, a.NNZ()), len(dst), colNormsJob[T]{a, dst, norm})
	return nil
}

func (a *Matrix[T]) checkNorm(norm float64) error {
	if norm != 1 && norm != 2 && !math.IsInf(norm, 1) {
		return shapeErrorf("the norm %v is not 1, 2 or +Inf", norm)
	}
	return present(a, a)
}

type rowNormsJob[T Scalar] struct {
	a    *Matrix[T]
	dst  []float64
	norm float64
}

func (j rowNormsJob[T]) run(_, lo, hi int) {
	start, isComplex := j.a.pattern.rowStart, scalar.IsComplex[T]()
	for i := lo; i < hi; i++ {
		switch row := j.a.values[start[i]:start[i+1]]; j.norm {
		case 1:
			j.dst[i] = sumOfModuli(row, isComplex)
		case 2:
			j.dst[i] = length(row)
		default:
			j.dst[i] = largestModulus(row, isComplex)
		}
	}
}

type colNormsJob[T Scalar] rowNormsJob[T]

func (j colNormsJob[T]) run(_, lo, hi int) {
	p, dst, isComplex := j.a.pattern, j.dst, scalar.IsComplex[T]()
	clear(dst[lo:hi])
	if hi-lo == p.cols {
		addToNorms(dst, j.norm, p.columns, j.a.values, isComplex)
	} else {
		for i := range p.rows {
			first, end := p.between(i, lo, hi)
			addToNorms(dst, j.norm, p.columns[first:end], j.a.values[first:end], isComplex)
		}
	}
	if j.norm == 2 {
		j.takeRoots(lo, hi)
	}
}

// takeRoots turns sums of squares into lengths. Those out of range are summed again, with the others marked by a sign.
func (j colNormsJob[T]) takeRoots(lo, hi int) {
	p, dst, again := j.a.pattern, j.dst, false
	for c := lo; c < hi; c++ {
		if inRange(dst[c]) {
			dst[c] = -math.Sqrt(dst[c])
		} else {
			dst[c], again = 0, true
		}
	}
	for i := 0; again && i < p.rows; i++ {
		for k, end := p.between(i, lo, hi); k < end; k++ {
			if c := p.columns[k]; dst[c] >= 0 {
				dst[c] = math.Hypot(dst[c], scalar.Abs(j.a.values[k]))
			}
		}
	}
	for c := lo; c < hi; c++ {
		dst[c] = math.Abs(dst[c])
	}
}

func addToNorms[T Scalar](dst []float64, norm float64, columns []int, values []T, isComplex bool) {
	switch {
	case isComplex:
		var moduli [32]float64
		for k := 0; k < len(values); k += len(moduli) {
			part := moduli[:min(len(moduli), len(values)-k)]
			for l := range part {
				part[l] = scalar.Abs(values[k+l])
			}
			addRealsToNorms(dst, norm, columns[k:], part)
		}
	case scalar.Size[T]() == 4:
		addRealsToNorms(dst, norm, columns, scalar.Parts[float32](values))
	default:
		addRealsToNorms(dst, norm, columns, scalar.Parts[float64](values))
	}
}

func addRealsToNorms[R scalar.Real](dst []float64, norm float64, columns []int, values []R) {
	columns = columns[:len(values)]
	switch norm {
	case 1:
		for k, v := range values {
			*at(dst, columns[k]) += math.Abs(float64(v))
		}
	case 2:
		for k, v := range values {
			*at(dst, columns[k]) += float64(v) * float64(v)
		}
	default:
		for k, v := range values {
			most := at(dst, columns[k])
			*most = larger(*most, math.Abs(float64(v)))
		}
	}
}

// larger is max for moduli, whose bits sort as they do, with NaN last.
func larger(x, y float64) float64 {
	return math.Float64frombits(max(math.Float64bits(x), math.Float64bits(y)))
}

func sumOfModuli[T Scalar](x []T, isComplex bool) (sum float64) {
	switch {
	case isComplex:
		for _, v := range x {
			sum += scalar.Abs(v)
		}
	case scalar.Size[T]() == 4:
		for _, v := range scalar.Parts[float32](x) {
			sum += math.Abs(float64(v))
		}
	default:
		for _, v := range scalar.Parts[float64](x) {
			sum += math.Abs(v)
		}
	}
	return sum
}

func largestModulus[T Scalar](x []T, isComplex bool) (most float64) {
	for _, v := range x {
		if isComplex {
			most = larger(most, scalar.Abs(v))
		} else {
			most = larger(most, scalar.Taxicab(v, false))
		}
	}
	return most
}

// inRange reports whether a sum of squares has not overflowed, and has lost nothing that matters to underflow.
func inRange(squares float64) bool { return squares > 0x1p-900 && squares <= math.MaxFloat64 }

// length returns the Euclidean norm.
func length[T Scalar](x []T) float64 {
	if scalar.IsSingle[T]() {
		squares := 0.0
		for _, v := range scalar.Parts[float32](x) {
			squares += float64(v) * float64(v)
		}
		return math.Sqrt(squares)
	}
	parts := scalar.Parts[float64](x)
	if squares := floats.Dot(parts, parts); inRange(squares) {
		return math.Sqrt(squares)
	}
	return carefulLength(parts)
}

func carefulLength(x []float64) (sum float64) {
	for _, v := range x {
		sum = math.Hypot(sum, v)
	}
	return sum
}
