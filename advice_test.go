package tacho_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/ordering"
	"github.com/tacho-solver/tacho/perf"
)

func TestLUGetsAdviceOnAPoorOrderingAlone(t *testing.T) {
	a, m := must(gallery.Full("poisson3d:18")), perftest.Model("go", 1)
	for _, method := range []ordering.Method{ordering.Natural, ordering.Auto} {
		f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Method: tacho.LU, Ordering: []ordering.Option{ordering.WithMethod(method)}}))
		given := must(f.Advice(t.Context(), m))
		if slices.ContainsFunc(given, func(a factor.Advice) bool { return a.Kind == "ordering" }) != (method == ordering.Natural) {
			t.Errorf("%v: the advice is %+v", method, given)
		}
	}
}

func TestAFactorHasExpectedTimesAndAdvice(t *testing.T) {
	a, m := must(gallery.Full("poisson3d:18")), perftest.Model("go", 1)
	f := must(tacho.Factorize(t.Context(), a, &tacho.Options{Ordering: []ordering.Option{ordering.WithMethod(ordering.Natural)}}))
	x := slices.Repeat([]float64{1}, 18*18*18)
	has := func(kind factor.AdviceKind) bool {
		return slices.ContainsFunc(must(f.Advice(t.Context(), m)), func(a factor.Advice) bool { return a.Kind == kind })
	}
	if check(t, f.Solve(x, x)); !has("ordering") || has("batch") {
		t.Errorf("the advice is %+v", must(f.Advice(t.Context(), m)))
	}
	for _, p := range f.Phases() {
		if expected, bound := must(p.Expected(m)), must(p.Bound(m)); expected <= bound.Seconds {
			t.Errorf("%s is expected to take %g, and bounded by %g", p.Name, expected, bound.Seconds)
		}
	}
	if _, err := f.Advice(t.Context(), nil); !errors.Is(err, perf.ErrEmptyTable) {
		t.Errorf("no model gives %v", err)
	}
}
