package modify

// The arithmetic of a pass. For a row u of U with the diagonal entry d, and the column x of X under that, let
// r^2 = d^2 + s |x|^2, where s is the sign of the change. Then
//
//	v = (d u + s x' X) / r,   Y = X - x (u + v) / (d + r)
//
// keep u'u + s X'X = v'v + s Y'Y, and clear x. It is a Householder reflection, or a hyperbolic one in the mixed form: Y comes
// from the computed v, which is what makes a downdate stable.

import (
	"math"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

type worker[T crs.Scalar] struct {
	*pass[T]
	kind[T]
	args  kernel.Reflect[T]
	fetch kernel.Fetch[T]
	// A strip that is narrower than a vector is worked on in these, with its part of X.
	wide, narrowX []T
	_             [64]byte // keeps other workers off the last cache line
}

func newWorker[T crs.Scalar](p *pass[T]) *worker[T] {
	return &worker[T]{pass: p, kind: kind[T]{scalar.IsComplex[T]()}, narrowX: memory.Zeros[T](kernel.MaxRank * kernel.MaxLanes)}
}

func (w *worker[T]) prefetch(p *supernodal.Panel) {
	const mostBytes = 4096
	w.fetch.Start, w.fetch.Bytes = &w.store.Blocks[p.Block][p.Offset], min(mostBytes, w.store.PanelSize(p)*scalar.Size[T]())
	w.store.Kernels.Fetch(&w.fetch)
}

// gather sets the front of X. No two of its sources share a row.
func (w *worker[T]) gather(v *visit) {
	x := w.space[v.x:v.mirrors]
	clear(x)
	for c := v.child; c >= 0; c = w.visits[c].sibling {
		child := &w.visits[c]
		k, _ := w.store.Size(child.supernode)
		rel := w.store.InParent(child.supernode)
		for q := range int(child.hi - child.lo) {
			row := x[(int(child.lo-v.lo)+q)*v.stride:]
			for j, entry := range w.space[child.x+q*child.stride+k:][:len(rel)] {
				row[rel[j]] = entry
			}
		}
	}
	for q := v.own; q < v.hi; q++ {
		for p := w.columns[q].lo; p < w.columns[q].hi; p++ {
			x[int(q-v.lo)*v.stride+int(w.change.places[p])] = w.conj(w.change.values[p])
		}
	}
}

// begin returns X from a panel's first pivot on, and the panel's mirrors.
func (w *worker[T]) begin(v *visit, p *supernodal.Panel) (x, mirrors []T) {
	skipped := int(p.First - w.store.First[v.supernode])
	if w.args.Rank, w.args.XRow, w.args.Dry = v.rank, v.stride, 0; w.dry {
		w.args.Dry = 1
	}
	return w.space[v.x+skipped:], w.space[v.mirrors+skipped*(2+2*v.rank):]
}

func (w *worker[T]) reflect(u, x, mirrors []T, rows, vectors int) {
	if a := &w.args; rows > 0 {
		a.U, a.X, a.Mirrors, a.Rows, a.Vectors = &u[0], &x[0], &mirrors[0], rows, vectors
		w.store.Kernels.Reflect(a)
	}
}

// onNarrow has body work on a copy, of whole vectors, of a strip whose rows have the given step.
func (w *worker[T]) onNarrow(strip []T, rows, step int, body func(wide []T)) {
	lanes := w.store.Lanes
	if step == lanes {
		body(strip)
		return
	}
	if len(w.wide) < rows*lanes {
		w.wide = memory.Uninitialized[T](2 * rows * lanes)
	}
	wide := w.wide[:rows*lanes]
	clear(wide)
	for j := range step {
		copyStrided(wide[j:], lanes, strip[j:], step, rows)
	}
	body(wide)
	for j := 0; j < step && !w.dry; j++ {
		copyStrided(strip[j:], step, wide[j:], lanes, rows)
	}
}

func copyStrided[T crs.Scalar](dst []T, dstStep int, src []T, srcStep, count int) {
	for i := range count {
		dst[i*dstStep] = src[i*srcStep]
	}
}

// later applies a panel's mirrors to its later columns [lo, hi), which start at a whole strip.
func (w *worker[T]) later(v *visit, p *supernodal.Panel, lo, hi int) {
	if lo == hi || p.First+p.K > w.failed.Load() {
		return
	}
	x, mirrors := w.begin(v, p)
	_, strips := w.store.Parts(p)
	k, lanes := int(p.K), w.store.Lanes
	if p.Padded {
		hi = w.store.Kernels.RoundUp(hi)
	}
	whole := hi &^ (lanes - 1)
	w.args.UVec, w.args.UGrowth, w.args.Next = k*lanes, 0, &strips[lo*k]
	if w.threads == 1 {
		w.args.Next = &strips[hi*k-1]
	}
	if w.reflect(strips[lo*k:], x[k+lo:], mirrors, k, (whole-lo)/lanes); whole < hi {
		w.onNarrow(strips[whole*k:], k, hi-whole, func(wide []T) { w.reflect(wide, x[k+whole:], mirrors, k, 1) })
	}
}

// triangle finds a panel's mirrors, by groups of strips that first take those of the rows above.
func (w *worker[T]) triangle(v *visit, p *supernodal.Panel) {
	if p.First > w.failed.Load() {
		return
	}
	x, mirrors := w.begin(v, p)
	u, _ := w.store.Parts(p)
	lanes, group := w.store.Lanes, kernel.TileVectors*w.store.Lanes
	whole := u.K &^ (lanes - 1)
	stripAt := func(j int) []T { return u.Data[panel.StairOffset(j/lanes, lanes):] }
	for lo := 0; lo < whole; lo += group {
		hi := min(whole, lo+group)
		w.args.UVec, w.args.UGrowth, w.args.Next = (lo+lanes)*lanes, lanes*lanes, &stripAt(hi)[0]
		w.reflect(stripAt(lo), x[lo:], mirrors, lo, (hi-lo)/lanes)
		for j := lo; j < hi; j += lanes {
			if !w.finishStrip(stripAt(j), x[j:], mirrors, lo, j, lanes, p.First) {
				return
			}
		}
	}
	if whole == u.K {
		return
	}
	// The lanes after the last pivot are later columns in X, which must not pass here.
	w.args.XRow, w.args.Next = lanes, &stripAt(whole)[0]
	clear(w.narrowX[:v.rank*lanes])
	for q := range v.rank {
		copy(w.narrowX[q*lanes:], x[q*v.stride:][whole:u.K])
	}
	w.onNarrow(stripAt(whole), u.K, u.Tail, func(wide []T) { w.finishStrip(wide, w.narrowX, mirrors, 0, whole, u.K-whole, p.First) })
}

// finishStrip takes a strip of a triangle from a row on. It has so many columns from j on, and finds their mirrors.
// The lanes up to the diagonal pass through the kernel too, and mean nothing in X or under the diagonal.
func (w *worker[T]) finishStrip(strip, x, mirrors []T, from, j, columns int, first int32) bool {
	lanes, size := w.store.Lanes, 2+2*w.args.Rank
	w.reflect(strip[from*lanes:], x, mirrors[from*size:], j-from, 1)
	for c := range columns {
		row, mirror := strip[(j+c)*lanes:], mirrors[(j+c)*size:][:size]
		old, _ := w.parts(row[c])
		reciprocal, ok := w.findMirror(mirror, x[c:], old)
		if !ok {
			w.fail(first+int32(j+c), reciprocal)
			return false
		}
		if c+1 < columns {
			w.reflect(row, x, mirror, 1, 1)
		}
		if !w.dry {
			row[c] = w.from(reciprocal, 0)
		}
	}
	return true
}

// findMirror takes 1 / d, and returns 1 / r, or else r^2.
//
// Most mirrors are close to the identity. They are kept as their distance from it: rounding d / r itself has a bias, which
// would add up over many changes.
func (w *worker[T]) findMirror(mirror, x []T, reciprocal float64) (float64, bool) {
	const near = 0.25
	rank, stride, squares := w.args.Rank, w.args.XRow, 0.0
	for q := range rank {
		re, im := w.parts(x[q*stride])
		re, im = re*reciprocal, im*reciprocal
		squares += re*re + im*im
	}
	if !(squares < near) {
		return w.findFarMirror(mirror, x, reciprocal)
	}
	ratio := math.Sqrt(1 + w.sign*squares) // r / d
	common := 1 / (ratio * (1 + ratio))
	h := -w.sign * squares * common
	w.setMirror(mirror, x, h, 1, w.sign*(1+ratio)*common*reciprocal, ratio*common*reciprocal)
	return reciprocal + h*reciprocal, true
}

// findFarMirror squares nothing. A new row has d = 0 until a column reaches it.
func (w *worker[T]) findFarMirror(mirror, x []T, reciprocal float64) (float64, bool) {
	d, length := 1/reciprocal, 0.0
	for q := range w.args.Rank {
		length = math.Hypot(length, math.Hypot(w.parts(x[q*w.args.XRow])))
	}
	r := math.Hypot(d, length)
	if w.sign < 0 {
		r = math.Sqrt(d-length) * math.Sqrt(d+length)
	}
	switch {
	case length == 0:
		w.setMirror(mirror, x, 0, 1, 0, 0)
		return reciprocal, true
	case !(r > 0):
		return (d - length) * (d + length), false
	}
	w.setMirror(mirror, x, d/r, 0, w.sign/r, 1/(d+r))
	return 1 / r, true
}

// setMirror takes b and g as multiples of x' and x.
func (w *worker[T]) setMirror(mirror, x []T, h, c, b, g float64) {
	rank, stride := w.args.Rank, w.args.XRow
	mirror[0], mirror[1] = w.from(h, 0), w.from(c, 0)
	for q := range rank {
		re, im := w.parts(x[q*stride])
		mirror[2+q], mirror[2+rank+q] = w.from(b*re, -b*im), w.from(g*re, g*im)
	}
}
