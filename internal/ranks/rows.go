package ranks

// One rank's rows of a scattered matrix. On their piece they are a small square matrix of the same form, and the whole is
// the sum of those. So each pass over the entries is that of one process, between a loan of the vector and a sum of the results.

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A holding is a rank's rows in any type. Each of its steps is taken by all ranks together, and the link keeps any error.
type holding interface {
	// serve takes a step on another rank than 0.
	serve(c command)
}

// rowsOf are those in T, whose single precision is S.
type rowsOf[T, S crs.Scalar] struct {
	*rank
	piece
	refine.System[T]                // without the ghosts
	bordered         *crs.Matrix[T] // with them, in the same arrays
	mirrors          route          // of the ghosts
	threads          int
	exponents        []uint16
	// diagonal is that of the whole matrix, on rank 0, once it has been asked for.
	diagonal atomic.Pointer[[]T]

	x, residual, buffer []T
	sums, sumBuffer     []float64
}

func newHolding(r *rank, c command) holding {
	switch c.Type {
	case factorfile.Float32:
		return &rowsOf[float32, float32]{rank: r}
	case factorfile.Complex64:
		return &rowsOf[complex64, complex64]{rank: r}
	case factorfile.Complex128:
		return &rowsOf[complex128, complex64]{rank: r}
	}
	return &rowsOf[float64, float32]{rank: r}
}

func (h *rowsOf[T, S]) serve(c command) {
	switch c.Op {
	case opScatter:
		var parcel message.Parcel
		var values []T
		if h.link.Receive(0, &parcel) == nil {
			h.carry(&parcel)
			message.List(&parcel, &values)
			h.settle(c, values)
		}
	case opGather:
		_, _ = h.gather(c) // rank 0 gets the same error
	case opPick:
		h.pick(nil, nil)
	case opCheck:
		h.plainlyPasses()
	case opCheckFinite:
		_ = h.checkFinite()
	case opMatrixDiagonal:
		h.collectDiagonal(nil)
	case opSumRows:
		h.sumRows(c, nil)
	case opDeduct:
		h.deduct(c, crs.Dense[T]{}, crs.Dense[T]{}, nil)
	case opMeasure:
		h.measure(nil, nil)
	case opKeepExponents:
		h.keepExponents()
	case opDrift:
		h.hasDrifted()
	case opRound:
		h.round()
	case opDropRounded:
		h.dropRounded()
	}
}

// settle makes the rank's matrix of its piece. Any earlier one is dropped.
func (h *rowsOf[T, S]) settle(c command, values []T) {
	n, lo, hi := len(h.rows), h.start[h.lo], h.start[h.hi]
	h.bordered, _ = crs.New(n, n, h.start, h.columns, values) // it is valid
	if h.Matrix, h.Form, h.threads = h.bordered, h.form, c.Threads; len(h.ghosts) > 0 {
		start := make([]int, n+1)
		for k, at := range h.start {
			start[k] = min(max(at, lo), hi) - lo
		}
		h.Matrix, _ = crs.New(n, n, start, h.columns[lo:hi], values[lo:hi])
	}
	h.mirrors, h.held, h.heldEnds = newRoute(h.link, h.ghosts, h.ends), map[factorfile.Type]holding{c.Type: h}, h.ends
}

func (h *rowsOf[T, S]) Renew(values []T) {
	copy(h.Values(), values)
	h.diagonal.Store(nil)
}

// A valueHolder is a holding in T.
type valueHolder[T crs.Scalar] interface {
	Values() []T
	Renew(values []T)
}

// Renew sets the values of the rank's rows, between two calls of [World.Lead]. It reports whether the matrix is scattered.
func Renew[T crs.Scalar](w *World, values []T) bool {
	h, scattered := w.held[factorfile.TypeOf[T]()].(valueHolder[T])
	if scattered {
		h.Renew(values)
	}
	return scattered
}

func (h *rowsOf[T, S]) gather(c command) (*crs.Matrix[T], error) {
	start, local := h.Matrix.Pattern().Arrays()
	columns := make([]int, len(local))
	for at, j := range local {
		columns[at] = int(h.rows[j])
	}
	return Gather(h.link, c.Rows, start[h.lo:h.hi+1], columns, h.Values())
}

func (h *rowsOf[T, S]) pick(values []T, numbers []uint32) {
	r := newRoute(h.link, numbers, h.ends)
	fetch(h.link, &r, values, h.Values(), &h.buffer)
}

// anyRank tells rank 0 whether something holds on any.
func (r *rank) anyRank(holds bool) bool {
	all, err := message.Gather(r.link, holds)
	return err != nil || slices.Contains(all, true)
}

// plainlyPasses checks each piece by itself. A row that lacks some of its entries allows a gap no more than the whole one does.
func (h *rowsOf[T, S]) plainlyPasses() bool {
	values, ghosts := h.bordered.Values(), stage(&h.x, len(h.ghosts))
	fetch(h.link, &h.mirrors, ghosts, h.Values(), &h.buffer)
	copy(values[h.start[h.hi]:], ghosts[copy(values[:h.start[h.lo]], ghosts):])
	return !h.anyRank(refine.System[T]{Matrix: h.bordered, Form: h.Form}.Check(h.threads) != nil)
}

