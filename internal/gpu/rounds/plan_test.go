package rounds

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

func cube(t *testing.T, side int) (*crs.Matrix[float64], *symbolic.Analysis) {
	n, edges := testmatrix.Grid(side, side, side)
	a := testmatrix.Definite[float64](rand.New(rand.NewPCG(1, 1)), n, edges)
	analysis, err := cholesky.Analyze(t.Context(), a.Pattern())
	if err != nil {
		t.Fatal(err)
	}
	return a, (*symbolic.Analysis)(analysis)
}

func TestEveryScheduleSolvesAndALostJoinDoesNot(t *testing.T) {
	a, analysis := cube(t, 13)
	b := testmatrix.Dense[float64](rand.New(rand.NewPCG(2, 2)), 13*13*13, 2)
	solves := func(p *Plan) bool {
		h, x := NewHost[float64](p, analysis), crs.NewDense[float64](b.Rows, b.Cols)
		failed, err := h.Factor(t.Context(), a.Values())
		finite, solveErr := h.Solve(t.Context(), x, b)
		return failed < 0 && finite && err == nil && solveErr == nil && testmatrix.BackwardError(a, x, b) < 30
	}
	for _, tuning := range []Tuning{
		{SideStreams: 1, ProductFlops: 1, BLASFlops: 1e20},
		{SideStreams: 4, ProductFlops: 5e5, SegmentFlops: 1e20, SegmentOps: 7},
		{SideStreams: 2, ProductFlops: 1, SegmentFlops: 1e20, SegmentOps: 1000},
	} {
		p := New(analysis, tuning)
		if !solves(p) {
			t.Errorf("%+v gives a wrong solution", tuning)
		}
		for i, ops := range p.Segments {
			p.Segments[i] = slices.DeleteFunc(ops, func(op Op) bool { return op.Kind == Join })
		}
		if usesBLAS := tuning.BLASFlops == 0; solves(p) == usesBLAS {
			t.Errorf("%+v: the joins matter only if the BLAS is used, which is %t", tuning, usesBLAS)
		}
	}
}

func TestTheWorkspaceIsReused(t *testing.T) {
	_, analysis := cube(t, 24)
	p, all := New(analysis, Tuning{SideStreams: 1, ProductFlops: 1e9}), int64(0)
	for i := range p.Fronts {
		all += p.Fronts[i].updateElements()
	}
	if p.UpdateElements > all*2/3 {
		t.Errorf("the workspace has %d elements, and all updates together %d", p.UpdateElements, all)
	}
}

func TestSpansNeverOverlapAndAllComeBack(t *testing.T) {
	var h heap
	var live []span
	rng := rand.New(rand.NewPCG(3, 3))
	for range 2000 {
		if i := rng.IntN(40); i < len(live) {
			h.give(live[i])
			live = slices.Delete(live, i, i+1)
			continue
		}
		s := h.take(1 + rng.Int64N(100))
		if s.start+s.length > h.end || slices.ContainsFunc(live, func(o span) bool { return o.start < s.start+s.length && s.start < o.start+o.length }) {
			t.Fatalf("%v overlaps one of %v, or the end %d", s, live, h.end)
		}
		live = append(live, s)
	}
	for _, s := range live {
		h.give(s)
	}
	if !slices.Equal(h.free, []span{{0, h.end}}) {
		t.Errorf("the free list is %v of %d", h.free, h.end)
	}
}
