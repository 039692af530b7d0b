// Package rounds schedules a multifrontal Cholesky factorization and its solves for a device that runs batches.
//
// A small front takes one round, and a large one a round for each step of 32 pivots. Every front starts as soon as
// its children are done, and a round is a few launches over all the fronts that are under way. So the launches follow
// the tree's critical path, and each entry is summed in an order that the tree alone decides.
package rounds

import (
	"math"
	"sync"

	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// The shapes that the kernels are written for.
const (
	StepWidth       = 32  // the pivots of a step, and the rows of a tile of a solve
	StepRows        = 96  // the rows under the head that one block of a step takes
	TileSide        = 64  // of an update
	AssembleColumns = 4   // for one block
	LargestSmall    = 104 // a packed triangle of doubles fits in 48 KB, five times on a multiprocessor of an H100
)

// A Front says where a supernode's dense matrices lie. Both are by columns, and only their lower triangles count.
type Front struct {
	Panel  int64 // its K columns of L, in the factor
	Update int64 // its M x M update, in the workspace
	Rel    int64 // its start in the tree's Rel

	First, K, M               int32
	PanelStride, UpdateStride int32
	Child, Children           int32 // a range of Plan.Children
	_                         int32
}

// Size returns the front's number of rows.
func (f *Front) Size() int32 { return f.K + f.M }

func (f *Front) isSmall() bool { return f.Size() <= LargestSmall }

// A Job is one front's part in an operation.
type Job struct {
	Front int32
	Block int32 // its first block in the launch
	// A step factors the Width columns from Column on. An update takes from them the product of the Depth columns before.
	Column, Width, Depth int32
}

// A Kind is an operation of the device.
type Kind uint8

// The operations. All but Product run on the main stream.
const (
	Small    Kind = iota // assemble and factor whole fronts, and form their updates
	Assemble             // sum A's entries and the children's updates
	Step                 // factor columns that have all their updates
	Update               // by our own tiles
	Product              // one update by the device's BLAS, on a side stream, after all that is on the main stream
	Join                 // the main stream waits for a side stream
)

// An Op is an operation on Jobs[Lo:Hi].
type Op struct {
	Kind   Kind
	Stream uint8
	Size   int16 // no front of a Small is larger
	Lo, Hi int32
	Blocks int
}

// A Tile is the rows from StepWidth*Index on of a front, or all of a twig.
type Tile struct{ Front, Index int32 }

const wholeTwig = -1

// Rows returns the tile's, in a front of so many.
func (t Tile) Rows(size int32) (lo, hi int32) {
	if t.Index == wholeTwig {
		return 0, size
	}
	return t.Index * StepWidth, min(size, (t.Index+1)*StepWidth)
}

// A Plan is the layout and the schedule for one tree. It knows no scalar type.
type Plan struct {
	Fronts   []Front
	Children []int32
	Jobs     []Job
	// Segments run one after the other. Each ends with all streams joined, so a run can stop between two.
	Segments [][]Op
	Tiles    Tiles

	PanelElements, UpdateElements int64
	// Depth is the number of rounds.
	Depth int
}

// Tuning holds the choices that change the schedule.
type Tuning struct {
	SideStreams int
	// An update of ProductFlops or more goes to the BLAS, in a factorization of BLASFlops or more.
	ProductFlops, BLASFlops float64
	// A segment ends after so many flops or operations.
	SegmentFlops float64
	SegmentOps   int
}

// New plans a factorization.
func New(a *symbolic.Analysis, tuning Tuning) *Plan {
	if _, flops := a.Counts(); flops < tuning.BLASFlops {
		tuning.ProductFlops = math.Inf(1)
	}
	p, t := new(Plan), a.Tree()
	p.layFronts(t)
	var parts sync.WaitGroup // each sets fields of its own
	defer parts.Wait()
	parts.Go(func() { p.Tiles = ListTiles(p.Fronts, t.Parent) })
	rounds := startRounds(p.Fronts, t.Parent, func(f *Front) int32 {
		if f.isSmall() {
			return 1
		}
		return ceilDiv(f.K, StepWidth)
	})
	p.Depth = len(rounds.first) - 1
	parts.Go(func() { p.placeUpdates(t, rounds) })
	(&scheduler{Plan: p, Tuning: tuning, tree: t, rounds: rounds}).run()
	return p
}

// alignment, in elements, lets the BLAS use its widest loads on the columns of large fronts.
const alignment = 4

func (p *Plan) layFronts(t *symbolic.Tree) {
	p.Fronts, p.Children = memory.Raw[Front](t.Len()), make([]int32, 0, t.Len())
	for s := range int32(t.Len()) {
		k, m := t.Size(s)
		f := Front{Rel: int64(t.RelStart[s]), First: t.First[s], K: int32(k), M: int32(m), PanelStride: int32(k + m), UpdateStride: int32(m),
			Child: int32(len(p.Children)), Children: int32(len(t.Children(s)))}
		if !f.isSmall() {
			f.PanelStride, f.UpdateStride, p.PanelElements = align(f.PanelStride), align(f.UpdateStride), align(p.PanelElements)
		}
		f.Panel = p.PanelElements
		p.PanelElements += int64(f.PanelStride) * int64(k)
		p.Fronts[s], p.Children = f, append(p.Children, t.Children(s)...)
	}
}

// A timetable tells in which round each front starts.
type timetable struct {
	start []int32
	first []int32 // order[first[r]:first[r+1]] start in round r
	order []int32
}

func (t *timetable) starting(round int32) []int32 { return t.order[t.first[round]:t.first[round+1]] }

func startRounds(fronts []Front, parents []int32, duration func(*Front) int32) *timetable {
	start, depth := make([]int32, len(fronts)), int32(0)
	for s, parent := range parents {
		end := start[s] + duration(&fronts[s])
		if depth = max(depth, end); parent >= 0 {
			start[parent] = max(start[parent], end)
		}
	}
	first, order := graph.GroupInto(nil, nil, start, int(depth))
	return &timetable{start, first, order}
}

func ceilDiv(a, b int32) int32 { return (a + b - 1) / b }

func align[I int32 | int64](n I) I { return (n + alignment - 1) / alignment * alignment }
