package rounds

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/gpu/cuda"
)

// Tiles are those of a solve, which runs Twigs, Forward, Backward, and Twigs in reverse. Each tile comes after those whose
// results it needs. The twigs are the subtrees whose fronts all have one tile of pivots, few rows and few children.
type Tiles [3][]Tile

// The lists of tiles.
const (
	Twigs = iota
	Forward
	Backward
)

// The most that a twig has: its warp holds two rows in each lane, and adds the children one by one.
const twigRows, twigChildren = 2 * StepWidth, 16

// ListTiles orders the tiles by the round of their step. The tiles under the pivots go with the last step.
// Of the fronts, which come after their children, it reads K, M and Children.
func ListTiles(fronts []Front, parents []int32) Tiles {
	steps := func(f *Front) int32 { return max(1, ceilDiv(f.K, StepWidth)) }
	rounds, branch := startRounds(fronts, parents, steps), make([]bool, len(fronts)) // a branch is any front but a twig
	for s, parent := range parents {
		if branch[s] = branch[s] || fronts[s].K > StepWidth || fronts[s].Size() > twigRows || fronts[s].Children > twigChildren; branch[s] && parent >= 0 {
			branch[parent] = true
		}
	}
	twigs := make([]Tile, 0, len(fronts))
	var forward, backward []Tile
	var active []int32
	for r := range int32(len(rounds.first) - 1) {
		for _, s := range rounds.starting(r) {
			if branch[s] {
				active = append(active, s)
			} else {
				twigs = append(twigs, Tile{s, wholeTwig})
			}
		}
		later := active[:0]
		for _, s := range active {
			f, index := &fronts[s], r-rounds.start[s]
			forward, backward = append(forward, Tile{s, index}), append(backward, Tile{s, index})
			if index+1 < steps(f) {
				later = append(later, s)
				continue
			}
			for index++; index*StepWidth < f.Size(); index++ {
				forward = append(forward, Tile{s, index})
			}
		}
		active = later
	}
	slices.Reverse(backward)
	return Tiles{twigs, forward, backward}
}

const (
	// SweepWidth right-hand sides are solved together. They share the waits, and the factor's passage through the cache.
	SweepWidth = 8
	// SweepHeader bytes start the workspace of a solve.
	SweepHeader = 256
)

// Sweeps say where a solve's tiles and memory lie on a device.
type Sweeps struct {
	Tiles   [3]cuda.Pointer
	Counts  [3]int
	N, Rows int64 // of the matrix, and of all updates
	Fronts  int64
	Space   cuda.Pointer // a header, the work vectors, and the right-hand sides
	Links   cuda.Pointer // as link.cuh describes them
}

// Stride returns the length of the work vector of a right-hand side.
func (s Sweeps) Stride() int64 { return 2*s.N + s.Rows }

// Bytes returns the size of the Space, for numbers of so many bytes.
func (s Sweeps) Bytes(element int64) int64 { return SweepHeader + element*SweepWidth*(s.Stride()+s.N) }

// LinkBytes returns the size of the Links.
func (s Sweeps) LinkBytes() int64 { return 8 * (2*s.Rows + 1 + s.N + s.Fronts) }
