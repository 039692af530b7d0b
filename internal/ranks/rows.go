package ranks

// One rank's rows of a scattered matrix.

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/indefinite"
	"github.com/tacho-solver/tacho/internal/method/leastsquares"
	"github.com/tacho-solver/tacho/internal/method/lu"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A holding is a rank's rows in any type. Each of its steps is taken by all ranks together, and the link keeps any error.
type holding interface {
	// serve takes a step on another rank than 0.
	serve(c command)
	where() *piece
}

// A name is that of a holding. A copy in single precision has the number of its original.
type name struct {
	Matrix int
	Type   factorfile.Type
}

// Rows are a holding in T. Other packages reach it through this, and so do not compile it anew.
type Rows[T crs.Scalar] interface {
	// RowEnds returns where each rank's rows end in the whole matrix.
	RowEnds() []int
	// Renew sets the values, between two calls of [World.Lead].
	Renew(values []T)
	// Backend returns, while rank 0 leads, the one that has the matrix as its shares. Each rank has so many threads, or its default.
	Backend(w *World, threads int) (*engine.Backend, error)
	// Open, while rank 0 leads, readies the matrix's factor for one Solve, if it is all on the ranks. IsOpen then tells each.
	Open(w *World) error
	IsOpen() bool
	// Solve, which all ranks call together afterwards, sets their rows of X unless it stalls. All get the same results.
	Solve(ctx context.Context, x, b crs.Dense[T], op engine.Op, rules Rules) (Solved, error)

	Values() []T
	hold(cols int, start, columns []int, values []T) error
	deal(a *crs.Matrix[T]) error
}

// rowsOf are those in T, whose single precision is S.
type rowsOf[T, S crs.Scalar] struct {
	*rank
	piece
	number    int
	matrix    *crs.Matrix[T]
	nnz       [crs.Upper + 1]int // on rank 0: of the whole matrix, by the triangle that stands for it
	bordered  *crs.Matrix[T]     // if not nil, the matrix with its ghosts, in the same arrays
	mirrors   route              // of those
	exponents []uint16
	largest   float64    // part of any rank's entries, as they were last rounded
	terms     func() []T // of a derived matrix
	ofTerms   route      // by which those are restored, unless it is a copy
	// diagonal is that of the whole matrix, on rank 0, once it has been asked for.
	diagonal atomic.Pointer[[]T]

	x, residual []T
	sums        []float64
}

// newHolding drops all earlier ones.
func newHolding(r *rank, t factorfile.Type) holding {
	switch clear(r.held); t {
	case factorfile.Float32:
		return &rowsOf[float32, float32]{rank: r}
	case factorfile.Complex64:
		return &rowsOf[complex64, complex64]{rank: r}
	case factorfile.Complex128:
		return &rowsOf[complex128, complex64]{rank: r}
	}
	return &rowsOf[float64, float32]{rank: r}
}

// Hold, which all ranks call together between two calls of [World.Lead], has each keep a copy of the next rows of a matrix.
// All get the same error. The world holds one such matrix at a time.
func Hold[T crs.Scalar](w *World, rows *crs.Matrix[T]) (Rows[T], error) {
	h := newHolding(&w.rank, factorfile.TypeOf[T]()).(Rows[T])
	_, cols := rows.Dims()
	start, columns := rows.Pattern().Arrays()
	return h, h.hold(cols, slices.Clone(start), slices.Clone(columns), slices.Clone(rows.Values()))
}

// Deal is [Hold] and [Rows.Backend] for a matrix on rank 0, while that leads. Each rank gets an equal share of the entries,
// and the matrix is emptied.
func Deal[T crs.Scalar](w *World, a *crs.Matrix[T], threads int) (*engine.Backend, error) {
	var h Rows[T]
	if err := w.do(func() error {
		h = newHolding(&w.rank, factorfile.TypeOf[T]()).(Rows[T])
		if err := w.command(command{Op: opDeal, name: name{Type: factorfile.TypeOf[T]()}}); err != nil {
			return err
		}
		return h.deal(a)
	}); err != nil {
		return nil, err
	}
	*a.Pattern() = crs.Pattern{}
	*a = crs.Matrix[T]{}
	return h.Backend(w, threads)
}

// deal takes the matrix on rank 0.
func (h *rowsOf[T, S]) deal(a *crs.Matrix[T]) error {
	var start, columns, rowEnds, ends []int
	var values []T
	cols := 0
	if a != nil {
		start, columns = a.Pattern().Arrays()
		start, values = start[1:], a.Values()
		_, cols = a.Dims()
		rowEnds, ends = endsOf(a.Pattern(), h.link.Size())
	}
	if err := errors.Join(message.Broadcast(h.link, message.One(&cols)), message.BroadcastSlice(h.link, &rowEnds), message.BroadcastSlice(h.link, &ends)); err != nil {
		return err
	}
	rank := h.link.Rank()
	base := before(ends, rank)
	ownStart, ownColumns, ownValues := make([]int, 1+rowEnds[rank]-before(rowEnds, rank)), make([]int, ends[rank]-base), make([]T, ends[rank]-base)
	if err := errors.Join(message.Deal(h.link, ownStart[1:], start, rowEnds), message.Deal(h.link, ownColumns, columns, ends), message.Deal(h.link, ownValues, values, ends)); err != nil {
		return err
	}
	for i := range ownStart[1:] {
		ownStart[i+1] -= base
	}
	return h.hold(cols, ownStart, ownColumns, ownValues)
}

