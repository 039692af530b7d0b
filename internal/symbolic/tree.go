package symbolic

import (
	"context"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

// A Tree is the assembly tree: the supernodes in postorder, and how each one's front lies in its parent's.
//
// Supernode s eliminates the K pivots First[s] to First[s+1]-1. Its front is those, then M later columns;
// its rows of U are dense over the front. A tree knows no scalar type, and is immutable.
type Tree struct {
	Perm     []int32 // pivot k is row Perm[k] of A
	First    []int32
	Parent   []int32 // -1 at a root
	RelStart []int   // Rel[RelStart[s]:RelStart[s+1]] are the places of the M columns of s in its parent's front
	Rel      []int32

	// Units cover the supernodes in order.
	Units []Unit
	// Kept is the number of last pivots that are not eliminated. See [Elimination.Keep].
	Kept int32
	// Stage, if not nil, is that of each supernode's columns in the [Elimination].
	Stage []uint8

	childStart, children []int32
}

// Len returns the number of supernodes.
func (t *Tree) Len() int { return len(t.Parent) }

// Size returns the K and M of a supernode.
func (t *Tree) Size(s int32) (k, m int) {
	return int(t.First[s+1] - t.First[s]), t.RelStart[s+1] - t.RelStart[s]
}

// SupernodeOf returns the one that eliminates a pivot.
func (t *Tree) SupernodeOf(pivot int32) int32 {
	next, _ := slices.BinarySearch(t.First, pivot+1)
	return int32(next - 1)
}

// InParent returns the places of the later columns of s in its parent's front.
func (t *Tree) InParent(s int32) []int32 { return t.Rel[t.RelStart[s]:t.RelStart[s+1]] }

// Children returns the children of s, ascending.
func (t *Tree) Children(s int32) []int32 { return t.children[t.childStart[s]:t.childStart[s+1]] }

// LinkChildren derives the lists of children from Parent.
func (t *Tree) LinkChildren() {
	start := make([]int32, t.Len()+2)
	for _, p := range t.Parent {
		if p >= 0 {
			start[p+2]++
		}
	}
	for s := range t.Len() {
		start[s+2] += start[s+1]
	}
	t.children = make([]int32, start[t.Len()+1])
	for s, p := range t.Parent {
		if p >= 0 {
			t.children[start[p+1]] = int32(s)
			start[p+1]++
		}
	}
	t.childStart = start
}

// Columns returns the later columns of every supernode as pivot numbers, laid out like Rel.
func (t *Tree) Columns() []int32 {
	columns := make([]int32, len(t.Rel))
	for s := int32(t.Len()) - 1; s >= 0; s-- {
		if p := t.Parent[s]; p >= 0 {
			k, _ := t.Size(p)
			Lift(columns[t.RelStart[s]:], t.InParent(s), t.First[p], k, columns[t.RelStart[p]:])
		}
	}
	return columns
}

// Lift sets dst to the columns at the places rel of a front, which has k pivots from first on, then the later ones.
func Lift(dst, rel []int32, first int32, k int, later []int32) {
	for j, place := range rel {
		if int(place) < k {
			dst[j] = first + place
		} else {
			dst[j] = later[int(place)-k]
		}
	}
}

// Bytes returns the memory that the tree holds.
func (t *Tree) Bytes() int64 { return int64(4*(len(t.Perm)+len(t.Rel)) + 24*t.Len()) }

// Entries returns the number of entries of the upper triangle that the supernodes store.
func (t *Tree) Entries() (count int) {
	for s := range int32(t.Len()) {
		count += FrontEntries(t.Size(s))
	}
	return count
}

// FrontFlops counts the operations of a dense front as the sum of its squared column counts.
func FrontFlops(k, m int) float64 {
	squares := func(n float64) float64 { return n * (n + 1) * (2*n + 1) / 6 }
	return squares(float64(k+m)) - squares(float64(m))
}

// FrontEntries returns the number of entries in a front's rows of U.
func FrontEntries(k, m int) int { return k*(k+1)/2 + k*m }

// Outline returns the tree of an elimination with its sizes and units, but without Rel: enough to tell its cost.
func Outline(e *Elimination, threads int) *Tree {
	t := amalgamate(e, threads)
	t.Kept = e.Kept
	t.Schedule()
	return t
}

// Schedule links the children and cuts the units of a tree that has its supernodes and their sizes.
func (t *Tree) Schedule() {
	t.LinkChildren()
	t.Units = cutUnits(t)
}

// Complete fills in an outline from its elimination and the pattern of that, and returns the map of its entries.
// Values are taken from the given triangle. Zero takes the upper, and those of the lower that have no mirror image
// where the structure needs them.
func (t *Tree) Complete(ctx context.Context, e *Elimination, p *crs.Pattern, triangle crs.Triangle, threads int) (*Entries, error) {
	source := newEntrySource(p, triangle, threads)
	task.Step(ctx, "order within supernodes")
	t.orderPivots(e.Earliest, source.threads)
	t.Rel = memory.Raw[int32](t.RelStart[t.Len()])
	for {
		task.Step(ctx, "map of entries")
		entries := source.bucket(t.Perm)
		task.Step(ctx, "fronts")
		// The counts are those of A + A', so the upper triangle falls short of them only if the pattern is unsymmetric.
		if filled, err := t.fillFronts(ctx, entries, source.threads); filled || err != nil || source.orphans {
			return entries, err
		}
		source.orphans = true
	}
}
