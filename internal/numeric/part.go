package numeric

import (
	"context"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/arena"
	"github.com/tacho-solver/tacho/internal/message"
	"github.com/tacho-solver/tacho/internal/panel"
	"github.com/tacho-solver/tacho/internal/scalar"
	"github.com/tacho-solver/tacho/internal/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
)

// A PartFactorizer runs a rank's plan on the store of its part.
type PartFactorizer[T scalar.Number] struct {
	*Factorizer[T]
	part *PartPlan
}

// NewPartFactorizer returns a factorizer whose entries need only be those of the rank's pivots.
func NewPartFactorizer[T scalar.Number](plan *PartPlan, store *supernodal.Store[T], entries *symbolic.Entries) *PartFactorizer[T] {
	widened, buffer := *store, arena.Uninitialized[T](plan.Buffers() + 2*panel.Slack)[panel.Slack:]
	widened.Blocks = slices.Clone(store.Blocks)
	for _, offset := range plan.offsets {
		widened.Blocks = append(widened.Blocks, buffer[offset:])
	}
	return &PartFactorizer[T]{NewFactorizer(plan.Plan, &widened, entries), plan}
}

// Run is [Factorizer.Run], called by all ranks together. The first pivot that fails is the least that any rank returns:
// a failure spoils only later ones. After a failure, or the end of ctx, the messages still pass, so no rank hangs.
// The error is the link's.
func (f *PartFactorizer[T]) Run(ctx context.Context, link *message.Link, values []T) (pivot int, err error) {
	f.ctx, f.values = ctx, values
	f.failed.Store(math.MaxInt32)
	err = f.part.schedule.Run(ctx, link, &f.plan.Graph, f.plan.Threads, f)
	f.ctx, f.values = nil, nil
	if pivot = int(f.failed.Load()); pivot == math.MaxInt32 {
		pivot = -1
	}
	return pivot, err
}

// Buffer returns the partial that a task sends or receives.
func (f *PartFactorizer[T]) Buffer(t int32) []byte {
	return message.Bytes(f.numbers(f.part.extra[t].source))
}

func (f *PartFactorizer[T]) numbers(p *topPanel) []T {
	return f.store.Blocks[p.Block][:f.plan.PanelSize(p.Panel)]
}

// Do runs a step of the plan.
func (f *PartFactorizer[T]) Do(id int, t int32) {
	s := &f.plan.steps[t]
	switch extra, isExtra := f.part.extra[t]; {
	case f.ctx.Err() != nil:
	case !isExtra:
		f.Factorizer.Do(id, t)
	case s.kind == stepLoad:
		clear(f.numbers(extra.target))
	case extra.target.First > f.failed.Load():
	case s.kind == stepUpdate:
		f.worker(id).updateTile(extra.target, s.tile, f.plan.updates[s.from.lo:s.from.hi])
	case extra.source == nil:
		f.worker(id).push(extra.target, f.plan.pushes[s.from.lo:s.from.hi])
	default:
		f.worker(id).absorb(extra.target, s.tile, extra.source, extra.columns)
	}
}

// absorb adds the columns of a partial that fall in one tile of the target. Each strip is a narrow block by rows.
func (w *worker[T]) absorb(target *topPanel, tile int32, source *topPanel, within span) {
	lo, hi := target.tile(tile)
	w.mapColumns(target, lo, hi)
	rows, places := w.locate(target, source.columns, contribution{rows: span{0, source.K}, columns: within})
	triangle, later := w.store.Parts(source.Panel)
	for j, k := int(within.lo), int(source.K); len(places) > 0; {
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
