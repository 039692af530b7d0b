package kernel

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/scalar"
)

// A shape computes in Go what the vector kernels with these dimensions compute.
type shape[T Number] struct{ lanes, rows int }

func twin[T Number](lanes, rows int) Set[T] {
	s := shape[T]{lanes, rows}
	return Set[T]{Name: "go", Lanes: lanes, Rows: rows,
		tile: s.tile, stripe: s.tile, expand: s.expand, forward: s.forward, backward: s.backward, copy: s.copy, move: s.move, fetch: func(*Fetch[T]) {}}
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
			if t.Mode == Solve {
				s.solveRow(sum, t, a+t.Depth*t.AStep+t.Depth/s.lanes*t.AJump, i, v)
			}
			copy(c, sum)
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
	reciprocal := t.a(column + i*t.AStep)
	for lane := range sum {
		sum[lane] *= reciprocal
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

// eachRow visits the rows of each strip of a sweep's matrix, beside the strip's part of the wide vector.
func (s shape[T]) eachRow(w *Sweep[T], visit func(row, wide []T, narrow *T)) {
	for strip := range w.Strips + min(w.Tail, 1) {
		width := s.lanes
		if strip == w.Strips {
			width = w.Tail
		}
		m := unsafe.Slice(at(w.M, strip*w.Depth*s.lanes), w.Depth*width)
		wide := unsafe.Slice(at(w.Wide, strip*s.lanes), width)
		for p := range w.Depth {
			visit(m[p*width:][:width], wide, at(w.Narrow, p))
		}
	}
}

func (s shape[T]) forward(w *Sweep[T]) {
	s.eachRow(w, func(row, wide []T, narrow *T) {
		for j, m := range row {
			wide[j] -= m * *narrow
		}
	})
}

func (s shape[T]) backward(w *Sweep[T]) {
	s.eachRow(w, func(row, wide []T, narrow *T) {
		var sum T
		for j, m := range row {
			sum += m * wide[j]
		}
		*narrow -= sum
	})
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
