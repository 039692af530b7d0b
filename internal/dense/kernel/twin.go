package kernel

import (
	"math"
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A shape computes in Go what the vector kernels with these dimensions compute.
type shape[T Number] struct{ lanes, rows int }

func twin[T Number](lanes, rows int) Set[T] {
	s := shape[T]{lanes, rows}
	return Set[T]{Name: "go", Lanes: lanes, Rows: rows,
		tile: s.tile, stripe: s.tile, expand: s.expand, forward: s.forward, backward: s.backward, copy: s.copy, mix: s.mix,
		reflect: s.reflect, move: s.move, fetch: func(*Fetch[T]) {}}
}

func at[E Number | int32](base *E, i int) *E {
	return (*E)(unsafe.Add(unsafe.Pointer(base), i*int(unsafe.Sizeof(*base))))
}

func (s shape[T]) vector(base *T, i int) []T { return unsafe.Slice(at(base, i), s.lanes) }

func (s shape[T]) tile(t *Tile[T]) {
	for v := range t.Vectors {
		for i := range t.Rows {
			group := i / s.rows
			a := (group+1)/2*t.ANext0 + group/2*t.ANext1 + i%s.rows*t.ARow
			var buffer [MaxLanes]T
			sum, c := buffer[:s.lanes], s.vector(t.C, i*t.CRow+v*t.CVec)
			if t.Mode != Negate {
				copy(sum, c)
			}
			s.subtractProducts(sum, t, a, v*t.BVec)
			if copy(c, sum); t.Mode >= Solve {
				s.solveRow(c, t, a+t.Depth*t.AStep+t.Depth/s.lanes*t.AJump, i, v)
			}
		}
	}
}

func (t *Tile[T]) a(offset int) T {
	if t.Conjugate != 0 {
		return scalar.Conj(*at(t.A, offset))
	}
	return *at(t.A, offset)
}

func (s shape[T]) subtractProducts(sum []T, t *Tile[T], a, b int) {
	conjugate := t.Conjugate != 0 && scalar.IsComplex[T]()
	for lane := 0; lane < len(sum); lane += 4 {
		var s0, s1, s2, s3 T
		for p, a, b := 0, a, b+lane; p < t.Depth; p, a, b = p+1, a+t.AStep, b+t.BStep {
			if p > 0 && p&(s.lanes-1) == 0 {
				a += t.AJump
			}
			x := *at(t.A, a)
			if conjugate {
				x = scalar.Conj(x)
			}
			s0, s1 = s0+x**at(t.B, b), s1+x**at(t.B, b+1)
			if len(sum) > 2 {
				s2, s3 = s2+x**at(t.B, b+2), s3+x**at(t.B, b+3)
			}
		}
		sum[lane], sum[lane+1] = sum[lane]-s0, sum[lane+1]-s1
		if len(sum) > 2 {
			sum[lane+2], sum[lane+3] = sum[lane+2]-s2, sum[lane+3]-s3
		}
	}
}

func (s shape[T]) solveRow(sum []T, t *Tile[T], column, i, v int) {
	for q := range i {
		x := t.a(column + q*t.AStep)
		for lane, solved := range s.vector(t.C, q*t.CRow+v*t.CVec) {
			sum[lane] -= x * solved
		}
	}
	diagonal, reciprocal := at(t.A, column+i*t.AStep), t.a(column+i*t.AStep)
	factors := t.Mode == Factor && v == 0
	if pivot := scalar.Re(reciprocal); factors {
		*at(t.Pivots, i), reciprocal = scalar.FromReal[T](pivot), scalar.FromReal[T](math.Sqrt(pivot)/pivot)
	}
	for lane := range sum {
		sum[lane] *= reciprocal
	}
	if factors {
		*diagonal = reciprocal
	}
}

func (s shape[T]) expand(e *Expand[T]) {
	for _, segment := range unsafe.Slice(e.Segments, e.Count) {
		for i := e.First; i < min(e.Last, int(segment.Rows)); i++ {
			src := i*e.SrcRow + int(segment.Src)
			dst := s.vector(e.Dst, int(*at(e.Rel, i))*e.DstRow+int(segment.Dst)*e.DstVec-e.Origin)
			for lane := range dst {
				if segment.Mask&LaneMask[T](lane) != 0 {
					dst[lane] += *at(e.Src, src)
					src++
				}
			}
		}
	}
}

// triangleStrip returns the strip of a sweep's triangle that starts at column j, and the length of its rows.
func (s shape[T]) triangleStrip(w *Sweep[T], j int) (strip *T, step int) {
	if strip = at(w.M, j*(j+s.lanes)/2); j+s.lanes > w.Depth {
		return strip, w.LastStep
	}
	return strip, s.lanes
}

// laterStrip returns the strip of a sweep's matrix N that starts at column j, and its part of Wide.
func (s shape[T]) laterStrip(w *Sweep[T], j int) (strip *T, wide []T) {
	whole := w.Depth &^ (s.lanes - 1)
	triangle := w.Solves * (whole*(whole+s.lanes)/2 + w.Depth*w.LastStep)
	return at(w.M, triangle+j*w.Depth), unsafe.Slice(at(w.Wide, j), min(s.lanes, w.Columns-j))
}

// takeRows sets y -= transpose(strip) x.
func takeRows[T Number](y []T, strip *T, step int, x []T) {
	for j, sum := range y {
		for p, factor := range x {
			sum -= *at(strip, p*step+j) * factor
		}
		y[j] = sum
	}
}

// takeColumns sets y -= strip x.
func takeColumns[T Number](y []T, strip *T, step int, x []T) {
	for p, sum := range y {
		for j, factor := range x {
			sum -= *at(strip, p*step+j) * factor
		}
		y[p] = sum
	}
}

func (s shape[T]) forward(w *Sweep[T]) {
	narrow := unsafe.Slice(w.Narrow, w.Depth)
	for i := range w.Solves * w.Depth {
		strip, step := s.triangleStrip(w, i&^(s.lanes-1))
		column, front := at(strip, i&(s.lanes-1)), at(w.Front, i)
		narrow[i], *front = narrow[i]+*front, 0
		takeRows(narrow[i:i+1], column, step, narrow[:i])
		narrow[i] *= s.reciprocal(*at(column, i*step))
	}
	for j := 0; j < w.Columns; j += s.lanes {
		strip, wide := s.laterStrip(w, j)
		takeRows(wide, strip, len(wide), narrow)
	}
	for j := 0; j < w.Columns && w.Index != nil; j++ {
		*at(w.Parent, int(*at(w.Index, j))) += *at(w.Wide, j)
		*at(w.Wide, j) = 0
	}
}

func (s shape[T]) reciprocal(entry T) T {
	if scalar.IsComplex[T]() {
		return scalar.FromReal[T](scalar.Re(entry))
	}
	return entry
}

func (s shape[T]) backward(w *Sweep[T]) {
	narrow := unsafe.Slice(w.Narrow, w.Depth)
	for j := 0; j < w.Columns && w.Index != nil; j++ {
		*at(w.Wide, j) = *at(w.Parent, int(*at(w.Index, j)))
	}
	for j := 0; j < w.Columns; j += s.lanes {
		strip, wide := s.laterStrip(w, j)
		takeColumns(narrow, strip, len(wide), wide)
	}
	for i := w.Solves*w.Depth - 1; i >= 0; i-- {
		strip, step := s.triangleStrip(w, i&^(s.lanes-1))
		column := at(strip, i&(s.lanes-1))
		narrow[i] *= s.reciprocal(*at(column, i*step))
		*at(w.Front, i) = narrow[i]
		takeColumns(narrow[:i], column, step, narrow[i:i+1])
	}
}

func (s shape[T]) copy(c *Copy[T]) {
	for v := range c.Vectors {
		for i := range c.Rows {
			scale, dst := *at(c.Scale, i*c.ScaleStep), s.vector(c.Dst, i*c.DstRow+v*c.DstVec)
			for lane, x := range s.vector(c.Src, i*c.SrcRow+v*c.SrcVec) {
				dst[lane] = scale * x
			}
		}
	}
}

func (s shape[T]) mix(m *Mix[T]) {
	squares := s.vector(m.Squares, 0)
	clear(squares)
	for v := range m.Vectors {
		for i, w := range unsafe.Slice(m.Weights, m.Rows) {
			dst, other := s.vector(m.Dst, i*m.DstRow+v*m.DstVec), s.vector(m.Src, (i+int(w.Step))*m.SrcRow+v*m.SrcVec)
			for lane, x := range s.vector(m.Src, i*m.SrcRow+v*m.SrcVec) {
				dst[lane] = w.Own*x + w.Other*other[lane]
			}
			if scalar.IsSingle[T]() {
				addSquares(scalar.Parts[float32](squares), scalar.Parts[float32](dst))
			} else {
				addSquares(scalar.Parts[float64](squares), scalar.Parts[float64](dst))
			}
		}
	}
}

func addSquares[R scalar.Real](sums, parts []R) {
	for i, x := range parts {
		sums[i] += x * x
	}
}

func (s shape[T]) reflect(r *Reflect[T]) {
	for v := range r.Vectors {
		for i := range r.Rows {
			row, mirror := s.vector(r.U, v*r.UVec+v*(v-1)/2*r.UGrowth+i*s.lanes), unsafe.Slice(at(r.Mirrors, i*(2+2*r.Rank)), 2+2*r.Rank)
			for lane, u := range row {
				x, sum := at(r.X, v*s.lanes+lane), mirror[0]*u
				for q, b := range mirror[2:][:r.Rank] {
					sum += b * *at(x, q*r.XRow)
				}
				if sum += mirror[1] * u; r.Dry == 0 {
					row[lane] = sum
				}
				for q, g := range mirror[2+r.Rank:] {
					*at(x, q*r.XRow) -= g * (u + sum)
				}
			}
		}
	}
}

func (s shape[T]) move(m *Move[T]) {
	for i, index := range unsafe.Slice(m.Index, m.Rows) {
		dense := unsafe.Slice(at(m.Dense, i*m.DenseRow), m.Vectors*s.lanes)
		indexed := unsafe.Slice(at(m.Indexed, int(index)*m.IndexedRow), len(dense))
		switch m.Direction {
		case Gather:
			copy(dense, indexed)
		case Scatter:
			copy(indexed, dense)
		case ScatterAdd:
			for j, x := range dense {
				indexed[j] += x
			}
		}
	}
}
