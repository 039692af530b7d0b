package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/scalar"
)

// diagonalSummary gives the range of the finite real parts of the diagonal, in which a missing entry is zero.
type diagonalSummary struct {
	DiagonalMin     *float64 `json:"diagonal_min,omitempty"`
	DiagonalMax     *float64 `json:"diagonal_max,omitempty"`
	DiagonalMissing int      `json:"diagonal_missing"`
}

// summarizeDiagonal also names the first entry that rules out a positive definite matrix.
func summarizeDiagonal[T crs.Scalar](m *crs.Matrix[T]) (s diagonalSummary, notPositive error) {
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
	return s, notPositive
}

// bandwidths returns how far the stored entries reach below and above the diagonal.
func bandwidths[T crs.Scalar](m *crs.Matrix[T]) (lower, upper int) {
	rowStart, columns := m.Pattern().Arrays()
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
