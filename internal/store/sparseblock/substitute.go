package sparseblock

// Substitution on a panel x of right-hand sides, by rows and without gaps. Row i of U is gathered from x for a
// solve with U, and scattered into x for one with its transpose. Each column sees the same operations in the same
// order, whatever the panel's width.

import "github.com/tacho-solver/tacho/internal/sys/scalar"

// A panel is the right-hand sides that a task works on, with the matrix.
type panel[T scalar.Number] struct {
	*Pattern
	values []T
	x      []T
	width  int
}

// backward solves with rows [lo, hi) of U, after the later rows.
func (p *panel[T]) backward(lo, hi int32) {
	start, x := p.Start[lo:hi+1], p.x
	for i := len(start) - 2; i >= 0; i-- {
		columns := p.Columns[start[i]:start[i+1]]
		values := p.values[start[i]:][:len(columns)]
		if p.width > 1 {
			gatherWide(x, p.width, columns, values)
			continue
		}
		// The nearest column, which was solved for last, comes last: the others need not wait for it.
		sum := x[columns[0]]
		for k := len(columns) - 1; k > 0; k-- {
			sum -= values[k] * x[columns[k]]
		}
		x[columns[0]] = sum * values[0]
	}
}

func gatherWide[T scalar.Number](x []T, width int, columns []int32, values []T) {
	values = values[:len(columns)]
	own, c := x[int(columns[0])*width:][:width], 0
	for ; c+4 <= width; c += 4 {
		out := (*[4]T)(own[c:])
		s0, s1, s2, s3 := out[0], out[1], out[2], out[3]
		for k := len(columns) - 1; k > 0; k-- {
			at, u := int(columns[k])*width+c, values[k]
			in := (*[4]T)(x[at : at+4 : at+4])
			s0, s1, s2, s3 = s0-u*in[0], s1-u*in[1], s2-u*in[2], s3-u*in[3]
		}
		out[0], out[1], out[2], out[3] = s0*values[0], s1*values[0], s2*values[0], s3*values[0]
	}
	for ; c < width; c++ {
		sum := own[c]
		for k := len(columns) - 1; k > 0; k-- {
			sum -= values[k] * x[int(columns[k])*width+c]
		}
		own[c] = sum * values[0]
	}
}

// forward solves with rows [lo, hi) of U, transposed, after the earlier rows. Unless inner is nil, it takes only
// so many entries of each row.
func (p *panel[T]) forward(lo, hi int32, inner []int32) {
	start, x := p.Start, p.x
	for i := int(lo); i < int(hi); i++ {
		columns := p.Columns[start[i]:start[i+1]]
		if inner != nil {
			columns = columns[:inner[i]]
		}
		values := p.values[start[i]:][:len(columns)]
		if p.width > 1 {
			own := x[i*p.width:][:p.width]
			for c := range own {
				own[c] *= values[0]
			}
			scatterWide(x, own, columns[1:], values[1:])
			continue
		}
		own := x[i] * values[0]
		x[i] = own
		for k := 1; k < len(columns); k++ {
			x[columns[k]] -= values[k] * own
		}
	}
}

// subtract takes the transpose of a block off the diagonal, times the solved rows, from the rows of its columns.
func (p *panel[T]) subtract(segments []Segment) {
	x := p.x
	for _, s := range segments {
		columns := p.Columns[s.At:][:s.Len]
		values := p.values[s.At:][:len(columns)]
		if p.width > 1 {
			scatterWide(x, x[int(s.Row)*p.width:][:p.width], columns, values)
			continue
		}
		own := x[s.Row]
		for k, j := range columns {
			x[j] -= values[k] * own
		}
	}
}

func scatterWide[T scalar.Number](x, own []T, columns []int32, values []T) {
	values = values[:len(columns)]
	width, c := len(own), 0
	for ; c+4 <= width; c += 4 {
		s0, s1, s2, s3 := own[c], own[c+1], own[c+2], own[c+3]
		for k, j := range columns {
			at, u := int(j)*width+c, values[k]
			out := (*[4]T)(x[at : at+4 : at+4])
			out[0], out[1], out[2], out[3] = out[0]-u*s0, out[1]-u*s1, out[2]-u*s2, out[3]-u*s3
		}
	}
	for ; c < width; c++ {
		for k, j := range columns {
			x[int(j)*width+c] -= values[k] * own[c]
		}
	}
}
