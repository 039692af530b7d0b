// Package modify changes a supernodal Cholesky factor of A into that of A + W W' or A - W W', in place.
//
// As in Davis and Hager (2001, 2009), only the paths from W's rows to the root change, and several columns share a pass.
// Here a pass streams the panels as they are stored, through reflections. Columns outside the pattern first grow the tree.
// Where passes would cost more than a factorization, or lose digits, the changed matrix is factored instead.
// That choice follows from counts and values alone, so the bits do not depend on the threads.
//
// A pass takes up to eight columns. Each row of U meets one reflection, at 2k + 3 operations an entry for k columns, and the
// kernel holds W's part of three strips in registers while they stream past. A downdate that takes back columns which passes
// have added since any other downdate cannot fail but by rounding, and just runs. Another runs dry first, if it is one pass
// whose paths outgrow the cache, and else keeps a copy of the paths.
package modify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/engine"
	"github.com/tacho-solver/tacho/internal/engine/refine"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// An Analyst serves a factor whose pattern changes.
type Analyst interface {
	// Analyze keeps to an order of the rows.
	Analyze(ctx context.Context, p *crs.Pattern, order []int) (*symbolic.Analysis, error)
	// Adopt is told the analysis that the engine is now on.
	Adopt(*symbolic.Analysis)
}

// A Modifier is the [engine.Changer] of a Cholesky engine.
type Modifier[T crs.Scalar] struct {
	engine  *definite.Engine[T]
	analyst Analyst
	threads int

	original, analyzed *crs.Pattern // before any change; that the engine can factor, if it can at all
	originalTree       *symbolic.Tree
	changed            bool

	matrix   ledger[T]
	spare    []T // the values that the last factorization left unused
	diagonal diagonal[T]
	// reflected marks the blocks whose bits a factorization of the matrix would not repeat.
	reflected []bool
	loans     loans[T]
	spoiled   bool // a pass without a trial has failed

	budget  budget
	change  change[T]
	visits  []visit
	pass    pass[T]
	journal journal[T]
	tally   *counts[T]
}

const (
	// worthReflecting is the share of a factorization's cycles up to which passes are taken. They use threads less well.
	worthReflecting = 0.75
	// An analysis and a first factorization take about as long as analysisCost refactorizations.
	analysisCost = 3
	// sampledColumns show that a wide change does not pay, before all its paths are walked.
	sampledColumns = 16
	// callCycles are what either takes beside its fronts.
	callCycles = 1e4
	// rehearsedBytes of one pass outgrow a core's cache. Reading them twice then beats copying them, and takes no memory.
	rehearsedBytes = 1 << 20
	// reorderGrowth of the factor, and so of a solve, soon outweighs an ordering.
	reorderGrowth = 1.5
)

// New returns the modifier of a whole factor of a.
func New[T crs.Scalar](e *definite.Engine[T], a refine.System[T], analyst Analyst) *Modifier[T] {
	m := &Modifier[T]{engine: e, analyst: analyst, threads: e.Limits().Threads, original: a.Matrix.Pattern(), originalTree: e.Solver.Tree, loans: loans[T]{}}
	m.factored(newLedger(a, m.threads))
	return m
}

// factored starts afresh from the factorization of a settled matrix.
func (m *Modifier[T]) factored(matrix ledger[T]) {
	m.matrix, m.analyzed, m.diagonal, m.reflected = matrix, matrix.Matrix.Pattern(), diagonal[T]{}, nil
}

// Apply changes the factor by the columns of W, so many at a time, and a sign. A part that fails leaves the factor as it
// was before that part, but one that brings more new rows than it can hold up is widened first. Lent is that of
// [engine.Changing].
func (m *Modifier[T]) Apply(ctx context.Context, matrix *crs.Matrix[T], sign int8, rank int, lent bool) (engine.Counter, error) {
	m.tally, m.matrix.owned = new(counts[T]), m.matrix.owned && !lent
	defer m.pass.release()
	w, err := columnsOf(matrix, m.threads)
	if err != nil {
		return nil, err
	}
	if w.Rows < m.rows() {
		return nil, &crs.ShapeError{Reason: fmt.Sprintf("W has %d rows, and the matrix has %d", w.Rows, m.rows())}
	}
	for lo, width := 0, rank; ; {
		hi := lo + min(width, w.Len()-lo)
		part := w.part(lo, hi, m.rows())
		switch err := m.apply(ctx, part, sign); {
		case err == nil && hi < w.Len():
			lo, width = hi, rank
		case isIndefinite(err) && sign > 0 && part.Rows > m.rows() && hi < w.Len():
			width *= 2
		case err != nil && rank < w.Len():
			return nil, fmt.Errorf("from column %d of W on, %w", lo+1, err)
		default:
			return m.tally, err
		}
	}
}

