package ordering_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/sys/task"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
)

func methods() []ordering.Method {
	return []ordering.Method{ordering.Auto, ordering.ND, ordering.AMD, ordering.RCM, ordering.Natural}
}

func smallMeshes() map[string]mesh {
	uneven := func(v int) int { return 1 + v%4 }
	meshes := map[string]mesh{
		"empty": {}, "one": {n: 1}, "diagonal": {n: 700}, "path": grid(900, 1, 1),
		"clique": clique(60), "star": mesh{n: 600}.withHub(), "arrow": grid(25, 25, 1).withHub().withHub(),
		"grid": grid(31, 29, 1), "cube": grid(9, 10, 11).shuffled(), "triangles": triangulated(30),
		"twins": grid(7, 7, 6).blown(uneven), "scattered twins": triangulated(18).blown(uneven).shuffled(),
		"power law":  powerLaw(900, 2),
		"components": union(mesh{n: 3}, grid(24, 24, 1), clique(5), grid(8, 8, 8), mesh{n: 2}).shuffled(),
	}
	for seed := range 8 {
		meshes[fmt.Sprint("random ", seed)] = random(20+70*seed, 30*seed*seed, uint64(seed))
		meshes[fmt.Sprint("random twins ", seed)] = random(5+seed, 2*seed, uint64(seed)).blown(uneven)
	}
	return meshes
}

func TestCountsAreExactAndTheTriangleDoesNotMatter(t *testing.T) {
	for name, m := range smallMeshes() {
		t.Run(name, func(t *testing.T) {
			p, others := m.pattern(t, upper), []*crs.Pattern{m.pattern(t, lower), m.pattern(t, both), m.pattern(t, mixed)}
			if testing.Short() {
				others = others[:1]
			}
			for _, method := range methods() {
				o := order(t, p, ordering.WithMethod(method))
				verify(t, m, o)
				for _, other := range others {
					if !slices.Equal(o.Permutation(), order(t, other, ordering.WithMethod(method)).Permutation()) {
						t.Fatalf("%v depends on the stored triangle", method)
					}
				}
			}
		})
	}
}

func TestThreadsChangeNothingAndSeedsDo(t *testing.T) {
	for _, m := range []mesh{grid(13, 14, 15).shuffled(), union(triangulated(45), grid(30, 30, 1), mesh{n: 99}).withHub()} {
		p, worth := m.pattern(t, upper), ordering.WithFactorizations(30)
		serial := order(t, p, dissection, worth, ordering.WithThreads(1))
		verifyBlocks(t, m, serial)
		for _, threads := range []int{2, 7} {
			o := order(t, p, dissection, worth, ordering.WithThreads(threads))
			if !slices.Equal(o.Permutation(), serial.Permutation()) || !slices.Equal(o.Blocks(), serial.Blocks()) || o.Flops() != serial.Flops() {
				t.Errorf("%d threads give another ordering", threads)
			}
		}
		if slices.Equal(order(t, p, dissection, worth, ordering.WithSeed(1)).Permutation(), serial.Permutation()) {
			t.Error("the seed changes nothing")
		}
	}
}

func TestSharedCoarseningChangesNothing(t *testing.T) {
	p := triangulated(135).pattern(t, upper)
	serial, shared := order(t, p, dissection, ordering.WithThreads(1)), order(t, p, dissection, ordering.WithThreads(3))
	if !slices.Equal(serial.Permutation(), shared.Permutation()) || serial.NNZ() != shared.NNZ() {
		t.Error("3 threads give another ordering")
	}
}

func TestRenumberedGraphsAreCountedExactlyInParallel(t *testing.T) {
	m := union(grid(70, 60, 1), mesh{n: 5}).shuffled()
	for _, method := range methods()[1:4] {
		verify(t, m, order(t, m.pattern(t, upper), ordering.WithMethod(method), ordering.WithThreads(2)))
	}
}

func TestTreesAndBandsDoNotFill(t *testing.T) {
	for _, c := range []struct {
		m      mesh
		method ordering.Method
	}{
		{powerLaw(3000, 1), ordering.AMD}, {powerLaw(3000, 1), ordering.Auto},
		{grid(3000, 1, 1).shuffled(), ordering.RCM}, {mesh{n: 2999}.withHub().shuffled(), ordering.ND},
	} {
		if o := order(t, c.m.pattern(t, upper), ordering.WithMethod(c.method)); o.NNZ() != 2*3000-1 {
			t.Errorf("%v fills a tree to %d entries", c.method, o.NNZ())
		}
	}
}

