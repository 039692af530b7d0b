package definite

import (
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/ordering"
)

func TestACubesGraphHasWorkForManyThreadsInLittleMoreMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it orders a quarter of a million rows")
	}
	a, err := gallery.Build("gallery:poisson3d:64", crs.Upper)
	if err != nil {
		t.Fatal(err)
	}
	o, err := ordering.Order(t.Context(), a.Pattern())
	if err != nil {
		t.Fatal(err)
	}
	analysis, err := symbolic.Analyze(t.Context(), a.Pattern(), crs.Upper, (*symbolic.Ordered)(o), 0, 1)
	if err != nil {
		t.Fatal(err)
	}
	layout := supernodal.NewLayout(analysis.Tree(), 8)
	if g := &NewPlan(layout, 64).Graph; g.Work()/g.Span() < 64 {
		t.Errorf("work over span is %.0f", g.Work()/g.Span())
	}
	if share := float64(WorkspaceSize(layout, 16)) / float64(layout.Elements()); share > 0.25 {
		t.Errorf("16 threads take %.2f of the factor's size as workspace", share)
	}
}