func isIndefinite(err error) bool {
	_, is := errors.AsType[*factor.NotPositiveDefiniteError](err)
	return is
}

func (m *Modifier[T]) rows() int { return len(m.engine.Solver.Perm) }

func (m *Modifier[T]) apply(ctx context.Context, w sparse[T], sign int8) error {
	// A column of c entries adds a dense block to the matrix, as terms and then as entries.
	longest := min(int64(w.longest()), 1<<28)
	if err := cmp.Or(ctx.Err(), engine.CheckMemory("the changed matrix", longest*longest*int64(16+scalar.Size[T]()), 0)); err != nil {
		return err
	}
	grows := w.Rows > m.rows()
	reflects, err := m.reflect(ctx, w, sign)
	if !reflects || err != nil {
		m.diagonal.revert(w)
	}
	if m.diagonal.before = m.diagonal.before[:0]; !reflects && err == nil {
		err = m.refactor(ctx, w, sign)
	}
	if err == nil && reflects && !grows {
		m.loans.enter(w, sign)
	} else if err == nil && sign < 0 {
		clear(m.loans)
	}
	if m.changed = m.changed || err == nil; m.spoiled {
		m.spoiled, w.Start = false, w.Start[:1]
		if m.refactor(context.WithoutCancel(ctx), w, 1) != nil {
			return fmt.Errorf("%w, and the old factor could not be restored: %w", err, factor.ErrNotFactored)
		}
	}
	return err
}

// reflect makes a change by passes, unless it reports that a factorization is better.
func (m *Modifier[T]) reflect(ctx context.Context, w sparse[T], sign int8) (reflects bool, err error) {
	store, added := m.engine.Solver.Store, w.Rows-m.rows()
	if added > mostNewRows || w.Len() > max(store.Len(), mostNewRows) {
		return false, nil
	}
	if added == 0 && w.Len() > 4*sampledColumns {
		m.change.set(store, w.sample(sampledColumns))
		m.visits = walk(m.visits, store.Layout, m.change.columns)
		if !m.beatsFactoring(store.Tree, w, loadOf(m.visits).leastFor(float64(w.Len())/sampledColumns).cycles()) {
			return false, nil
		}
	}
	m.change.set(store, w)
	if added == 0 && !m.pays(store.Layout, w, sign) || !m.diagonal.follow(&m.matrix, w, sign) {
		return false, nil
	}
	var fill *growth
	if added > 0 || !m.change.place(store.Tree) {
		m.change.set(store, w)
		if fill = grow(store.Tree, w.Rows, m.change.columns, m.change.places); fill == nil {
			return false, nil
		}
		var copied int
		if store, copied, err = move(store, fill, m.admit("its fill")); err != nil {
			return false, err
		}
		m.tally.copied, m.tally.regrown = m.tally.copied+float64(copied), m.tally.regrown+float64(store.Len())
		if m.change.set(store, w); !m.change.place(store.Tree) || !m.pays(store.Layout, w, sign) {
			return false, nil
		}
	}
	if err := m.runPasses(ctx, store, sign, added, sign < 0 && fill == nil && m.loans.cover(w)); err != nil {
		return true, err
	}
	m.commit(store, fill)
	m.matrix.enter(w, sign)
	return true, nil
}

// admit returns the check of room for more elements.
func (m *Modifier[T]) admit(what string) func(elements int) error {
	return func(elements int) error { return m.engine.CheckRoom(what, int64(elements)*int64(scalar.Size[T]())) }
}

// pays lists the visits of the change, and reports whether they take less than a factorization.
func (m *Modifier[T]) pays(layout *supernodal.Layout, w sparse[T], sign int8) bool {
	const copyCycles = 2
	m.visits = walk(m.visits, layout, m.change.columns)
	l := loadOf(m.visits)
	cycles := l.cycles() - callCycles
	if sign < 0 {
		cycles += copyCycles * l.distinct
	}
	return m.beatsFactoring(layout.Tree, w, cycles)
}