// hold keeps the arrays of the rank's rows.
func (h *rowsOf[T, S]) hold(cols int, start, columns []int, values []T) error {
	p, err := h.cut(h.link, cols, start, columns)
	if err != nil {
		return err
	}
	return h.keep(p, values)
}

// keep names the matrix of a piece that has been cut.
func (h *rowsOf[T, S]) keep(p *crs.Pattern, values []T) error {
	h.matrices++
	h.number, h.held[name{h.matrices, factorfile.TypeOf[T]()}] = h.matrices, h
	h.matrix, _ = crs.FromPattern(p, values) // the lengths agree
	own := h.nnz
	for t := range own {
		own[t] = refine.Hermitian(h.matrix, crs.Triangle(t)).NNZ()
	}
	all, err := message.Gather(h.link, own)
	for _, counts := range all {
		for t, count := range counts {
			h.nnz[t] += count
		}
	}
	return err
}

func (h *rowsOf[T, S]) where() *piece { return &h.piece }

func (h *rowsOf[T, S]) RowEnds() []int { return h.rowEnds }

func (h *rowsOf[T, S]) Values() []T { return h.matrix.Values() }

func (h *rowsOf[T, S]) Renew(values []T) {
	copy(h.Values(), values)
	h.diagonal.Store(nil)
}

func (h *rowsOf[T, S]) serve(c command) {
	switch c.Op {
	case opDeal:
		_ = h.deal(nil) // rank 0 gets the same error
	case opGather:
		_, _, _ = h.gather(c)
	case opPick:
		h.pick(nil, nil)
	case opCheck:
		h.plainlyPasses(c)
	case opMismatch:
		_ = h.firstMismatch(c.Turn == engine.Adjoint)
	case opCheckFinite:
		_ = h.checkFinite(c)
	case opMatrixDiagonal:
		h.collectDiagonal(nil)
	case opSumRows:
		h.sumRows(c, nil)
	case opDeduct:
		h.deduct(c, crs.Dense[T]{}, crs.Dense[T]{}, nil)
	case opPass:
		h.pass(c, func(p refine.Piece[T]) {
			refine.Serve(c.Pass, p)
			indefinite.Serve(c.Pass, p)
			lu.Serve(c.Pass, p)
			leastsquares.Serve(c.Pass, p)
		})
	case opKeepExponents:
		h.keepExponents()
	case opDrift:
		h.hasDrifted(c)
	case opRound:
		h.round(c)
	case opDropRounded:
		h.dropRounded()
	case opDerive:
		_, _ = h.derive(c)
	case opUpdate:
		h.update()
	case opDrop:
		delete(h.held, c.name)
	}
}

// read returns the piece in the command's form, and turned as that says.
func (h *rowsOf[T, S]) read(c command) refine.Piece[T] {
	p := refine.Piece[T]{System: refine.System[T]{Matrix: h.matrix, Form: c.Reading}, Rows: &h.rows, Cols: &h.cols, Threads: c.Threads}
	if c.Turn != engine.Plain {
		p.System, p.Rows, p.Cols = p.Transposed(c.Turn == engine.Adjoint), p.Cols, p.Rows
	}
	return p
}

func (h *rowsOf[T, S]) pass(c command, body func(refine.Piece[T])) {
	body(h.read(c))
	h.link.Reclaim()
}

// gather returns on rank 0 the whole pattern, with the values if the command is Valued. All ranks get the same error.
func (h *rowsOf[T, S]) gather(c command) (_ *crs.Pattern, values []T, err error) {
	rows, entries := h.wholeSize()
	what, size := "the pattern of the matrix, on rank 0,", 8
	if c.Valued {
		what, size = "the matrix, on rank 0,", 8+scalar.Size[T]()
	}
	if h.link.Rank() == 0 {
		err = engine.CheckMemory(what, int64(entries)*int64(size)+8*int64(rows), 0)
	}
	if err := Agree(h.link, err); err != nil {
		return nil, nil, err
	}
	ownStart, local := h.matrix.Pattern().Arrays()
	start := slices.Clone(ownStart[h.lo+min(1, h.link.Rank()) : h.hi+1])
	for i := range start {
		start[i] += before(h.ends, h.link.Rank())
	}
	start = message.Concat(&h.rows, start)
	room := len(local)
	if h.link.Rank() == 0 {
		room = entries
	}
	columns := make([]int, room)
	for at, j := range local {
		columns[at] = int(h.cols.Rows[j])
	}
	if _ = message.Collect(h.link, columns[:len(local)], columns, h.ends); c.Valued {
		values = message.Concat(&h.rows, h.Values())
	}
	if h.link.Err() != nil || h.link.Rank() > 0 {
		return nil, nil, h.link.Err()
	}
	p, err := crs.NewPattern(rows, h.wholeCols, start, columns)
	return p, values, err
}

