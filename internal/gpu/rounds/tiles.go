package rounds

import (
	"slices"

	"github.com/tacho-solver/tacho/internal/symbolic"
)

// twigChildren is the most that a twig has: its warp adds them one by one.
const twigChildren = 16

// listTiles orders the tiles of a solve by the round of their step. The tiles under the pivots go with the last step.
func (p *Plan) listTiles(t *symbolic.Tree) {
	steps := func(f *Front) int32 { return ceilDiv(f.K, StepWidth) }
	rounds, branch := p.startRounds(t, steps), make([]bool, t.Len()) // a branch is any front but a twig
	for s, parent := range t.Parent {
		if branch[s] = branch[s] || p.Fronts[s].Size() > StepWidth || p.Fronts[s].Children > twigChildren; branch[s] && parent >= 0 {
			branch[parent] = true
		}
	}
	p.Twigs = make([]Tile, 0, t.Len())
	var active []int32
	for r := range int32(len(rounds.first) - 1) {
		for _, s := range rounds.starting(r) {
			if branch[s] {
				active = append(active, s)
			} else {
				p.Twigs = append(p.Twigs, Tile{Front: s})
			}
		}
		later := active[:0]
		for _, s := range active {
			f, index := &p.Fronts[s], r-rounds.start[s]
			p.Forward, p.Backward = append(p.Forward, Tile{s, index}), append(p.Backward, Tile{s, index})
			if index+1 < steps(f) {
				later = append(later, s)
				continue
			}
			for index++; index*StepWidth < f.Size(); index++ {
				p.Forward = append(p.Forward, Tile{s, index})
			}
		}
		active = later
	}
	slices.Reverse(p.Backward)
}
