// Package gallery builds positive definite test problems on regular grids.
package gallery

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/tally"
)

// Prefix starts a FILE argument that names a built-in problem.
const Prefix = "gallery:"

// A SpecError reports a spec that names no problem.
type SpecError struct{ Spec string }

func (e *SpecError) Error() string {
	return fmt.Sprintf("%q is not a built-in problem: expected gallery:poisson2d:N, gallery:poisson3d:N or "+
		"gallery:elasticity3d:N, with N >= 1 nodes along an edge", e.Spec)
}

// Parse returns the lower triangle of the problem that spec names, such as "poisson3d:64", with or without [Prefix].
func Parse(spec string) (*crs.Matrix[float64], error) { return Build(spec, crs.Lower) }

// Full is [Parse] for both triangles.
func Full(spec string) (*crs.Matrix[float64], error) { return Build(spec, 0) }

// Build is [Parse] for triangle t, or for both if t is zero.
func Build(spec string, t crs.Triangle) (*crs.Matrix[float64], error) {
	name, size, _ := strings.Cut(strings.TrimPrefix(spec, Prefix), ":")
	edge, err := strconv.Atoi(size)
	if err != nil && !errors.Is(err, strconv.ErrRange) || edge < 1 {
		return nil, &SpecError{spec}
	}
	var p problem
	switch name {
	case "poisson2d":
		p = poisson(edge, 2)
	case "poisson3d":
		p = poisson(edge, 3)
	case "elasticity3d":
		p = elasticity(edge)
	default:
		return nil, &SpecError{spec}
	}
	entries := p.entries
	if t != 0 {
		entries = (entries + p.rows) / 2
	}
	if needed, available, ok := memory.Fits(math.Ceil(16*entries + 8*p.rows)); !ok {
		return nil, &crs.LimitError{What: "the matrix", Needed: needed, Available: available}
	}
	n := int(p.rows)
	rowStart, columns, values := make([]int, n+1), make([]int, 0, int(entries)), make([]float64, 0, int(entries))
	var i int
	keep := func(j int, v float64) {
		if (t != crs.Lower || j <= i) && (t != crs.Upper || j >= i) {
			columns, values = append(columns, j), append(values, v)
		}
	}
	for i = 0; i < n; i++ {
		p.row(i, keep)
		rowStart[i+1] = len(columns)
	}
	return crs.New(n, n, rowStart, columns, values)
}

// A problem knows its size before it is built. The counts are floats, so that no edge overflows them.
type problem struct {
	rows, entries float64
	// row yields the entries of row i by ascending column.
	row func(i int, yield func(j int, v float64))
}

// poisson is the 5- or 7-point Laplacian with zero boundary values.
func poisson(edge, dimensions int) problem {
	n, d := float64(edge), float64(dimensions)
	rows := math.Pow(n, d)
	strides := []int{1, edge, edge * edge}[:dimensions]
	return problem{rows, rows + 2*d*math.Pow(n, d-1)*(n-1), func(i int, yield func(int, float64)) {
		for axis := dimensions - 1; axis >= 0; axis-- {
			if i/strides[axis]%edge > 0 {
				yield(i-strides[axis], -1)
			}
		}
		yield(i, 2*d)
		for _, stride := range strides {
			if i/stride%edge < edge-1 {
				yield(i+stride, -1)
			}
		}
	}}
}

// Effort is that of building a problem.
func Effort(p *crs.Pattern) []tally.Count {
	return []tally.Count{{Routine: "generated entries", Units: float64(p.NNZ())}, {Routine: tally.Touched, Units: 16 * float64(p.NNZ())}}
}
