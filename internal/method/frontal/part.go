package frontal

// One rank's side of a factorization. A panel is eliminated whole by its owner, so its pivots meet the same tests as in one
// process. Delayed rows travel to the owner of the next panel. One from a subtree that the rank does not know is a guest,
// and gets a label after the rank's own.

import (
	"context"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/scratch"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Part factors a rank's assignment. To its callers a label is that of the whole tree.
type Part[T scalar.Number] struct {
	// Solver is that of the last [Part.Rebuild].
	Solver *supernodal.PartSolver[T]

	f             *Factorizer[T]
	view, pivoted *supernodal.Part
	driver        *definite.PartFactorizer[T]
	owned         []T
	powers        []int16 // of the rank's entries

	mu     sync.Mutex
	guests []int32         // their labels in the whole tree
	hosted map[int32]int32 // from those to the rank's
}

// NewPart is [New] for an assignment from a tree of so many rows. The signs are by the rank's labels.
func NewPart[T scalar.Number](a *definite.Assignment, entries *symbolic.Entries, rows int, kernels *kernel.Set[T], o Options, budget *Budget) (*Part[T], error) {
	a.Place(func(t *symbolic.Tree) *supernodal.Layout { return newLayout(t, kernels.Lanes) }, false)
	extend(a.Tree, min(rows, symbolic.MaxPanel)) // the workspaces are for as many pivots
	s := sketchOn[T](a.Layout, len(entries.List), o)
	whole, plan := a.Elements(), definite.NewPartPlan(a, s.threads, s.sides)
	s.bytes += int64(s.sides * (a.Elements() + plan.Lodged - whole) * s.elementSize)
	f, err := newOn(s, entries, func(*scratch.Space) (*definite.Plan, []*scratch.Region, error) { return plan.Plan, nil, nil }, kernels, o, budget)
	if err != nil {
		return nil, err
	}
	p := &Part[T]{f: f, view: &a.Part, powers: memory.Raw[int16](len(entries.List)), hosted: map[int32]int32{}}
	p.driver = definite.NewPartFactorizer(plan, f.driver, p)
	// Any row may become a guest. Few do, and the pages of the others are never touched.
	if f.byLabel.Inverse = memory.Raw[T](rows); o.Form != General {
		f.byLabel.Coupling = memory.Raw[T](rows)
	}
	if o.Signs != nil {
		f.Scale = make([]float64, len(a.Labels))
	}
	return p, nil
}

// extend lengthens a rank's permutation, which is the identity, to so many labels.
func extend(t *symbolic.Tree, labels int) {
	for len(t.Perm) < labels {
		t.Perm = append(t.Perm, int32(len(t.Perm)))
	}
}

// Sides returns how many triangles a factor stores.
func (f Form) Sides() int {
	if f == General {
		return 2
	}
	return 1
}

// A Report tells how an attempt went on one rank. Its WrongRow is a label.
type Report struct {
	Outcome
	Added int64
	// Changed says that the pivots are not those of the last Rebuild.
	Changed bool
}

// Rescale sets the scaling of the attempts to come, by the exponents for the rows and the columns of the rank's labels.
func (p *Part[T]) Rescale(rows, columns []int16) {
	t := p.view.Tree
	later := t.Columns()
	for s := range t.Len() {
		first, end := t.First[s], t.First[s+1]
		for k := first; k < end; k++ {
			for _, e := range p.f.entries.Between(k, k+1) {
				i, j := k, first+int32(e.Column())
				if j >= end {
					j = later[t.RelStart[s]+int(j-end)]
				}
				if e.Mirrored() {
					i, j = j, i
				}
				p.powers[e.Source] = rows[i] + columns[j]
			}
		}
	}
	for k := range p.f.Scale {
		p.f.Scale[k] = TwoTo(int(columns[k]))
	}
}

// Attempt is that of a [Factorizer], called by all ranks together. Each is held to the whole patience. It takes no scaling
// from the trial. A rank that another has stopped has no error.
func (p *Part[T]) Attempt(ctx context.Context, link *message.Link, t Trial[T]) (r Report, err error) {
	f := p.f
	f.err, f.Outcome, f.replays, f.Threshold = nil, Outcome{WrongRow: -1}, t.Replay, t.Threshold
	for _, side := range f.sides {
		side.ctx, side.values, side.powers = ctx, t.Values, p.powers
		side.reset(t.Patience)
		for i := range side.units {
			side.units[i].guests = nil
		}
	}
	_, _ = p.driver.Run(ctx, link, t.Values) // the link keeps its error
	f.ctx, f.values, f.twin.ctx, f.twin.values = nil, nil, nil, nil
	f.evenSides()
	r = Report{Changed: f.sumOutcomes(), Added: min(t.Patience-f.allowance.Load(), MaxFlops)}
	if r.Outcome = f.Outcome; r.WrongRow >= 0 {
		r.WrongRow = int(p.view.Labels[r.WrongRow])
	}
	return r, f.err
}

// inWhole appends the labels in the whole tree for some of the rank's.
func (p *Part[T]) inWhole(to, labels []int32) []int32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, label := range labels {
		if own := p.view.Labels; int(label) < len(own) {
			to = append(to, own[label])
		} else {
			to = append(to, p.guests[int(label)-len(own)])
		}
	}
	return to
}

