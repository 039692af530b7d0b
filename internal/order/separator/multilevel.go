package separator

import (
	"context"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

const (
	// coarsestSize vertices can still show a graph's shape, and take microseconds to cut.
	coarsestSize = 80
	// seeds is the number of vertices that a side is grown from, in turn, on the coarsest graph.
	seeds = 2
	// The levels under 1/cheapShare of a graph's size cost little and fix where the cut runs, so they are
	// built and cut cheapTries times.
	cheapShare = 30
	cheapTries = 3
)

// leastShrink is the share of its vertices that a level must lose, or coarsening has stalled.
const leastShrink = 0.1

// A Style says what is cut on the coarse levels. Neither is the better on all graphs.
type Style uint8

const (
	// ByEdges suits meshes and graphs with long edges.
	ByEdges Style = iota
	// ByVertices suits graphs in which a few vertices hold many of the edges across a cut.
	ByVertices
)

// A Team lets a search share its coarsening between up to Ways workers of a pool, which changes only the time.
type Team struct {
	Worker *task.Worker
	Ways   int
}

// Multilevel coarsens g further than its hierarchy does, cuts the coarsest graph, and refines the cut on each finer one.
// If the context ends, the result is valid but poor.
func (f *Finder) Multilevel(ctx context.Context, h *Hierarchy, g *graph.Graph, style Style, seed [2]uint64) *Bisection {
	f.style = style
	f.start(h, g, seed)
	if style == ByEdges { // once, not for each level
		f.edges.rated = graph.Sized(f.edges.rated, g.Len())
	}
	middle := f.coarsen(ctx, f.given-1, max(coarsestSize, g.Len()/cheapShare))
	for try := range cheapTries {
		coarsest := f.coarsen(ctx, middle, coarsestSize)
		f.cutCoarsest(f.levels[coarsest])
		f.uncoarsen(coarsest, middle)
		if try == 0 || f.current.Cost() < f.best.Cost() {
			f.best.CopyFrom(&f.current)
		}
	}
	f.current.CopyFrom(&f.best)
	f.uncoarsen(middle, 0)
	if style == ByEdges {
		f.current.coverEdges(g)
		f.vertices.refine(g, &f.current)
	}
	return &f.current
}

func (f *Finder) start(h *Hierarchy, g *graph.Graph, seed [2]uint64) {
	f.random.Seed(seed[0], seed[1])
	f.finest = level{Graph: *g, ones: h.ones, meanStrength: 1}
	f.levels = append(append(f.levels[:0], &f.finest), h.levels...)
	f.given = len(f.levels)
	f.weight = f.levels[f.given-1].TotalWeight()
}

func (f *Finder) level(i int) *level {
	if i-f.given == len(f.scratch) {
		f.scratch = append(f.scratch, new(level))
	}
	f.levels = append(f.levels[:i], f.scratch[i-f.given])
	return f.levels[i]
}

// coarsen adds levels after the given one until they reach the size, and returns the last.
func (f *Finder) coarsen(ctx context.Context, last, size int) int {
	// No cluster outgrows twice the mean of the coarsest graph, so that it can still be balanced.
	limit := max(2, 2*f.weight/coarsestSize)
	for f.levels[last].Len() > size && ctx.Err() == nil {
		fine, coarse := f.levels[last], f.level(last+1)
		f.visits += coarsenPasses * fine.Size()
		f.coarsener.coarsen(coarse, fine, limit, &f.random)
		if float64(coarse.Len()) > (1-leastShrink)*float64(fine.Len()) {
			break
		}
		last++
	}
	return last
}

// cutCoarsest lets a side spread from each of a few random vertices by the best moves, and keeps the best cut.
func (f *Finder) cutCoarsest(g *level) {
	for try := range seeds {
		b, v := &f.spare, below(&f.random, g.Len())
		b.fill(&g.Graph, Right, f.weight)
		if f.style == ByEdges {
			f.edges.grow(g, b, v)
		} else {
			f.vertices.grow(&g.Graph, b, v)
		}
		f.refine(g, b)
		if try == 0 || b.Cost() < f.current.Cost() {
			f.current, f.spare = f.spare, f.current
		}
	}
}

func (f *Finder) refine(g *level, b *Bisection) {
	if f.style == ByEdges {
		f.edges.refine(g, b)
	} else {
		f.vertices.refine(&g.Graph, b)
	}
}

// uncoarsen carries the current cut from one level to a finer one.
func (f *Finder) uncoarsen(from, to int) {
	for i := from; i > to; i-- {
		f.spare.project(&f.current, f.levels[i].clusterOf)
		f.current, f.spare, f.visits = f.spare, f.current, f.visits+len(f.spare.Place)
		f.refine(f.levels[i-1], &f.current)
	}
}

// project gives each vertex the place of its cluster, and lists it if its cluster is listed. It spoils coarse.
func (b *Bisection) project(coarse *Bisection, clusterOf []int32) {
	const listed = 4
	b.Place, b.Cut, b.Weights = graph.Sized(b.Place, len(clusterOf)), b.Cut[:0], coarse.Weights
	from, to := coarse.Place, b.Place
	for _, k := range coarse.Cut {
		from[k] |= listed
	}
	for v, k := range clusterOf {
		place := from[k]
		if to[v] = place &^ listed; place >= listed {
			b.Cut = append(b.Cut, int32(v))
		}
	}
}
