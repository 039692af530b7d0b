package crs

import (
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"
)

// View returns a as a gonum matrix that shares its storage. The view is also a [mat.NonZeroDoer] and a
// [mat.RowNonZeroDoer], and, as gonum requires, panics on an index outside the matrix.
func View(a *Matrix[float64]) mat.Matrix { return view{a} }

type view struct{ a *Matrix[float64] }

func (v view) Dims() (rows, cols int) { return v.a.Dims() }
func (v view) T() mat.Matrix          { return mat.Transpose{Matrix: v} }

func (v view) At(i, j int) float64 {
	if i < 0 || i >= v.a.pattern.rows {
		panic(mat.ErrRowAccess)
	}
	if j < 0 || j >= v.a.pattern.cols {
		panic(mat.ErrColAccess)
	}
	return v.a.At(i, j)
}

func (v view) DoNonZero(visit func(i, j int, value float64)) {
	for i := range v.a.pattern.rows {
		v.DoRowNonZero(i, visit)
	}
}

func (v view) DoRowNonZero(i int, visit func(i, j int, value float64)) {
	p := v.a.pattern
	for k := p.rowStart[i]; k < p.rowStart[i+1]; k++ {
		if value := v.a.values[k]; value != 0 {
			visit(i, p.columns[k], value)
		}
	}
}

// ToSparse returns a copy of a as a james-bowman/sparse matrix.
func ToSparse(a *Matrix[float64]) *sparse.CSR {
	p := a.pattern
	return sparse.NewCSR(p.rows, p.cols, slices.Clone(p.rowStart), slices.Clone(p.columns), slices.Clone(a.values))
}

// FromGonum returns a copy of a gonum or james-bowman/sparse matrix. Of a sparse one it takes the entries that
// DoNonZero visits, in any order, and sums the duplicates. Of any other it takes those that are not zero.
// A sparse, banded or diagonal matrix, or the transpose of one, takes time linear in its rows and stored entries.
func FromGonum(m mat.Matrix) (a *Matrix[float64], err error) {
	// The sparse package does not validate its arrays, and panics when it walks bad ones.
	defer func() {
		if cause := recover(); cause != nil {
			a, err = nil, shapeErrorf("the matrix to convert is malformed: %v", cause)
		}
	}()
	var rowOf, colOf []int
	var values []float64
	visitEntries(m, func(i, j int, v float64) {
		rowOf, colOf, values = append(rowOf, i), append(colOf, j), append(values, v)
	})
	rows, cols := m.Dims()
	return FromTriplets(rows, cols, rowOf, colOf, values)
}

// visitEntries walks m by the cheapest way that its type offers.
func visitEntries(m mat.Matrix, visit func(i, j int, v float64)) {
	switch m := m.(type) {
	case mat.Untransposer:
		visitEntries(m.Untranspose(), func(i, j int, v float64) { visit(j, i, v) })
	case mat.NonZeroDoer:
		m.DoNonZero(visit)
	case mat.Banded:
		below, above := m.Bandwidth()
		visitBand(m, below, above, visit)
	default:
		rows, cols := m.Dims()
		visitBand(m, rows, cols, visit)
	}
}

func visitBand(m mat.Matrix, below, above int, visit func(i, j int, v float64)) {
	rows, cols := m.Dims()
	for i := range rows {
		for j := max(0, i-below); j < cols && j-i <= above; j++ {
			if v := m.At(i, j); v != 0 {
				visit(i, j, v)
			}
		}
	}
}
