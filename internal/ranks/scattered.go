package ranks

import (
	"errors"
	"math"
	"sort"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// Scattering returns a back end that deals out the rows of each matrix once it is analyzed, and keeps no whole analysis.
// The world holds one such matrix at a time. The ranks' rows have the given ends or, for nil, equal shares of the entries.
func (w *World) Scattering(rowEnds []int) engine.Backend {
	b := w.Backend()
	b.Scatterers = []any{newScatterer[float32, float32](w, rowEnds), newScatterer[float64, float32](w, rowEnds),
		newScatterer[complex64, complex64](w, rowEnds), newScatterer[complex128, complex64](w, rowEnds)}
	return b
}

// endsOf returns where each rank's rows end, which it chooses if they are nil, and where its values do.
func endsOf(p *crs.Pattern, rowEnds []int, ranks int) (rows, values []int) {
	start, _ := p.Arrays()
	for rank := range ranks {
		end := len(start) - 1
		if rowEnds != nil {
			end = rowEnds[rank]
		} else if rank+1 < ranks {
			end = sort.SearchInts(start, p.NNZ()*(rank+1)/ranks)
		}
		rows, values = append(rows, end), append(values, start[end])
	}
	return rows, values
}

// A scattered is rank 0's hold on a matrix in shares. Its calls take turns in the world.
type scattered[T, S crs.Scalar] struct {
	world             *World
	own               *rowsOf[T, S]
	rows, stored, nnz int
	turn              engine.Op
}

func newScatterer[T, S crs.Scalar](w *World, rowEnds []int) engine.Scatterer[T] {
	return func(a refine.System[T], threads int) (refine.Shares[T], *engine.Backend, error) {
		m := &scattered[T, S]{world: w, own: &rowsOf[T, S]{rank: &w.rank}, stored: a.Stored(), nnz: a.NNZ()}
		if m.rows, _ = a.Dims(); int64(m.stored) > symbolic.MaxEntries {
			return nil, nil, &crs.LimitError{What: "the matrix", Needed: int64(m.stored), Available: symbolic.MaxEntries, Unit: "entries"}
		}
		return m, new(w.backend(true)), w.do(func() error {
			states, err := w.takeCensus()
			if err != nil {
				return err
			}
			c := command{Op: opScatter, Type: factorfile.TypeOf[T](), Threads: threadsOf(threads, states)}
			if w.command(c) == nil {
				m.deal(c, a, rowEnds)
			}
			return w.link.Err()
		})
	}
}

func (m *scattered[T, S]) deal(c command, a refine.System[T], rowEnds []int) {
	var parcel message.Parcel
	link, numbers := m.world.link, make([]int32, m.rows)
	rowEnds, ends := endsOf(a.Matrix.Pattern(), rowEnds, link.Size())
	p, values := piece{form: a.Form, ends: ends}, []T(nil)
	m.own.piece = p
	for rank := 1; rank < link.Size(); rank++ {
		p.cut(a.Matrix.Pattern(), rowEnds[rank-1], rowEnds[rank], numbers)
		values = placed(&p, values, a.Matrix.Values())
		parcel.Reset()
		p.carry(&parcel)
		message.List(&parcel, &values)
		_ = link.Send(rank, &parcel) // the link keeps its error
	}
	m.own.cut(a.Matrix.Pattern(), 0, rowEnds[0], numbers)
	m.own.settle(c, placed(&m.own.piece, nil, a.Matrix.Values()))
}

// Gather, which all ranks call together, returns on rank 0 the matrix of which each has the next rows. Their starts count
// from 0. All get the same error.
func Gather[T crs.Scalar](link *message.Link, cols int, start, columns []int, values []T) (whole *crs.Matrix[T], err error) {
	rowEnds, _ := message.Ends(link, len(start)-1) // the link keeps its error
	ends, _ := message.Ends(link, len(columns))
	var rows, entries int
	if link.Rank() == 0 {
		rows, entries = rowEnds[link.Size()-1], ends[link.Size()-1]
		err = engine.CheckMemory("the matrix, on rank 0,", int64(entries)*int64(8+scalar.Size[T]())+8*int64(rows), 0)
	}
	if err := Agree(link, err); err != nil {
		return nil, err
	}
	allStart, allColumns, allValues := make([]int, rows+1), make([]int, entries), make([]T, entries)
	err = errors.Join(message.Collect(link, start[1:], allStart[1:], rowEnds), message.Collect(link, columns, allColumns, ends), message.Collect(link, values, allValues, ends))
	if err != nil || link.Rank() > 0 {
		return nil, err
	}
	for rank := 1; rank < link.Size(); rank++ {
		for i := rowEnds[rank-1]; i < rowEnds[rank]; i++ {
			allStart[i+1] += ends[rank-1]
		}
	}
	return crs.New(rows, cols, allStart, allColumns, allValues)
}

// together has the other ranks take a step with this one.
func (m *scattered[T, S]) together(c command, step func(command)) error {
	c.Type, c.Rows, c.Turn = factorfile.TypeOf[T](), m.rows, m.turn
	return m.world.do(func() error {
		if m.world.command(c) == nil {
			step(c)
		}
		return m.world.link.Err()
	})
}

func (m *scattered[T, S]) Size() (rows, stored, nnz int) { return m.rows, m.stored, m.nnz }

func (m *scattered[T, S]) Gather() (whole *crs.Matrix[T], err error) {
	if err := m.together(command{Op: opGather}, func(c command) { whole, err = m.own.gather(c) }); err != nil {
		return nil, err
	}
	return whole, err
}

func (m *scattered[T, S]) Pick(values []T, numbers []uint32) error {
	return m.together(command{Op: opPick}, func(command) { m.own.pick(values, numbers) })
}

func (m *scattered[T, S]) Diagonal() []T {
	if known := m.own.diagonal.Load(); known != nil {
		return *known
	}
	d := make([]T, m.rows)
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

func (m *scattered[T, S]) PlainlyPasses() (passes bool) {
	return m.together(command{Op: opCheck}, func(command) { passes = m.own.plainlyPasses() }) == nil && passes
}

func (m *scattered[T, S]) CheckFinite() (err error) {
	if err := m.together(command{Op: opCheckFinite}, func(command) { err = m.own.checkFinite() }); err != nil {
		return err
	}
	return err
}

func (m *scattered[T, S]) Transposed(conjugated bool) refine.Shares[T] {
	turned := *m
	if turned.turn = engine.Transposed; conjugated {
		turned.turn = engine.Adjoint
	}
	return &turned
}

func (m *scattered[T, S]) SumRows(sums []float64, unit float64) {
	spoil(sums, m.together(command{Op: opSumRows, Unit: unit}, func(c command) { m.own.sumRows(c, sums) }))
}

func (m *scattered[T, S]) Deduct(r, x crs.Dense[T], sizes []float64) {
	spoil(r.Data, m.together(command{Op: opDeduct, Columns: x.Cols, Sized: sizes != nil}, func(c command) { m.own.deduct(c, r, x, sizes) }))
}

// The passes of LDL' need no error: an attempt follows, and meets it again.

func (m *scattered[T, S]) Measure(largest []uint64, scale []float64) {
	_ = m.together(command{Op: opMeasure}, func(command) { m.own.measure(largest, scale) })
}

func (m *scattered[T, S]) KeepExponents() {
	_ = m.together(command{Op: opKeepExponents}, func(command) { m.own.keepExponents() })
}

func (m *scattered[T, S]) HasDrifted() (drifted bool) {
	_ = m.together(command{Op: opDrift}, func(command) { drifted = m.own.hasDrifted() })
	return drifted
}

// Round has the values not fit after an error.
func (m *scattered[T, S]) Round() (_ refine.Shares[S], largest float64) {
	single := &scattered[S, S]{world: m.world, rows: m.rows, stored: m.stored, nnz: m.nnz}
	if m.together(command{Op: opRound}, func(command) { single.own, largest = m.own.round() }) != nil {
		return nil, math.Inf(1)
	}
	return single, largest
}

func (m *scattered[T, S]) DropRounded() {
	_ = m.together(command{Op: opDropRounded}, func(command) { m.own.dropRounded() })
}
