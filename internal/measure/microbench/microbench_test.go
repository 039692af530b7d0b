package microbench

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/dense/probe"
	"github.com/tacho-solver/tacho/internal/measure/gallery"
	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

func newBench(kernelName string, threads int) *Bench {
	return &Bench{Model: perftest.Model(kernelName, threads), Probes: probe.Named(kernelName), Threads: threads}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func TestEachBenchmarkPassesItsCheckAndStopsWithItsContext(t *testing.T) {
	grid := must(gallery.Full("poisson2d:9"))
	wide := must(crs.FromTriplets(3, 7, []int{0, 0, 2, 2}, []int{6, 1, 0, 3}, []complex128{1i, 2, 3 - 1i, 4}))
	empty := must(crs.FromTriplets[float64](0, 0, nil, nil, nil))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	type ctx = context.Context
	for name, c := range map[string]struct {
		cases int
		run   func(ctx, *Bench) error
	}{
		"fill":        {18, func(c ctx, b *Bench) error { return b.Fill(c, 6000) }},
		"gramschmidt": {2, func(c ctx, b *Bench) error { return b.GramSchmidt(c, 7, 8) }},
		"hexgrad":     {2, func(c ctx, b *Bench) error { return b.HexGrad(c, 6, 7) }},
		"hgrad":       {2, func(c ctx, b *Bench) error { return b.HGrad(c, HGradOptions{4, 37, 2, 1024}) }},
		"atomic":      {36, func(c ctx, b *Bench) error { return b.Atomic(c, 500) }},
		"histogram":   {2, func(c ctx, b *Bench) error { return b.Histogram(c, 11, 13) }},
		"symmetrize":  {1, func(c ctx, b *Bench) error { return b.Symmetrize(c, "", grid.Pattern().Triangle(crs.Lower, 0)) }},
		"spmv":        {1, func(c ctx, b *Bench) error { return SpMV(c, b, "", grid) }},
		"empty spmv":  {1, func(c ctx, b *Bench) error { return SpMV(c, b, "", empty) }},
		"split spmv":  {1, func(c ctx, b *Bench) error { return SplitSpMV(c, b, OnThreads(c, 3), "", grid, nil) }},
		"idle parts":  {1, func(c ctx, b *Bench) error { return SplitSpMV(c, b, OnThreads(c, 5), "", wide, b.Model.HaloPong) }},
	} {
		for i, kernelName := range kernel.Names() {
			b := newBench(kernelName, 3-i)
			if err := c.run(t.Context(), b); err != nil || len(b.Cases) != c.cases {
				t.Errorf("%s on %s gives %d cases, %v", name, kernelName, len(b.Cases), err)
			}
			for _, got := range b.Cases {
				if !(got.Efficiency > 0) || got.Efficiency != got.ModelSeconds/got.Seconds {
					t.Errorf("%s gives %+v", name, got)
				}
			}
		}
		if err := c.run(cancelled, newBench("go", 1)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled, gives %v", name, err)
		}
	}
}

func TestChecksCatchWrongResults(t *testing.T) {
	lower := must(gallery.Parse("poisson2d:3"))
	if isUnionWithTranspose(lower.Pattern(), lower.Pattern()) {
		t.Error("a triangle passes as symmetric")
	}
	p := must(newProduct(lower, splitRows(lower.Pattern(), 1)[0]))
	defer p.free()
	if p.multiply(0, 8); CheckProduct(t.Context(), p.y, lower, 0) == nil {
		t.Error("a product without its last row passes")
	}
	task.Run(1, func(w *task.Worker) {
		f := &qr{worker: w, probes: probe.Named("go"), rows: 64, values: make([]float64, qrColumns*(64+qrPad)), dots: make([][qrColumns]float64, 1)}
		f.reset()
		f.factor()
		f.values[5] += 1e-6
		if orthogonality, residual := f.errors(); orthogonality < 1e-9 || residual < 1e-9 {
			t.Errorf("a wrong Q has the errors %g and %g", orthogonality, residual)
		}
		if e := hGradError(w, make([]float64, probe.PointValues), packing{1, probe.PointValues}, 0, 1); e <= 1 {
			t.Errorf("an output of zeros has the error %g", e)
		}
		if (&FillCase{Step: 2}).hasSet(w, []float64{1, 1}, 1) {
			t.Error("a fill between its strides passes")
		}
	})
}

func TestFillSetsJustTheElementsOfAView(t *testing.T) {
	for _, v := range []view{{{3, 100}, {40, 1}}, {{5, 3}, {1, 7}, {4, 60}, {2, 15}}} {
		got, want := make([]float64, 300), make([]float64, 300)
		for k := range v.size() {
			want[v.offset(k)] = 1
		}
		task.Run(2, func(w *task.Worker) { v.fill(w, probe.Named(kernel.Names()[0]), got, 1) })
		if !slices.Equal(got, want) {
			t.Errorf("%v sets %v", v, got)
		}
	}
	if got := rowMajor(1e8, 8); !reflect.DeepEqual(got[7], dimension{10, 1}) || !reflect.DeepEqual(got.Collapsed(), view{{1e8, 1}}) {
		t.Errorf("10^8 values at rank 8 are %v", got)
	}
}

func TestTheSpMVBoundIsTheSumOfItsTerms(t *testing.T) {
	grid, b := must(gallery.Full("poisson2d:4")), newBench("go", 1) // 16 rows and 64 entries; each half needs 4 of the other's
	if err := SplitSpMV(t.Context(), b, OnThreads(t.Context(), 2), "", grid, b.Model.HaloPong); err != nil {
		t.Fatal(err)
	}
	bytes := (17+64+8)*indexBytes + 8*(64+16+16+4*8) + 8*4
	if got, want := b.Cases[0].ModelSeconds, float64(bytes)/perftest.Bandwidth+2*perftest.Latency; math.Abs(got/want-1) > 1e-9 || len(b.Cases[0].Terms) != 9 {
		t.Errorf("the bound is %g, want %g: %v", got, want, b.Cases[0].Terms)
	}
}
