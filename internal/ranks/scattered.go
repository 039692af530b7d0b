package ranks

import (
	"cmp"
	"math"
	"sort"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// endsOf returns where each rank's rows and values end, if all get equal shares of the entries.
func endsOf(p *crs.Pattern, ranks int) (rows, values []int) {
	start, _ := p.Arrays()
	for rank := range ranks {
		end := len(start) - 1
		if rank+1 < ranks {
			end = sort.SearchInts(start, p.NNZ()*(rank+1)/ranks)
		}
		rows, values = append(rows, end), append(values, start[end])
	}
	return rows, values
}

// A scattered is rank 0's hold on a matrix in shares. Its calls take turns in the world.
type scattered[T, S crs.Scalar] struct {
	world   *World
	own     *rowsOf[T, S]
	threads int
	form    refine.Form
	turn    engine.Op
}

func (h *rowsOf[T, S]) Backend(w *World, threads int) (*engine.Backend, error) {
	err := w.do(func() error {
		states, err := w.takeCensus()
		if err == nil {
			threads = threadsOf(threads, states)
		}
		return err
	})
	return (&scattered[T, S]{world: w, own: h, threads: threads}).Backend(), err
}

// Backend returns the one for the factors of the matrix.
func (m *scattered[T, S]) Backend() *engine.Backend {
	b := m.world.backend(m.own.number)
	b.Shares = m
	return &b
}

// together has the other ranks take a step with this one.
func (m *scattered[T, S]) together(c command, step func(command)) error {
	c.name, c.Threads, c.Reading, c.Turn = name{m.own.number, factorfile.TypeOf[T]()}, m.threads, m.form, cmp.Or(c.Turn, m.turn)
	return m.world.do(func() error {
		if m.world.command(c) == nil {
			step(c)
		}
		return m.world.link.Err()
	})
}

func (m *scattered[T, S]) Size() (rows, cols, stored, nnz int) {
	rows, stored = m.own.wholeSize()
	if cols = m.own.wholeCols; m.turn != engine.Plain {
		rows, cols = cols, rows
	}
	return rows, cols, stored, m.own.nnz[m.form.Triangle]
}

func (m *scattered[T, S]) As(form refine.Form) refine.Shares[T] {
	read := *m
	read.form = form
	return &read
}

func (m *scattered[T, S]) Transposed(conjugated bool) refine.Shares[T] {
	turned := *m
	if turned.turn = engine.Transposed; conjugated {
		turned.turn = engine.Adjoint
	}
	return &turned
}

func (m *scattered[T, S]) gather(valued bool) (p *crs.Pattern, values []T, err error) {
	failure := m.together(command{Op: opGather, Valued: valued}, func(c command) { p, values, err = m.own.gather(c) })
	return p, values, cmp.Or(failure, err)
}

func (m *scattered[T, S]) Pattern() (*crs.Pattern, error) {
	p, _, err := m.gather(false)
	return p, err
}

func (m *scattered[T, S]) Gather() (*crs.Matrix[T], error) {
	p, values, err := m.gather(true)
	if err != nil {
		return nil, err
	}
	return crs.FromPattern(p, values)
}

func (m *scattered[T, S]) Pick(values []T, numbers []uint32) error {
	return m.together(command{Op: opPick}, func(command) { m.own.pick(values, numbers) })
}

func (m *scattered[T, S]) Each(name refine.Pass, own func(refine.Piece[T])) error {
	return m.together(command{Op: opPass, Pass: name}, func(c command) { m.own.pass(c, own) })
}

func (m *scattered[T, S]) Diagonal() []T {
	if known := m.own.diagonal.Load(); known != nil {
		return *known
	}
	d := make([]T, m.own.wholeCols)
	spoil(d, m.together(command{Op: opMatrixDiagonal}, func(command) { m.own.collectDiagonal(d) }))
	m.own.diagonal.Store(&d)
	return d
}

// spoil keeps the result of a pass that has failed from passing any check.
func spoil[E crs.Scalar](result []E, err error) {
	if err != nil && len(result) > 0 {
		result[0] = scalar.FromReal[E](math.NaN())
	}
}

// Check gathers only a triangle whose diagonal is not plainly real, since no rank has all of a row's entries.
func (m *scattered[T, S]) Check() error {
	var passes bool
	if err := m.together(command{Op: opCheck}, func(c command) { passes = m.own.plainlyPasses(c) }); err != nil || passes {
		return err
	}
	if err := m.CheckFinite(); err != nil {
		return err
	}
	if m.form.Triangle != 0 {
		whole, err := m.Gather()
		if err != nil {
			return err
		}
		return refine.System[T]{Matrix: whole, Form: m.form}.Check(m.threads)
	}
	unequal, err := m.firstMismatch(m.form.Hermitian && scalar.IsComplex[T]())
	if err != nil || unequal == nil {
		return err
	}
	if unequal.Complex {
		var plain *crs.NotSymmetricError
		plain, err = m.firstMismatch(false)
		unequal.ComplexSymmetric = plain == nil
	}
	return cmp.Or[error](err, unequal)
}

func (m *scattered[T, S]) firstMismatch(conjugate bool) (unequal *crs.NotSymmetricError, err error) {
	c := command{Op: opMismatch, Turn: engine.Transposed}
	if conjugate {
		c.Turn = engine.Adjoint
	}
	err = m.together(c, func(command) { unequal = m.own.firstMismatch(conjugate) })
	return unequal, err
}

func (m *scattered[T, S]) CheckFinite() (err error) {
	failure := m.together(command{Op: opCheckFinite}, func(c command) { err = m.own.checkFinite(c) })
	return cmp.Or(failure, err)
}

func (m *scattered[T, S]) SumRows(sums []float64, unit float64) {
	spoil(sums, m.together(command{Op: opSumRows, Unit: unit}, func(c command) { m.own.sumRows(c, sums) }))
}

func (m *scattered[T, S]) Deduct(r, x crs.Dense[T], sizes []float64) {
	spoil(r.Data, m.together(command{Op: opDeduct, Columns: x.Cols, Sized: sizes != nil}, func(c command) { m.own.deduct(c, r, x, sizes) }))
}

// These two need no error: an attempt follows, and meets it again.

func (m *scattered[T, S]) KeepExponents() {
	_ = m.together(command{Op: opKeepExponents}, func(command) { m.own.keepExponents() })
}

func (m *scattered[T, S]) HasDrifted() (drifted bool) {
	_ = m.together(command{Op: opDrift}, func(c command) { drifted = m.own.hasDrifted(c) })
	return drifted
}

// Round has the values not fit after an error.
func (m *scattered[T, S]) Round() (_ refine.Shares[S], largest float64) {
	single := &scattered[S, S]{world: m.world, threads: m.threads, form: m.form}
	if m.together(command{Op: opRound}, func(c command) { single.own, largest = m.own.round(c) }) != nil {
		return nil, math.Inf(1)
	}
	return single, largest
}

func (m *scattered[T, S]) DropRounded() {
	_ = m.together(command{Op: opDropRounded}, func(command) { m.own.dropRounded() })
}
