// Package describe measures a matrix, and says whether a Cholesky factorization can take it.
package describe

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/input"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
	"github.com/tacho-solver/tacho/matrixmarket"
)

// Facts are the measures of a matrix.
type Facts struct {
	Rows             int                   `json:"rows"`
	Cols             int                   `json:"cols"`
	NNZ              int                   `json:"nnz"`
	StoredEntries    int                   `json:"stored_entries"`
	Format           matrixmarket.Format   `json:"format"`
	Field            matrixmarket.Field    `json:"field"`
	Symmetry         matrixmarket.Symmetry `json:"symmetry"`
	PatternSymmetric bool                  `json:"pattern_symmetric"`
	ValuesSymmetric  *bool                 `json:"values_symmetric,omitempty"`
	// The range is that of the finite real parts of the diagonal, in which a missing entry is zero.
	DiagonalMin     *float64 `json:"diagonal_min,omitempty"`
	DiagonalMax     *float64 `json:"diagonal_max,omitempty"`
	DiagonalMissing int      `json:"diagonal_missing"`
	Bandwidth       int      `json:"bandwidth"`
	LowerBandwidth  int      `json:"lower_bandwidth"`
	UpperBandwidth  int      `json:"upper_bandwidth"`
	Components      int      `json:"components"`
	// Obstacle is why a Cholesky factorization would refuse the matrix before it factors anything, or nil.
	Obstacle error `json:"-"`
}

// File reads a matrix, given the triangle to trust or zero, and measures it.
func File(in *input.File, triangle crs.Triangle, threads int) (*Facts, error) {
	if in.IsComplex() {
		return describe[complex128](in, triangle, threads)
	}
	return describe[float64](in, triangle, threads)
}

func describe[T crs.Scalar](in *input.File, triangle crs.Triangle, threads int) (*Facts, error) {
	h := in.Header
	m, err := input.Matrix[T](in, 0, triangle)
	if err != nil {
		return nil, err
	}
	if triangle != 0 && h.Symmetry == matrixmarket.General {
		if err := CheckRoom("mirroring the triangle", 2, m); err != nil {
			return nil, err
		}
		if m, err = m.Hermitian(triangle); err != nil {
			return nil, err
		}
	}
	if err := CheckRoom("describing the matrix", 0.5, m); err != nil {
		return nil, err
	}
	r := &Facts{NNZ: m.NNZ(), StoredEntries: h.Entries,
		Format: h.Format, Field: h.Field, Symmetry: h.Symmetry, Components: countComponents(m.Pattern())}
	r.Rows, r.Cols = m.Dims()
	if in.Reader == nil {
		r.StoredEntries = (r.NNZ + r.Rows) / 2
	}
	r.PatternSymmetric = h.Symmetry != matrixmarket.General || r.Rows == r.Cols && m.Pattern().Transpose().Equal(m.Pattern())
	r.LowerBandwidth, r.UpperBandwidth = Bandwidths(m.Pattern())
	r.Bandwidth = max(r.LowerBandwidth, r.UpperBandwidth)
	notPositive := measureDiagonal(r, m)
	if h.Field == matrixmarket.Pattern && max(r.Rows, r.Cols) > 0 {
		r.DiagonalMin, r.DiagonalMax, r.Obstacle = nil, nil, input.ErrNoValues
		return r, nil
	}
	asymmetry := m.CheckHermitian(threads)
	r.ValuesSymmetric, r.Obstacle = new(asymmetry == nil), cmp.Or(m.CheckFinite(), asymmetry, notPositive)
	return r, nil
}

// CheckRoom refuses a job that needs more memory than is left for so many copies of m.
func CheckRoom[T crs.Scalar](job string, copies float64, m *crs.Matrix[T]) error {
	rows, cols := m.Dims()
	if needed, available, ok := memory.Fits(copies * float64(m.NNZ()*(8+scalar.Size[T]())+16*max(rows, cols))); !ok {
		return &crs.LimitError{What: job, Needed: needed, Available: available}
	}
	return nil
}

// measureDiagonal also names the first entry that rules out a positive definite matrix.
func measureDiagonal[T crs.Scalar](s *Facts, m *crs.Matrix[T]) (notPositive error) {
	rowStart, columns := m.Pattern().Arrays()
	rows, cols := m.Dims()
	least, most := math.Inf(1), math.Inf(-1)
	for i := range min(rows, cols) {
		var d float64
		if k, found := slices.BinarySearch(columns[rowStart[i]:rowStart[i+1]], i); found {
			d = scalar.Re(m.Values()[rowStart[i]+k])
		} else {
			s.DiagonalMissing++
		}
		if d <= 0 && notPositive == nil {
			notPositive = fmt.Errorf("the matrix is not positive definite: entry (%d, %d) is %v; try tacho ldl", i+1, i+1, d)
		}
		if scalar.IsFinite(d) {
			least, most = min(least, d), max(most, d)
		}
	}
	if least <= most {
		s.DiagonalMin, s.DiagonalMax = &least, &most
	}
	return notPositive
}

// Bandwidths returns how far the stored entries reach below and above the diagonal.
func Bandwidths(p *crs.Pattern) (lower, upper int) {
	rowStart, columns := p.Arrays()
	for i, end := range rowStart[1:] {
		if start := rowStart[i]; start < end {
			lower, upper = max(lower, i-columns[start]), max(upper, columns[end-1]-i)
		}
	}
	return lower, upper
}

// countComponents counts the connected components of the graph of A + A', by union-find with path halving.
// For a matrix that is not square, the graph is the bipartite one of rows and columns.
func countComponents(p *crs.Pattern) int {
	rows, cols := p.Dims()
	firstColumn := 0
	if rows != cols {
		firstColumn = rows
	}
	parent := make([]int, firstColumn+cols)
	for v := range parent {
		parent[v] = v
	}
	root := func(v int) int {
		for parent[v] != v {
			parent[v] = parent[parent[v]]
			v = parent[v]
		}
		return v
	}
	count := len(parent)
	rowStart, columns := p.Arrays()
	for i := range rows {
		for _, j := range columns[rowStart[i]:rowStart[i+1]] {
			if u, v := root(i), root(firstColumn+j); u != v {
				parent[max(u, v)] = min(u, v)
				count--
			}
		}
	}
	return count
}