func TestOnlyAFullBandKeepsItsOrder(t *testing.T) {
	band := grid(600, 1, 1).blown(func(v int) int { return 1 + v%3 })
	gapped := mesh{band.n, append(slices.Clone(band.edges), [2]int{100, 120})}
	for _, place := range []func(i, j int) [][2]int{upper, lower, both} {
		if o := order(t, band.pattern(t, place)); o.Method() != ordering.Natural || o.NNZ() != 1200+800+2197 { // the diagonal, and edges within and between twins
			t.Errorf("a band is ordered by %v, to %d entries", o.Method(), o.NNZ())
		}
		if o := order(t, gapped.pattern(t, place)); o.Method() == ordering.Natural {
			t.Error("a band with a gap keeps its order")
		}
	}
}

// A front that sweeps along the chain would gather every hub; the pieces between their taps must go first.
func TestDenseRowsAreNotDraggedAlongAChain(t *testing.T) {
	const links, hubs = 40000, 12
	m := grid(links, 1, 1)
	m.n += hubs
	for v := 0; v < links; v += 4 {
		m.join(v, links+v/4%hubs)
	}
	if o := order(t, m.pattern(t, upper), ordering.WithMethod(ordering.AMD)); o.NNZ() > 6*links {
		t.Errorf("%.1f entries a row", float64(o.NNZ())/links)
	}
}

func TestDissectionFindsTheDiagonalPlanesOfACube(t *testing.T) {
	p := grid(20, 20, 20).pattern(t, upper)
	nd, amd := order(t, p, dissection), order(t, p, ordering.WithMethod(ordering.AMD))
	if top := nd.Blocks()[len(nd.Blocks())-1]; top.End-top.Start > 300 || nd.Flops() > 0.75*amd.Flops() {
		t.Errorf("the top separator is %+v, and the flops %g against %g by minimum degree", top, nd.Flops(), amd.Flops())
	}
}

// One vertex parts an antenna from the rest, which is no reason to leave the rest uncut.
func TestAntennasDoNotEndADissection(t *testing.T) {
	m := grid(24, 24, 24)
	bare := order(t, m.pattern(t, upper), dissection).Flops()
	for antenna := range 8 {
		for previous, end := 1700*antenna, m.n+200; m.n < end; m.n++ {
			m.join(previous, m.n)
			previous = m.n
		}
	}
	for seed := range uint64(4) {
		o := order(t, m.pattern(t, upper), dissection, ordering.WithSeed(seed))
		if o.Flops() > 1.3*bare {
			t.Errorf("seed %d: %.3g flops, and %.3g without the antennas", seed, o.Flops(), bare)
		}
	}
}

func TestAutoDissectsOnceFactorizationsRepayIt(t *testing.T) {
	p := grid(14, 14, 14).pattern(t, upper)
	once, often := order(t, p), order(t, p, ordering.WithFactorizations(100))
	if once.Method() != ordering.AMD || often.Method() != ordering.ND || often.Flops() >= once.Flops() {
		t.Errorf("once: %v, %g flops; often: %v, %g flops", once.Method(), once.Flops(), often.Method(), often.Flops())
	}
}

func TestAGPUDoesNotWaitForMinimumDegreeBesideADissection(t *testing.T) {
	p := grid(34, 34, 34).pattern(t, upper)
	for want, ctx := range map[bool]context.Context{true: t.Context(), false: wish.Accelerated(t.Context())} {
		var observer task.Observer
		o, err := ordering.Order(task.Observe(ctx, &observer), p, ordering.WithFactorizations(100))
		tried := slices.ContainsFunc(observer.Marks(), func(m task.Mark) bool { return m.Name == "minimum degree" })
		if err != nil || o.Method() != ordering.ND || tried != want {
			t.Errorf("minimum degree was tried: %t, and should be: %t; the error is %v", tried, want, err)
		}
	}
}

func TestEachOfManyBodiesIsDissected(t *testing.T) {
	const bodies = 9
	body := grid(15, 15, 15)
	one, all := body.pattern(t, upper), union(slices.Repeat([]mesh{body}, bodies)...)
	for _, option := range []ordering.Option{dissection, ordering.WithFactorizations(100)} {
		o := order(t, all.pattern(t, upper), option)
		verify(t, all, o)
		if each, alone := o.Flops()/bodies, order(t, one, option).Flops(); each > 1.25*alone {
			t.Errorf("each body takes %g flops, and one alone %g", each, alone)
		}
	}
}

