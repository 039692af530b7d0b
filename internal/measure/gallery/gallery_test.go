package gallery

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/crs"
)

func TestProblemsArePositiveDefiniteAndSizedExactly(t *testing.T) {
	for spec, n := range map[string]int{"poisson2d:1": 1, "gallery:poisson2d:5": 25, "poisson3d:3": 27, "elasticity3d:1": 3, "elasticity3d:3": 81} {
		full, err := Full(spec)
		if err != nil {
			t.Fatal(err)
		}
		dense := mat.DenseCopyOf(crs.View(full))
		if rows, _ := full.Dims(); rows != n || !mat.Equal(dense, dense.T()) || !new(mat.Cholesky).Factorize(mat.NewSymDense(n, dense.RawMatrix().Data)) {
			t.Errorf("%s is not positive definite of order %d", spec, n)
		}
		lower, _ := Parse(spec)
		upper, _ := Build(spec, crs.Upper)
		want := full.Triangle(crs.Lower, 0).Values()
		if !slices.Equal(lower.Values(), want) || !slices.Equal(upper.Transpose().Values(), want) || cap(lower.Values()) != len(want) {
			t.Errorf("the triangles of %s are wrong", spec)
		}
	}
}

func TestElasticityPutsNoForceInsideARigidMotion(t *testing.T) {
	const edge = 3
	a, _ := Full("elasticity3d:3")
	u, force := make([]float64, 3*edge*edge*edge), make([]float64, 3*edge*edge*edge)
	for node := range edge * edge * edge {
		x, y, z := float64(node%edge), float64(node/edge%edge), float64(node/edge/edge)
		copy(u[3*node:], []float64{1 - y + 2*z, x - 3*z, 3*y - 2*x})
	}
	if err := a.MulVec(force, u); err != nil {
		t.Fatal(err)
	}
	for i, f := range force {
		node := i / 3
		if clamped := min(node%edge, node/edge%edge, node/edge/edge) == 0; !clamped && math.Abs(f) > 1e-13 {
			t.Errorf("unknown %d feels %g", i, f)
		}
	}
}

func TestBadAndHugeSpecsAreRefused(t *testing.T) {
	for _, spec := range []string{"", "poisson2d", "poisson2d:0", "poisson2d:x", "cube:3"} {
		if _, err := Parse(spec); !errors.As(err, new(*SpecError)) || err.Error() == "" {
			t.Errorf("%q gave %v", spec, err)
		}
	}
	for _, spec := range []string{"poisson3d:100000", "elasticity3d:99999999999999999999999"} {
		if _, err := Parse(spec); !errors.As(err, new(*crs.LimitError)) {
			t.Errorf("%q gave %v", spec, err)
		}
	}
}