// inPart does the reverse. A guest keeps its label for good, so the same pivots have the same labels in every attempt.
func (p *Part[T]) inPart(to, labels []int32) []int32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, label := range labels {
		if own, found := slices.BinarySearch(p.view.Labels, label); found {
			to = append(to, int32(own))
			continue
		}
		if _, known := p.hosted[label]; !known {
			p.hosted[label], p.guests = int32(len(p.view.Labels)+len(p.guests)), append(p.guests, label)
		}
		to = append(to, p.hosted[label])
	}
	return to
}

// CarryDelays is that of a [definite.Courier]. Without any, the parcel stays empty.
func (p *Part[T]) CarryDelays(id int, s int32, panel *supernodal.Panel, c *message.Parcel) {
	if c.Reads() {
		p.unpackDelays(panel, c)
		return
	}
	f, sources := p.f, []int32{s}
	if panel.First == f.tree.First[s] {
		sources = slices.DeleteFunc(slices.Clone(f.tree.Children(s)), func(c int32) bool { return !p.view.Owns(f.store.PanelStart[c+1] - 1) })
	}
	count := 0
	for _, source := range sources {
		if f.waiting[source] != nil {
			sources[count] = source
			count++
		}
	}
	if count > 0 {
		message.Value(c, &count)
	}
	for _, source := range sources[:count] {
		for _, w := range f.workers[id].sides {
			d := w.run.waiting[source]
			carryDelayed(c, &delayed[T]{labels: p.inWhole(nil, d.labels), rel: d.rel, rows: d.rows})
			w.run.waiting[source] = nil
			d.pool.give(d.lease)
			w.delays.give(d)
		}
	}
}

func (p *Part[T]) unpackDelays(panel *supernodal.Panel, c *message.Parcel) {
	count := 0
	if len(c.Bytes()) > 0 {
		message.Value(c, &count)
	}
	for range count {
		for _, side := range p.f.sides {
			d, u := new(delayed[T]), &side.units[panel.Block]
			carryDelayed(c, d)
			d.labels, u.guests = p.inPart(nil, d.labels), append(u.guests, d)
		}
	}
}

func carryDelayed[T scalar.Number](c *message.Parcel, d *delayed[T]) {
	message.List(c, &d.labels)
	message.List(c, &d.rel)
	message.List(c, &d.rows)
}

// CarryTerms is that of a [definite.Courier].
func (p *Part[T]) CarryTerms(panel *supernodal.Panel, c *message.Parcel) {
	later := p.f.store.Kernels.RoundUp(int(panel.M))
	for _, side := range p.f.sides {
		u := &side.units[panel.Block]
		count, d := len(u.terms), u.d
		message.Value(c, &count)
		if message.List(c, &d); c.Reads() {
			u.d, u.terms, u.more = append(u.d[:0], d...), make([]term, count), u.more[:0]
		}
		for i := range u.terms {
			var numbers []T
			t := &u.terms[i]
			message.Value(c, &t.first)
			if message.Value(c, &t.depth); !c.Reads() {
				numbers = u.at(t.spot)[:t.depth*later+1] // a prefetch names the one after
			}
			if message.List(c, &numbers); c.Reads() {
				u.more, t.chunk = append(u.more, numbers), int32(i+1)
			}
		}
	}
}

