package ranks

import (
	"context"
	"errors"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/factorfile"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A part is one rank's piece of a factor. Each of its steps is taken by all ranks together; rank 0 also deals out the
// input and collects the results. A step's error is the network's.
type part[T crs.Scalar] struct {
	*rank
	view       *supernodal.Part
	entries    *symbolic.Entries
	store      *supernodal.Store[T]
	factorizer *definite.PartFactorizer[T]
	solver     *supernodal.PartSolver[T]

	values  []T // of the rank's entries, except on rank 0
	rows    []T // right-hand sides
	staging []T // rank 0's message to or from another rank
}

func newPartOfType(r *rank, code factorfile.Type) anyPart {
	switch code {
	case factorfile.Float32:
		return &part[float32]{rank: r}
	case factorfile.Complex64:
		return &part[complex64]{rank: r}
	case factorfile.Complex128:
		return &part[complex128]{rank: r}
	}
	return &part[float64]{rank: r}
}

func (p *part[T]) serve(ctx context.Context, c command) (err error) {
	switch c.Op {
	case opCreate:
		err = p.receive(c.Threads)
	case opFactor:
		_, err = p.factor(ctx, p.values)
	case opSolve:
		_, err = p.solve(ctx, crs.Dense[T]{}, crs.Dense[T]{}, c.Columns)
	case opDiagonal:
		err = p.link.Exchange(message.To(0, p.store.OwnedReciprocals(p.view)))
	}
	return err
}

// shareTree broadcasts all of a tree but its permutation, which only rank 0 needs.
func shareTree(link *message.Link, t *symbolic.Tree) error {
	_ = errors.Join(message.BroadcastSlice(link, &t.First), message.BroadcastSlice(link, &t.Parent),
		message.BroadcastSlice(link, &t.RelStart), message.BroadcastSlice(link, &t.Rel), message.BroadcastSlice(link, &t.Units))
	return link.Err()
}

// deal is rank 0's side of receive.
func (p *part[T]) deal(m *supernodal.Mapping, kernels *kernel.Set[T], entries *symbolic.Entries, threads int) error {
	if err := shareTree(p.link, m.Tree); err != nil {
		return err
	}
	for rank := 1; rank < m.Ranks; rank++ {
		var starts, lists []message.Transfer
		m.Pivots(int32(rank), func(lo, hi int32) {
			starts, lists = append(starts, message.To(rank, entries.Start[lo:hi+1])), append(lists, message.To(rank, entries.Between(lo, hi)))
		})
		for _, t := range append(starts, lists...) {
			if err := p.link.Exchange(t); err != nil {
				return err
			}
		}
	}
	p.build(m, kernels, entries, threads)
	return nil
}

// receive maps the tree as rank 0 did, and takes the entries of the rank's pivots, which it numbers in their order.
func (p *part[T]) receive(threads int) error {
	tree := new(symbolic.Tree)
	if err := shareTree(p.link, tree); err != nil {
		return err
	}
	tree.LinkChildren()
	kernels, err := kernel.For[T]()
	if err != nil {
		return err
	}
	m := supernodal.NewMapping(supernodal.NewLayout(tree, kernels.Lanes), p.link.Size())
	entries := &symbolic.Entries{Start: make([]uint32, tree.First[tree.Len()]+1)}
	var known uint32
	m.Pivots(int32(p.link.Rank()), func(lo, hi int32) {
		if start := entries.Start[lo : hi+1]; p.link.Exchange(message.From(0, start)) == nil {
			shift := known - start[0]
			for i := range start {
				start[i] += shift
			}
			known = start[hi-lo]
		}
	})
	entries.List = make([]symbolic.Entry, known)
	m.Pivots(int32(p.link.Rank()), func(lo, hi int32) {
		if p.link.Err() == nil {
			_ = p.link.Exchange(message.From(0, entries.Between(lo, hi))) // the link keeps its error
		}
	})
	if err := p.link.Err(); err != nil {
		return err
	}
	for i := range entries.List {
		entries.List[i].Source = uint32(i)
	}
	p.values = memory.Uninitialized[T](len(entries.List))
	p.build(m, kernels, entries, threads)
	return nil
}

func (p *part[T]) build(m *supernodal.Mapping, kernels *kernel.Set[T], entries *symbolic.Entries, threads int) {
	p.view, p.entries, p.usage.Threads = m.Part(int32(p.link.Rank())), entries, threads
	p.store = supernodal.NewStore(p.view.Layout, kernels)
	p.factorizer = definite.NewPartFactorizer(definite.NewPartPlan(p.view, threads), p.store, entries)
	p.solver = supernodal.NewPartSolver(p.view, p.store, threads)
}

// An outcome is how a step ended on one rank.
type outcome struct {
	Pivot     int // the first that failed, or -1
	Value     float64
	Cancelled bool
	Sent      int64 // bytes
}

// worst returns, on rank 0, the outcome of all ranks.
// It sets t to what the rank has sent since the step began.
func (p *part[T]) worst(own outcome, t *Traffic, began message.Traffic) (outcome, error) {
	t.Messages, t.Bytes = p.link.Sent.Messages-began.Messages, p.link.Sent.Bytes-began.Bytes
	own.Sent = t.Bytes
	all, err := message.Gather(p.link, own)
	for _, o := range all {
		own.Sent = max(own.Sent, o.Sent)
		if own.Cancelled = own.Cancelled || o.Cancelled; o.Pivot >= 0 && (own.Pivot < 0 || o.Pivot < own.Pivot) {
			own.Pivot, own.Value = o.Pivot, o.Value
		}
	}
	return own, err
}

// factor takes A's values on rank 0, and elsewhere the place for the rank's own.
func (p *part[T]) factor(ctx context.Context, values []T) (outcome, error) {
	began, o := p.link.Sent, outcome{}
	if p.dealValues(values) == nil {
		_ = p.link.Watch(ctx, func(ctx context.Context) { // the link keeps its error
			o.Pivot, _ = p.factorizer.Run(ctx, p.link, values)
			o.Value, o.Cancelled = p.factorizer.FailedValue(), ctx.Err() != nil
		})
	}
	return p.worst(o, &p.usage.Factor, began)
}

func (p *part[T]) stage(size int) []T {
	if len(p.staging) < size {
		p.staging = memory.Uninitialized[T](size)
	}
	return p.staging[:size]
}

func (p *part[T]) dealValues(values []T) error {
	if p.link.Rank() > 0 {
		return p.link.Exchange(message.From(0, values))
	}
	for rank := 1; rank < p.link.Size(); rank++ {
		out, next := p.stage(countEntries(p.view.Mapping, p.entries, rank)), 0
		p.view.Mapping.Pivots(int32(rank), func(lo, hi int32) {
			for _, e := range p.entries.Between(lo, hi) {
				out[next] = values[e.Source]
				next++
			}
		})
		if err := p.link.Exchange(message.To(rank, out)); err != nil {
			return err
		}
	}
	return nil
}

// reciprocals is rank 0's side of opDiagonal: it returns 1 / U(k, k) for each pivot k.
func (p *part[T]) reciprocals() ([]T, error) {
	m := p.view.Mapping
	diagonal, owned := make([]T, len(m.Perm)), p.store.OwnedReciprocals(p.view)
	for rank := range m.Ranks {
		if rank > 0 {
			owned = p.stage(countPivots(m, rank))
			if err := p.link.Exchange(message.From(rank, owned)); err != nil {
				return nil, err
			}
		}
		m.Pivots(int32(rank), func(lo, hi int32) { owned = owned[copy(diagonal[lo:hi], owned):] })
	}
	return diagonal, nil
}