func TestAGivenPermutationIsCountedOrRefused(t *testing.T) {
	m := grid(4, 1, 1)
	p := m.pattern(t, upper)
	o := order(t, p, ordering.WithPermutation([]int{1, 2, 0, 3}))
	if verify(t, m, o); o.Method() != ordering.Given || o.NNZ() != 9 || o.EliminationHeight() != 4 {
		t.Errorf("got %v, %d entries, height %d", o.Method(), o.NNZ(), o.EliminationHeight())
	}
	for message, perm := range map[string][]int{
		"has 0 entries": nil, "entry 3 of the permutation repeats row 2": {0, 1, 1, 3},
		"entry 4 of the permutation names row 5": {0, 1, 2, 4}, "entry 1 of the permutation names row 0": {-1, 1, 2, 3},
	} {
		_, err := ordering.Order(t.Context(), p, ordering.WithPermutation(perm))
		if _, ok := errors.AsType[*ordering.PermutationError](err); !ok || !strings.Contains(err.Error(), message) {
			t.Errorf("%v gives %v", perm, err)
		}
	}
}

func TestWrongOptionsAreRefused(t *testing.T) {
	p := grid(4, 1, 1).pattern(t, upper)
	other, classes := order(t, grid(5, 1, 1).pattern(t, upper)), ordering.WithClasses(make([]int, 4))
	for i, opts := range [][]ordering.Option{
		{ordering.WithMethod(99)}, {ordering.WithMethod(ordering.Given)}, {ordering.WithFactorizations(0)},
		{ordering.WithTreeCut(-1)}, {ordering.WithMinBlockSize(-1)}, {ordering.WithPruneCut(-1)},
		{ordering.WithClasses(nil)}, {classes, dissection}, {ordering.WithinBlocks(other)}, {classes, ordering.WithinBlocks(other)},
	} {
		_, err := ordering.Order(t.Context(), p, opts...)
		if _, ok := errors.AsType[*ordering.OptionError](err); !ok {
			t.Errorf("case %d gives %v", i, err)
		}
	}
	wide, _ := crs.NewPattern(1, 2, []int{0, 0}, nil)
	if _, err := ordering.Order(t.Context(), wide); !errors.As(err, new(*crs.NotSquareError)) {
		t.Errorf("a wide matrix gives %v", err)
	}
}

func TestMethodsParseFromTheirNames(t *testing.T) {
	for _, method := range methods() {
		if got, err := ordering.ParseMethod(strings.ToUpper(method.String())); got != method || err != nil {
			t.Errorf("%v parses as %v, %v", method, got, err)
		}
	}
	if _, err := ordering.ParseMethod("given"); err == nil || !strings.Contains(err.Error(), "natural") {
		t.Errorf("got %v", err)
	}
}

// A fuse is a context that ends after it has been asked a number of times.
type fuse struct {
	context.Context
	left atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationAtAnyPointIsReported(t *testing.T) {
	p := triangulated(30).pattern(t, upper)
	for _, method := range methods() {
		for polls := int64(0); ; polls += 1 + polls/2 {
			ctx := &fuse{Context: t.Context()}
			ctx.left.Store(polls)
			o, err := ordering.Order(ctx, p, ordering.WithMethod(method))
			if ctx.left.Load() >= 0 && err == nil {
				break
			}
			if o != nil || !errors.Is(err, context.Canceled) {
				t.Fatalf("%v, cancelled after %d polls, gives %v", method, polls, err)
			}
		}
	}
}

// BenchmarkAwkwardGraphs shows that time stays near linear: compare the ns/edge of the two sizes.
func BenchmarkAwkwardGraphs(b *testing.B) {
	for _, n := range []int{30_000, 300_000} {
		for name, m := range map[string]mesh{
			"diagonal": {n: n}, "path": grid(n, 1, 1), "star": mesh{n: n}.withHub(), "clique": clique(int(math.Sqrt(float64(4 * n)))),
			"components": union(slices.Repeat([]mesh{grid(3, 1, 1)}, n/3)...),
			"tree":       powerLaw(n, 1), "powerlaw": powerLaw(n, 3), "random": random(n, 3*n, 1),
		} {
			p := m.pattern(b, upper)
			for _, method := range methods()[:4] {
				b.Run(fmt.Sprintf("%s/%v/%d", name, method, n), func(b *testing.B) {
					var flops float64
					for b.Loop() {
						flops = order(b, p, ordering.WithMethod(method)).Flops()
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*(m.n+len(m.edges))), "ns/edge")
					b.ReportMetric(flops, "flops")
				})
			}
		}
	}
}

func TestAutoDoesNotFinishTheDissectionOfAnExpander(t *testing.T) {
	var observer task.Observer
	m := random(8000, 32000, 1)
	o, err := ordering.Order(task.Observe(t.Context(), &observer), m.pattern(t, upper))
	if err != nil || o.Method() != ordering.AMD {
		t.Fatalf("got %v, %v", o, err)
	}
	if marks := observer.Marks(); marks[len(marks)-1].Name != "dissection" {
		t.Errorf("the dissection came as far as %s", marks[len(marks)-1].Name)
	}
}
