package definite

import (
	"context"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A PartFactorizer runs a rank's plan on the store of its part.
type PartFactorizer[T scalar.Number] struct {
	*Factorizer[T]
	part    *PartPlan
	courier Courier
	parcels []parcel
	buffers [][]T // the spare parts of the lodgings, until the first run ends
}

// A Courier is a [Pivoter] that can pass its affairs to that of another rank. Each method packs a parcel, or unpacks it.
type Courier interface {
	// CarryDelays takes the rows that were delayed to a panel of supernode s.
	CarryDelays(worker int, s int32, p *supernodal.Panel, c *message.Parcel)
	// CarryTerms takes those of a panel that has been eliminated.
	CarryTerms(p *supernodal.Panel, c *message.Parcel)
}

type parcel struct {
	message.Parcel
	size int // or -1 from a rank that has stopped
}

// NewPartFactorizer takes over a factorizer of the plan that has not run, and any twin. Their entries need only be those of
// the rank's pivots. Cholesky has no courier.
func NewPartFactorizer[T scalar.Number](plan *PartPlan, f *Factorizer[T], courier Courier) *PartFactorizer[T] {
	var buffers [][]T
	for side := f; side != nil; side = side.twin {
		array := memory.Uninitialized[T](plan.Lodged + 2*panel.Slack)[panel.Slack:]
		for _, p := range plan.panels {
			side.store.Blocks[p.block], plan.BlockSizes[p.block] = array[p.start:][:p.size], p.size
		}
		side.store, side.ring, buffers = side.store.Copy(), array[plan.ring:], append(buffers, array[:plan.spare])
		for _, start := range plan.partials {
			side.store.Blocks = append(side.store.Blocks, array[start:])
		}
	}
	return &PartFactorizer[T]{f, plan, courier, make([]parcel, plan.parcels), buffers}
}

// Run is [Factorizer.Run], called by all ranks together. The first pivot that fails is the least that any rank returns:
// a failure spoils only later ones. After a failure, or the end of ctx, the messages still pass, so no rank hangs.
// The error is the link's.
func (f *PartFactorizer[T]) Run(ctx context.Context, link *message.Link, values []T) (pivot int, err error) {
	for i := range f.parcels {
		f.parcels[i].Reset()
	}
	pivot, err = f.runBy(ctx, values, func() error { return f.part.schedule.Run(ctx, link, &f.plan.Graph, f.plan.Threads, f) })
	// A first run is often the only one, so the solves get that memory. Later ones keep theirs.
	for ; len(f.buffers) > 0 && err == nil; f.buffers = f.buffers[1:] {
		memory.Discard(f.buffers[0])
	}
	return pivot, err
}

// Buffer returns what a task sends or receives.
func (f *PartFactorizer[T]) Buffer(t int32) []byte {
	switch d, side := f.part.duties[t], f.Factorizer; d.kind {
	case moveSize:
		return message.Bytes(message.One(&f.parcels[d.index].size))
	case sendParcel:
		return f.parcels[d.index].Bytes()
	case receiveParcel:
		return f.parcels[d.index].Expect(max(0, f.parcels[d.index].size))
	default:
		if d.index == 1 {
			side = f.twin
		}
		return message.Bytes(side.numbers(&f.plan.targets[f.plan.steps[t].target]))
	}
}

func (f *Factorizer[T]) numbers(p *topPanel) []T {
	return f.store.Blocks[p.Block][:f.plan.PanelSize(p.Panel)]
}

// Do runs a step of the plan, unless the context has ended.
func (f *PartFactorizer[T]) Do(id int, t int32) {
	if s := &f.plan.steps[t]; s.kind == stepJoin {
		if d, ok := f.part.duties[t]; ok {
			f.carry(id, d, &f.plan.targets[s.target])
		}
	} else if f.ctx.Err() == nil {
		f.Factorizer.Do(id, t)
	}
}

// carry packs or unpacks a parcel. A rank that has stopped says so instead, which stops the one that it tells.
func (f *PartFactorizer[T]) carry(id int, d duty, target *topPanel) {
	c := &f.parcels[d.index]
	stopped := f.failed.Load() < 0 || f.ctx.Err() != nil || c.Reads() && c.size < 0
	switch {
	case !f.stopUnless(!stopped):
	case d.kind == carryDelays:
		f.courier.CarryDelays(id, target.supernode, target.Panel, &c.Parcel)
	default:
		f.courier.CarryTerms(target.Panel, &c.Parcel)
	}
	if !c.Reads() {
		if c.size = len(c.Bytes()); stopped {
			c.size = -1
		}
	}
}

// absorb adds the columns of a partial that fall in one tile of the target. Each strip is a narrow block by rows.
func (w *worker[T]) absorb(target *topPanel, tile int32, c contribution) {
	source := &w.plan.targets[c.source]
	lo, hi := target.tile(tile)
	w.mapColumns(target, lo, hi)
	rows, places := w.locate(target, source.columns, c)
	triangle, later := w.store.Parts(source.Panel)
	for j, k := int(c.columns.lo), int(source.K); len(places) > 0; {
		var strip []T
		var width int
		if j < k {
			strip, width = w.Strip(triangle, j).Data, min(w.Lanes, k-j)
		} else {
			strip, width = later[w.Offset(w.Strips(later, k), 0, j-k):], min(w.Lanes-(j-k)%w.Lanes, len(places))
		}
		w.extend(target, strip, w.Lanes, rows, places[:width], j)
		j, places = j+width, places[width:]
	}
}