func (m *Modifier[T]) beatsFactoring(t *symbolic.Tree, w sparse[T], cycles float64) bool {
	if cycles /= worthReflecting; !m.budget.factorsWithin(t, cycles) {
		return true
	}
	return !m.budget.factorsWithin(t, cycles/analysisCost) && (!m.canFactor(m.matrix.Matrix.Pattern()) || !m.matrix.covers(m.matrix.waiting) || !m.matrix.covers(w))
}

func (m *Modifier[T]) canFactor(p *crs.Pattern) bool {
	return m.engine.CanFactor() && p.Equal(m.analyzed)
}

// runPasses leaves the store as it was after an error. Only a downdate can give one, or an update that adds rows. One that
// repays loans can only where A is singular to rounding, and then spoils the store.
func (m *Modifier[T]) runPasses(ctx context.Context, store *supernodal.Store[T], sign int8, added int, repays bool) (err error) {
	defer m.journal.forget()
	l, columns, crew := loadOf(m.visits), m.change.columns, &m.engine.Solver.Crew
	rehearses := sign < 0 && !repays && added == 0 && len(columns) <= kernel.MaxRank && l.distinct*float64(scalar.Size[T]()) > rehearsedBytes
	if !rehearses && !repays && (sign < 0 || added > 0) {
		for i := range m.visits {
			for k := range m.visits[i].panels {
				m.journal.note(numbers(store, &m.visits[i].panels[k]))
			}
		}
		if err := m.journal.save(m.threads, m.admit("a copy of what a change may spoil")); err != nil {
			return err
		}
	}
	for lo := 0; lo < len(columns) && err == nil; lo += kernel.MaxRank {
		if m.pass.plan(store, &m.change, columns[lo:min(len(columns), lo+kernel.MaxRank)], m.threads); rehearses {
			m.tally.done.add(l)
			err = m.pass.run(ctx, crew, sign, true)
		}
		if err == nil {
			err = m.pass.run(ctx, crew, sign, false)
		}
	}
	for row := len(store.Perm) - added; row < len(store.Perm) && err == nil; row++ {
		err = m.checkNewRow(store, store.PivotOf(row))
	}
	if err != nil {
		m.journal.restore()
		m.spoiled = repays
		return err
	}
	m.tally.needed.add(l)
	m.tally.done.add(l)
	m.tally.changes, m.tally.copied = m.tally.changes+1, m.tally.copied+float64(m.journal.size)
	return nil
}

// checkNewRow refuses a pivot that rounding errors alone have made.
func (m *Modifier[T]) checkNewRow(store *supernodal.Store[T], pivot int32) error {
	p, row := &store.PanelsOf(store.SupernodeOf(pivot))[0], store.Perm[pivot]
	d := 1 / scalar.Re(*store.At(p, int(pivot-p.First), int(pivot-p.First)))
	if !(d*d > scalar.Roundoff[T]()*m.diagonal.levels[row].peak) {
		return &factor.NotPositiveDefiniteError{Row: int(row)}
	}
	return nil
}

// commit has the engine go on with a store that passes have changed.
func (m *Modifier[T]) commit(store *supernodal.Store[T], fill *growth) {
	e := m.engine
	if fill != nil {
		counts := e.Counts
		counts.Rows, counts.NNZ, counts.Flops, counts.Analyzed = len(store.Perm), counts.NNZ+int64(fill.entries), counts.Flops+fill.flops, store.Tree
		e.Become(definite.Over(engine.Supernodal[T]{Counts: counts, Solver: supernodal.NewSolver(store, m.threads)}, e.Limits()))
	}
	if !e.CanFactor() {
		return
	}
	if m.reflected == nil {
		m.reflected = make([]bool, len(store.Blocks))
	}
	for i := range m.visits {
		for _, p := range m.visits[i].panels {
			m.reflected[p.Block] = true
		}
	}
}

