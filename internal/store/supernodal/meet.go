package supernodal

// One entry of a solution is a product of two forward sweeps: with y = inv(U') b, it is (inv(U^T) e_i) . y, over the
// supernodes that their paths share. Neither waits for the other, so they take a thread each.

import (
	"context"

	"github.com/tacho-solver/tacho/internal/store/vectors"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

var twoSweeps = func() (g task.Graph) {
	g.Add(1)
	g.Add(1)
	g.Finish()
	return g
}()

func (r *solve[T]) meet(ctx context.Context, x, b vectors.Sparse[T]) error {
	up, down := &r.paths.up, &r.paths.down
	threads := min(r.threads, 1+min(up.entries, down.entries)/entriesPerThread)
	err := r.Crew.Run(ctx, &twoSweeps, threads, task.BodyFunc(func(id int, sweep int32) {
		w := r.worker(id, sweep == 1)
		if sweep == 0 {
			w.forwardPaths(ctx, b)
			return
		}
		unit, _ := w.endOf(down, down.ends[0])
		unit[0] = 1
		w.ascend(ctx, down)
	}))
	var sum T
	for _, s := range down.nodes {
		if up.from[s] != 0 {
			y := r.pathFront(up, s, 0)
			for k, z := range r.pathFront(down, s, 0)[:r.First[s+1]-r.First[s]] {
				sum += z * y[k]
			}
		}
	}
	w := r.worker(0, true)
	_, scale := w.endOf(down, down.ends[0])
	x.Data[0] = scale * sum
	w.checkRow(x.Data)
	return err
}
