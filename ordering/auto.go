package ordering

// The choice between minimum degree and dissection. It reads counts alone, and weighs them in flops for each
// unit of a graph's size (an arc, or a quarter of a vertex): a core does about 35 flops a nanosecond.

import (
	"context"
	"math"
	"math/bits"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/dissect"
	"github.com/tacho-solver/tacho/internal/order/mindegree"
	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// flopsPerEntry is the time that an entry of L takes in memory traffic, in flops.
	flopsPerEntry = 175
	// dissectionRepaid is the work of factorizations from which dissecting saves more than it costs:
	// it takes about 100 ns a unit longer than minimum degree, and saves up to half.
	dissectionRepaid = 5000
	// secondOpinionRepaid is the work beside which minimum degree, at about 70 ns a unit, adds a fortieth,
	// though it runs on one core and the factorization on several.
	secondOpinionRepaid = 400_000
	// Under quickSize, minimum degree takes a few milliseconds, and tells the work better than any guess.
	quickSize = 250_000
	// uncachedVertices is the size from which minimum degree misses the cache so often that dissecting a mesh
	// into cached leaves is no slower, unless the mesh is a thin strip, with less work than thinStrip.
	uncachedVertices, thinStrip = 60_000, 100
	// A full band keeps its order, if it is long enough for a search to take time, and too narrow to share between threads.
	leastBandRows, widestBand = 256, 32
	// A mesh has a mean degree of meshDegree or more, and at most hubShare of its arcs at hubs, which have
	// hubDegree times the mean. Trees fail the first test, and power-law graphs the second.
	meshDegree, hubDegree, hubShare = 2.8, 4, 0.08
)

// reduceFill orders a graph by AMD, ND or Auto.
func (c *config) reduceFill(ctx context.Context, g *graph.Graph) (*candidate, error) {
	if c.method == AMD {
		return c.minimumDegree(ctx, g)
	}
	var d *dissect.Dissection
	defer func() {
		if d != nil {
			c.effort.Then(d.Effort())
		}
	}()
	if c.asksForDissection() {
		d = c.startDissection(ctx, g)
		return c.finishDissection(ctx, g, d, nil)
	}
	if g.Size() >= quickSize && resemblesMesh(g) {
		d = c.startDissection(ctx, g)
		if work, mesh := d.ExpectedWork(); mesh {
			return c.orderMesh(ctx, g, d, work)
		}
	}
	best, err := c.minimumDegree(ctx, g)
	if err != nil || c.work(g, best) < dissectionRepaid {
		return best, err
	}
	if d == nil {
		d = c.startDissection(ctx, g)
	} else {
		task.Step(ctx, "dissection")
	}
	rival, err := c.finishDissection(ctx, g, d, best)
	return cheaper(best, rival, err)
}

func (c *config) asksForDissection() bool {
	return c.method == ND || c.treeCut != nil || c.bandedLeaves
}

// orderMesh decides from the work that the mesh's width suggests, so that it seldom runs both methods.
func (c *config) orderMesh(ctx context.Context, g *graph.Graph, d *dissect.Dissection, work float64) (*candidate, error) {
	if work < thinStrip || work < dissectionRepaid && g.Len() < uncachedVertices {
		return c.minimumDegree(ctx, g)
	}
	best, err := c.finishDissection(ctx, g, d, nil)
	if err != nil || c.work(g, best) < secondOpinionRepaid*wish.Speedup(ctx) {
		return best, err
	}
	rival, err := c.minimumDegree(ctx, g)
	return cheaper(best, rival, err)
}

// resemblesMesh ignores isolated and dense vertices, which cost neither method anything.
func resemblesMesh(g *graph.Graph) bool {
	dense := g.DenseDegree()
	count := func(over int32) (vertices, arcs float64) {
		var n, sum int
		for v := range int32(g.Len()) {
			if degree := g.Degree(v); degree > over && degree <= dense {
				n, sum = n+1, sum+int(degree)
			}
		}
		return float64(n), float64(sum)
	}
	vertices, arcs := count(0)
	if arcs <= meshDegree*vertices {
		return false
	}
	_, atHubs := count(int32(hubDegree * arcs / vertices))
	return atHubs <= hubShare*arcs
}

func (o *candidate) cost() float64 { return o.Flops + flopsPerEntry*float64(o.NNZ) }

// work returns the flops of all factorizations, for each unit of the graph's size.
func (c *config) work(g *graph.Graph, o *candidate) float64 {
	return float64(c.factorizations) * o.Flops / float64(max(1, g.Size()))
}

func cheaper(first, second *candidate, err error) (*candidate, error) {
	if err != nil || second.cost() < first.cost() {
		return second, err
	}
	return first, nil
}

func (c *config) minimumDegree(ctx context.Context, g *graph.Graph) (*candidate, error) {
	task.Step(ctx, "minimum degree")
	draft, err := mindegree.Order(ctx, g)
	if err != nil {
		return nil, err
	}
	return c.complete(ctx, g, AMD, draft, oneBlock(int(g.TotalWeight())))
}

func (c *config) startDissection(ctx context.Context, g *graph.Graph) *dissect.Dissection {
	task.Step(ctx, "dissection")
	opts := dissect.Options{Threads: c.threads, Seed: c.seed, MinBlock: c.minBlockSize, Factorizations: c.factorizations,
		Thorough: c.asksForDissection(), BandedLeaves: c.bandedLeaves}
	if c.treeCut != nil {
		opts.Levels = max(1, bits.Len32(uint32(g.TotalWeight()))-1-*c.treeCut)
	}
	return dissect.Start(ctx, g, opts)
}

// finishDissection returns the rival, which may be nil, if it soon proves better.
func (c *config) finishDissection(ctx context.Context, g *graph.Graph, d *dissect.Dissection, rival *candidate) (*candidate, error) {
	flops := math.Inf(1)
	if rival != nil {
		flops = rival.Flops
	}
	draft, blocks, err := d.Finish(flops)
	if draft == nil || err != nil {
		return rival, err
	}
	return c.complete(ctx, g, ND, draft, blocks)
}

func (c *config) complete(ctx context.Context, g *graph.Graph, method Method, d *symbolic.Draft, blocks []symbolic.Block) (*candidate, error) {
	task.Step(ctx, "column counts")
	e, err := d.Complete(ctx, g, c.threads)
	c.effort.Then(d.Effort)
	return &candidate{c.charge(e), method, blocks}, err
}