func (h *rowsOf[T, S]) checkFinite() error {
	own := crs.NotFiniteError{Row: -1}
	if bad, ok := errors.AsType[*crs.NotFiniteError](h.CheckFinite()); ok {
		own.Row, own.Col, own.Value = int(h.rows[bad.Row]), int(h.rows[bad.Col]), bad.Value
	}
	all, err := message.Gather(h.link, own)
	if first := slices.IndexFunc(all, func(e crs.NotFiniteError) bool { return e.Row >= 0 }); err == nil && first >= 0 {
		return &all[first]
	}
	return err
}

func (h *rowsOf[T, S]) collectDiagonal(all []T) {
	own := stage(&h.x, h.hi-h.lo)
	for k := range own {
		own[k] = h.Matrix.At(h.lo+k, h.lo+k)
	}
	ends, _ := message.Ends(h.link, len(own))
	_ = message.Collect(h.link, own, all, ends)
}

// turned returns the matrix of a product.
func (h *rowsOf[T, S]) turned(c command) refine.System[T] {
	if c.Turn != engine.Plain {
		return h.Transposed(c.Turn == engine.Adjoint)
	}
	return h.System
}

func (h *rowsOf[T, S]) sumRows(c command, all []float64) {
	sums := stage(&h.sums, len(h.rows))
	clear(sums)
	h.turned(c).SumRows(sums, c.Unit)
	addUp(h.rank, sums, h.rows, 1, &h.sumBuffer, all, 1)
}

// addUp adds the ranks' rows of so many columns to those of rank 0's block.
func addUp[E crs.Scalar](r *rank, own []E, rows []int32, width int, buffer *[]E, all []E, stride int) {
	fold(r, own, rows, width, buffer, func(from []E, rows []int32) {
		for k, i := range rows {
			if width == 1 {
				all[int(i)*stride] += from[k]
				continue
			}
			for j, term := range from[k*width:][:width] {
				all[int(i)*stride+j] += term
			}
		}
	})
}

func (h *rowsOf[T, S]) deduct(c command, r, x crs.Dense[T], sizes []float64) {
	n, width := len(h.rows), c.Columns
	block := func(buffer *[]T) crs.Dense[T] {
		return crs.Dense[T]{Rows: n, Cols: width, Stride: width, Data: stage(buffer, n*width)}
	}
	ownX, ownR, ownSizes := block(&h.x), block(&h.residual), []float64(nil)
	if c.Sized {
		ownSizes = stage(&h.sums, n*width)
	}
	lend(h.rank, ownX.Data, h.rows, width, &h.buffer, func(to []T, rows []int32) { end[T]{Dense: x}.move(to, rows, width, true) })
	clear(ownR.Data)
	clear(ownSizes)
	h.turned(c).Deduct(ownR, ownX, ownSizes)
	if addUp(h.rank, ownR.Data, h.rows, width, &h.buffer, r.Data, r.Stride); c.Sized {
		addUp(h.rank, ownSizes, h.rows, width, &h.sumBuffer, sizes, r.Stride)
	}
}

func (h *rowsOf[T, S]) measure(largest []uint64, scale []float64) {
	own := stage(&h.sums, len(h.rows))
	lend(h.rank, own, h.rows, 1, &h.sumBuffer, func(to []float64, rows []int32) { pick(to, scale, rows) })
	fold(h.rank, indefinite.Largest(h.System, own, h.threads), h.rows, 1, new([]uint64), func(from []uint64, rows []int32) {
		for k, i := range rows {
			largest[i] = max(largest[i], from[k])
		}
	})
}

func (h *rowsOf[T, S]) keepExponents() {
	h.exponents = indefinite.Exponents(h.exponents, h.Values())
}

func (h *rowsOf[T, S]) hasDrifted() bool {
	return h.anyRank(indefinite.Drifts(h.Values(), h.exponents, h.threads))
}

// round returns the rank's copy in single precision, which is never checked, and on rank 0 the largest of all ranks.
func (h *rowsOf[T, S]) round() (single *rowsOf[S, S], largest float64) {
	single, exists := h.held[factorfile.TypeOf[S]()].(*rowsOf[S, S])
	if !exists {
		single = &rowsOf[S, S]{rank: h.rank, piece: h.piece, System: refine.System[S]{Form: h.Form}, threads: h.threads}
		h.held[factorfile.TypeOf[S]()] = single
	}
	single.Matrix, largest = engine.Round(single.Matrix, h.Matrix, h.threads)
	single.diagonal.Store(nil)
	all, _ := message.Gather(h.link, largest)
	return single, slices.Max(append(all, largest))
}

func (h *rowsOf[T, S]) dropRounded() { delete(h.held, factorfile.TypeOf[S]()) }