// refactor factors the changed matrix: in place if the engine has its pattern, and else beside the old factor.
func (m *Modifier[T]) refactor(ctx context.Context, w sparse[T], sign int8) (err error) {
	e, phase := m.engine, engine.Refactoring
	next, err := m.matrix.with(w, sign, m.spare)
	if m.spare = nil; err != nil {
		return err
	}
	if m.canFactor(next.Matrix.Pattern()) {
		err = m.refactorInPlace(context.WithoutCancel(ctx), next.System, sign)
	} else {
		var beside int64
		if phase = engine.Factoring; e.Limits().MaxMemory > 0 {
			beside = definite.Bytes[T](e.Solver.Layout, m.threads)
		}
		err = m.rebuild(ctx, next.Matrix.Pattern(), beside, func(fresh *definite.Engine[T]) error { return fresh.Factor(ctx, next.System) })
	}
	if err == nil {
		if m.matrix.owned {
			m.spare = m.matrix.Matrix.Values()
		}
		m.factored(next)
		m.tally.factorizations, m.tally.factorization = m.tally.factorizations+1, e.Work(phase, 0)
	}
	return err
}

// refactorInPlace undoes a failure by factoring the old matrix, which repeats the bits of all blocks but those that passes
// have changed. A downdate copies those first. An update fails only on a matrix that is singular to rounding.
func (m *Modifier[T]) refactorInPlace(ctx context.Context, a refine.System[T], sign int8) error {
	var kept journal[T]
	for b, reflected := range m.reflected {
		if reflected && sign < 0 {
			kept.note(m.engine.Solver.Blocks[b])
		}
	}
	if err := kept.save(m.threads, m.admit("a copy of what a change may spoil")); err != nil {
		return err
	}
	err := m.engine.Factor(ctx, a)
	if err == nil {
		return nil
	}
	if m.engine.Factor(ctx, m.Settle(false)) != nil {
		return fmt.Errorf("%w, and was so to rounding before the change: %w", err, factor.ErrNotFactored)
	}
	kept.restore()
	return err
}

// rebuild moves the engine to a new analysis of a pattern, if start succeeds there. New rows come last.
func (m *Modifier[T]) rebuild(ctx context.Context, p *crs.Pattern, beside int64, start func(*definite.Engine[T]) error) error {
	rows, _ := p.Dims()
	order := make([]int, 0, max(rows, m.rows()))
	for _, i := range m.engine.Solver.Perm {
		order = append(order, int(i))
	}
	for order = slices.DeleteFunc(order, func(i int) bool { return i >= rows }); len(order) < rows; {
		order = append(order, len(order))
	}
	analysis, err := m.analyst.Analyze(ctx, p, order)
	if err != nil {
		return err
	}
	fresh, err := definite.New[T](ctx, analysis, m.engine.Limits(), "the changed factor", beside)
	if err != nil {
		return err
	}
	if err := start(fresh); err != nil {
		return cmp.Or(err, fresh.Close())
	}
	m.engine.Become(fresh)
	m.analyst.Adopt(analysis)
	return nil
}

// Settle is that of an [engine.Changer].
func (m *Modifier[T]) Settle(lent bool) refine.System[T] {
	m.matrix.owned = m.matrix.owned && !lent
	m.matrix.settle()
	m.engine.Matrix = m.matrix.System
	return m.matrix.System
}

// Original is that of an [engine.Changer].
func (m *Modifier[T]) Original() *crs.Pattern { return m.original }

// Restart is that of an [engine.Changer].
func (m *Modifier[T]) Restart(ctx context.Context, a refine.System[T]) (err error) {
	switch p := a.Matrix.Pattern(); {
	case m.engine.Solver == nil: // the factor has become LDL', which knows only the pattern that it was given
		err = engine.CheckPattern(p, m.analyzed)
	case !m.canFactor(p):
		err = m.rebuild(ctx, p, 0, func(*definite.Engine[T]) error { return nil })
	}
	if err == nil {
		m.factored(newLedger(a, m.threads))
		clear(m.loans)
	}
	return err
}

// Describe is that of an [engine.Changer].
func (m *Modifier[T]) Describe(s *factor.Summary) {
	if m.changed && s.Method == factor.Cholesky && s.Rows > 0 {
		before := max(1, float64(m.originalTree.Entries())/float64(max(1, len(m.originalTree.Perm))))
		s.FillGrowth = float64(s.Pivoting.Stored) / float64(s.Rows) / before
		s.Reorder = s.FillGrowth > reorderGrowth && s.Pivoting.Stored > leastFill
	}
}
