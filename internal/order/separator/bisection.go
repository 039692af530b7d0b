// Package separator finds small vertex separators of connected graphs. Candidates come from a multilevel
// scheme (Karypis and Kumar, "A fast and high quality multilevel scheme for partitioning irregular graphs",
// 1998) and from breadth-first levels; local moves and maximum flows improve them.
package separator

import (
	"math"
	"math/rand/v2"

	"github.com/tacho-solver/tacho/internal/graph"
)

// The places of a vertex. No edge joins Left and Right.
const (
	Left uint8 = iota
	Right
	Cut
)

// Weights are those of the two sides and of the cut, indexed by place.
type Weights [3]int32

const (
	// imbalancePrice gave the fewest flops on meshes and circuits. At 1, the cost is the cut over the product of the
	// sides; under 1, peeling off thin slices looks cheaper than it is.
	imbalancePrice = 1.1
	// sliverPrice takes over where a side has under a tenth of the weight. One vertex may part off a loose end, but
	// that leaves all the work still to do.
	sliverPrice = 0.15
)

// Cost is the cut's weight, raised by the imbalance in proportion to the flops that it adds.
// It is infinite if a side is empty.
func (w Weights) Cost() float64 {
	if w[Left] == 0 || w[Right] == 0 {
		return math.Inf(1)
	}
	left, right := float64(w[Left]), float64(w[Right])
	x := (left - right) * (left - right) / (4 * left * right)
	return float64(w[Cut]) * (1 + x*(imbalancePrice+sliverPrice*x*x*x))
}

func (w Weights) heavier() uint8 {
	if w[Right] > w[Left] {
		return Right
	}
	return Left
}

// A Bisection is a separator with its two sides.
type Bisection struct {
	Place []uint8
	Cut   []int32 // the vertices whose place is Cut
	Weights
}

// CopyFrom makes b a copy of other, in b's memory if that is enough.
func (b *Bisection) CopyFrom(other *Bisection) {
	b.Place, b.Cut, b.Weights = append(b.Place[:0], other.Place...), append(b.Cut[:0], other.Cut...), other.Weights
}

// A Finder holds the workspace of one search at a time. The zero value is ready for use.
// What its methods return is valid until the next call, and depends on their arguments alone.
type Finder struct {
	random     rand.PCG
	visits     int
	style      Style
	weight     int32 // of the whole graph
	finest     level
	levels     []*level // so many given ones, then those of scratch
	given      int
	scratch    []*level
	restrictor restrictor
	coarsener  coarsener
	vertices   vertexMover
	edges      edgeMover
	band       band
	sweeper    sweeper

	current, spare, best Bisection
}

// below returns a random number in [0, n).
func below(random *rand.PCG, n int) int32 { return int32(random.Uint64() >> 32 * uint64(n) >> 32) }

// fill puts all of g on one side.
func (b *Bisection) fill(g *graph.Graph, place uint8, weight int32) {
	b.Place, b.Cut, b.Weights = graph.Sized(b.Place, g.Len()), b.Cut[:0], Weights{}
	for v := range b.Place {
		b.Place[v] = place
	}
	b.Weights[place] = weight
}

func (b *Bisection) move(v, weight int32, to uint8) {
	b.Weights[b.Place[v]] -= weight
	b.Weights[to] += weight
	b.Place[v] = to
}