func (h *rowsOf[T, S]) pick(values []T, numbers []uint32) {
	r := newRoute(h.link, numbers, h.ends)
	fetch(h.link, &r, values, message.Packed(h.Values(), 1))
}

// anyRank tells all whether something holds on any.
func (r *rank) anyRank(holds bool) bool {
	first, err := message.FirstFailure(r.link, holds)
	return err != nil || first >= 0
}

func (h *rowsOf[T, S]) checkFinite(c command) error {
	own := crs.NotFiniteError{Row: -1}
	if bad, ok := errors.AsType[*crs.NotFiniteError](h.read(c).CheckFinite()); ok {
		own.Row, own.Col, own.Value = int(h.rows.Rows[bad.Row]), int(h.cols.Rows[bad.Col]), bad.Value
	}
	all, err := message.Gather(h.link, own)
	if first := slices.IndexFunc(all, func(e crs.NotFiniteError) bool { return e.Row >= 0 }); err == nil && first >= 0 {
		return &all[first]
	}
	return err
}

// copyDiagonal sets that of the rank's own rows.
func (h *rowsOf[T, S]) copyDiagonal(own []T) {
	for k := range h.hi - h.lo {
		own[k] = h.matrix.At(h.lo+k, h.lo+k)
	}
}

func (h *rowsOf[T, S]) collectDiagonal(all []T) {
	own := stage(&h.x, h.hi-h.lo)
	h.copyDiagonal(own)
	_ = message.Collect(h.link, own, all, h.rowEnds)
}

// sumPiece returns the piece's part of the sum of each of its rows.
func (h *rowsOf[T, S]) sumPiece(p refine.Piece[T], unit float64) []float64 {
	sums := stage(&h.sums, len(p.Rows.Rows))
	clear(sums)
	p.SumRows(sums, unit)
	return sums
}

func (h *rowsOf[T, S]) sumRows(c command, all []float64) {
	p := h.read(c)
	message.Sum(p.Rows, all, h.sumPiece(p, c.Unit), 1)
}

// deductPiece returns minus the piece's product with the rows in h.x and, if they are wanted, the sizes of its terms.
func (h *rowsOf[T, S]) deductPiece(p refine.Piece[T], width int, sized bool) (r []T, sizes []float64) {
	rows, cols := p.Dims()
	if r = stage(&h.residual, rows*width); sized {
		sizes = stage(&h.sums, rows*width)
	}
	clear(r)
	if clear(sizes); cols > 0 {
		p.Deduct(crs.Dense[T]{Rows: rows, Cols: width, Stride: width, Data: r}, crs.Dense[T]{Rows: cols, Cols: width, Stride: width, Data: h.x[:cols*width]}, sizes)
	}
	return r, sizes
}

func (h *rowsOf[T, S]) deduct(c command, r, x crs.Dense[T], sizes []float64) {
	p, width := h.read(c), c.Columns
	message.LendTo(p.Cols, stage(&h.x, len(p.Cols.Rows)*width), message.Block[T]{Data: x.Data, Width: width, Stride: x.Stride})
	ownR, ownSizes := h.deductPiece(p, width, c.Sized)
	if message.Fold(p.Rows, message.Block[T]{Data: r.Data, Width: width, Stride: r.Stride}, ownR, message.Add); c.Sized {
		message.Fold(p.Rows, message.Block[float64]{Data: sizes, Width: width, Stride: r.Stride}, ownSizes, message.Add)
	}
}

func (h *rowsOf[T, S]) keepExponents() {
	h.exponents = indefinite.Exponents(h.exponents, h.Values())
}

func (h *rowsOf[T, S]) hasDrifted(c command) bool {
	return h.anyRank(indefinite.Drifts(h.Values(), h.exponents, c.Threads))
}

// round returns the rank's copy in single precision, which is never checked, and the largest of all ranks.
func (h *rowsOf[T, S]) round(c command) (single *rowsOf[S, S], largest float64) {
	own := name{h.number, factorfile.TypeOf[S]()}
	single, exists := h.held[own].(*rowsOf[S, S])
	if !exists {
		single = &rowsOf[S, S]{rank: h.rank, piece: h.piece, number: h.number, nnz: h.nnz}
		h.held[own] = single
	}
	single.matrix, largest = engine.Round(single.matrix, h.matrix, c.Threads)
	single.diagonal.Store(nil)
	all, _ := message.Max(h.link, []float64{largest})
	h.largest = all[0]
	return single, h.largest
}

func (h *rowsOf[T, S]) dropRounded() { delete(h.held, name{h.number, factorfile.TypeOf[S]()}) }