// Records returns what the other ranks must know of the pivots that the rank's shared panels took. For each they are its
// turn and the length of the rest: the number of panels that were made of it, their sizes, and the labels of each side.
func (p *Part[T]) Records() (records []int32) {
	for _, shared := range p.view.Shared {
		if shared.Owner != p.view.Rank {
			continue
		}
		block, start := p.f.store.Panels[shared.Panel].Block, len(records)
		records = append(records, shared.Turn, 0, int32(len(p.f.units[block].panels)))
		for _, made := range p.f.units[block].panels {
			records = append(records, made.pivots, made.labels)
		}
		for _, side := range p.f.sides {
			records = p.inWhole(records, side.units[block].labels)
		}
		records[start+1] = int32(len(records) - start - 2)
	}
	return records
}

// takeRecord fills the unit of another rank's panel.
func (p *Part[T]) takeRecord(node int32, list []int32) {
	sizes, labels := list[1:][:2*list[0]], list[1+2*list[0]:]
	each := len(labels) / len(p.f.sides)
	for i, side := range p.f.sides {
		u := &side.units[p.f.store.Panels[node].Block]
		for size := range slices.Chunk(sizes, 2) {
			u.panels = append(u.panels, record{node: node, pivots: size[0], labels: size[1]})
		}
		u.labels = p.inPart(u.labels, labels[i*each:][:each])
	}
}

// Rebuild makes the rank's factor of the last attempt, given the records of all ranks. It returns the labels of the rank's
// pivots on each side, U's first, and the numbers that it stores. The factor is of the scaled matrix.
func (p *Part[T]) Rebuild(records []int32) (labels [2][]int32, stored int64) {
	f := p.f
	for len(records) > 0 {
		turn, list := records[0], records[2:][:records[1]]
		i, found := slices.BinarySearchFunc(p.view.Shared, turn, func(q supernodal.PartPanel, turn int32) int { return int(q.Turn - turn) })
		if records = records[2+len(list):]; found && p.view.Shared[i].Owner != p.view.Rank {
			p.takeRecord(p.view.Shared[i].Panel, list)
		}
	}
	extend(f.tree, len(p.view.Labels)+len(p.guests))
	f.rebuild()
	var origins []int32
	for i := range f.units {
		for _, made := range f.units[i].panels {
			if origins = append(origins, made.node); p.view.Owns(made.node) {
				stored += int64(symbolic.FrontEntries(f.Factor.Size(int32(len(origins) - 1))))
			}
		}
	}
	p.pivoted = p.view.Pivoted(f.Factor.Layout, origins)
	diagonal := supernodal.Diagonal[T]{Scale: slices.Repeat([]T{1}, len(f.labels)), Inverse: make([]T, len(f.labels))}
	if f.Form != General {
		diagonal.Coupling = make([]T, len(f.labels))
	}
	for i, side := range f.sides {
		labels[i], side.Diagonal = p.inWhole(nil, supernodal.Owned(p.pivoted, nil, side.Factor.Perm)), diagonal
	}
	if f.Form == General { // which has one diagonal
		stored = 2*stored - int64(len(labels[0]))
	}
	p.Solver = supernodal.NewPartSolver(p.pivoted, f.Factor, f.Threads)
	return labels, stored
}

// Gather sets the D of the rank's factor, and returns its own part of that until the next call. A zero pivot counts as
// [Negligible] in the factor, which then only serves a probe.
func (p *Part[T]) Gather() (inverse, coupling []T) {
	f, d, count := p.f, &p.f.Diagonal, p.Solver.Owned
	p.owned = slices.Grow(p.owned[:0], 2*count)
	inverse, coupling = p.owned[:0:count], p.owned[count:count]
	p.pivoted.Pivots(true, func(lo, hi int32) {
		for k := lo; k < hi; k++ {
			d.Inverse[k] = f.byLabel.Inverse[f.labels[k]]
			if inverse = append(inverse, d.Inverse[k]); f.Form == General {
				continue
			}
			d.Coupling[k] = f.byLabel.Coupling[f.labels[k]]
			if coupling = append(coupling, d.Coupling[k]); d.Inverse[k] == 0 && d.Coupling[k] == 0 && (k == lo || d.Coupling[k-1] == 0) {
				d.Inverse[k] = f.workers[0].FromReal(1 / Negligible)
			}
		}
	})
	return inverse, coupling
}
