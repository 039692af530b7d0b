package definite

import (
	"context"

	"github.com/tacho-solver/tacho/internal/dense/panel"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A PartFactorizer runs a rank's plan on the store of its part.
type PartFactorizer[T scalar.Number] struct {
	*Factorizer[T]
	schedule *message.Schedule
}

// NewPartFactorizer returns a factorizer whose entries need only be those of the rank's pivots.
func NewPartFactorizer[T scalar.Number](plan *PartPlan, store *supernodal.Store[T], entries *symbolic.Entries) *PartFactorizer[T] {
	widened, buffer := store.Copy(), memory.Uninitialized[T](plan.Buffers() + 2*panel.Slack)[panel.Slack:]
	for _, offset := range plan.offsets {
		widened.Blocks = append(widened.Blocks, buffer[offset:])
	}
	return &PartFactorizer[T]{NewFactorizer(plan.Plan, widened, entries), plan.schedule}
}

// Run is [Factorizer.Run], called by all ranks together. The first pivot that fails is the least that any rank returns:
// a failure spoils only later ones. After a failure, or the end of ctx, the messages still pass, so no rank hangs.
// The error is the link's.
func (f *PartFactorizer[T]) Run(ctx context.Context, link *message.Link, values []T) (pivot int, err error) {
	return f.runBy(ctx, values, func() error { return f.schedule.Run(ctx, link, &f.plan.Graph, f.plan.Threads, f) })
}

// Buffer returns the partial that a task sends or receives.
func (f *PartFactorizer[T]) Buffer(t int32) []byte {
	return message.Bytes(f.numbers(&f.plan.targets[f.plan.steps[t].target]))
}

func (f *Factorizer[T]) numbers(p *topPanel) []T {
	return f.store.Blocks[p.Block][:f.plan.PanelSize(p.Panel)]
}

// Do runs a step of the plan, unless the context has ended.
func (f *PartFactorizer[T]) Do(id int, t int32) {
	if f.ctx.Err() == nil {
		f.Factorizer.Do(id, t)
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
