package frontal

import (
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/method/definite"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// newLayout is Cholesky's, with room in the top for a few delays.
func newLayout(t *symbolic.Tree, lanes int) *supernodal.Layout {
	return withRoom(supernodal.NewLayout(t, lanes))
}

func withRoom(l *supernodal.Layout) *supernodal.Layout {
	for i := range l.Panels {
		if p := &l.Panels[i]; p.Padded {
			l.BlockSizes[p.Block] = wholeVectors(room(int(p.K)+spareRows, int(p.K+p.M)+spareRows, l.Lanes))
		}
	}
	return l
}

// A sketch is the size of a factorizer.
type sketch struct {
	sizes
	layout                              *supernodal.Layout
	threads, sides, perRow, elementSize int
	bytes                               int64
}

func sketchOf[T scalar.Number](a *symbolic.Analysis, lanes int, o Options, paged bool) sketch {
	if paged {
		return sketchOn[T](withRoom(supernodal.NewPagedLayout(a.Tree(), lanes)), a.Pattern().NNZ(), o)
	}
	return sketchOn[T](newLayout(a.Tree(), lanes), a.Pattern().NNZ(), o)
}

// sketchOn takes the layout of a matrix with so many entries.
func sketchOn[T scalar.Number](l *supernodal.Layout, entries int, o Options) sketch {
	s := sketch{layout: l, sides: 1, perRow: 5, elementSize: scalar.Size[T]()}
	if o.Form == General {
		s.sides, s.perRow = 2, 2
	}
	s.threads = definite.UsefulThreads(s.layout, o.Threads)
	s.sizes = estimate(s.layout, s.threads)
	s.bytes = int64(s.sides) * s.sizes.bytes(s.layout, entries/s.sides, s.threads, s.perRow, s.elementSize)
	return s
}

// sizes are the elements of the workspaces, if no row is delayed.
type sizes struct {
	shared   int // the fronts of the top, as many at once as is likely
	local    int // a front of a batch
	weighted int // a term's left side
}

func estimate(l *supernodal.Layout, threads int) (size sizes) {
	for i := range l.Panels {
		p := &l.Panels[i]
		if front := wholeVectors(shapeOf(int(p.K), p, l.Lanes).size); p.Padded {
			size.shared, size.weighted = max(size.shared, front), symbolic.MaxPanel*(symbolic.MaxPanel+2*kernel.MaxLanes)
		} else {
			size.local = max(size.local, front)
		}
	}
	size.shared = (size.shared + size.shared/8) * min(threads, 2)
	size.local += size.local / 2
	return size
}

// elements returns the size of the arena, which holds so many numbers for each row.
func (s sizes) elements(n, threads, perRow int) int {
	return wholeVectors(s.shared) + threads*(wholeVectors(s.local)+s.weighted+kernel.MaxLanes) + perRow*wholeVectors(n)
}

func (s sizes) bytes(l *supernodal.Layout, entries, threads, perRow, elementSize int) int64 {
	const bytesPerRow, bytesPerSupernode = 48, 200 // of the scaling, of the records of the pivots, and of the tree that is made of them
	const bytesPerChild, bytesPerEntry = 320, 4    // of the top in the plans, and of A in the scaling
	n := len(l.Perm)
	elements := s.elements(n, threads, perRow) + l.Elements() + definite.WorkspaceSize(l, threads)
	return int64(elements)*int64(elementSize) + int64(l.ChildrenOfTop())*bytesPerChild + int64(entries)*bytesPerEntry +
		int64(n)*bytesPerRow + int64(l.Len())*bytesPerSupernode + 4*int64(l.RelStart[l.Len()])
}
