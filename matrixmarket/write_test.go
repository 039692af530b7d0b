package matrixmarket

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

func TestWriteThenReadIsTheIdentity(t *testing.T) {
	t.Run("float32", roundTrip[float32])
	t.Run("float64", roundTrip[float64])
	t.Run("complex64", roundTrip[complex64])
	t.Run("complex128", roundTrip[complex128])
}

func roundTrip[T crs.Scalar](t *testing.T) {
	const n = 12
	rng := rand.New(rand.NewPCG(5, 6))
	part := func() float64 { return math.Ldexp(rng.NormFloat64(), rng.IntN(260)-140) }
	for _, symmetry := range []Symmetry{General, Symmetric, Hermitian, SkewSymmetric} {
		var is, js []int
		var vs []T
		for i := range n {
			for j := range i {
				if v := scalar.From[T](complex(part(), part())); rng.IntN(2) == 0 {
					mirror := map[Symmetry]T{General: 1, Symmetric: v, Hermitian: scalar.Conj(v), SkewSymmetric: -v}[symmetry]
					is, js, vs = append(is, i, j), append(js, j, i), append(vs, v, mirror)
				}
			}
			if symmetry != SkewSymmetric {
				is, js, vs = append(is, i), append(js, i), append(vs, scalar.FromReal[T](part()))
			}
		}
		a, _ := crs.FromTriplets(n, n, is, js, vs)
		for _, format := range []Format{Coordinate, Array} {
			for _, side := range []crs.Triangle{0, crs.Lower, crs.Upper} {
				given := a
				if symmetry != General {
					given = a.Triangle(side, 0)
				}
				var out strings.Builder
				if err := Write(&out, given, WithSymmetry(symmetry), WithFormat(format), WithTriangle(side)); err != nil {
					t.Fatal(err)
				}
				b, err := Read[T](strings.NewReader(out.String()))
				if err != nil || format == Coordinate && !b.Pattern().Equal(a.Pattern()) {
					t.Fatalf("%s %s %v: another pattern; %v", format, symmetry, side, err)
				}
				for k := range n * n {
					if a.At(k/n, k%n) != b.At(k/n, k%n) {
						t.Fatalf("%s %s %v: %v came back as %v", format, symmetry, side, a.At(k/n, k%n), b.At(k/n, k%n))
					}
				}
			}
		}
	}
}

func TestWrittenTextIsLegalForItsBanner(t *testing.T) {
	a, _ := Read[float64](strings.NewReader(clean))
	for want, options := range map[string][]Option{
		market("coordinate integer symmetric", "%a|%|% b|2 2 3|1 1 4|2 1 -1|2 2 3"): {WithField(Integer), WithSymmetry(Hermitian), WithComment("a\r\n\r\x1bb")},
		market("coordinate pattern symmetric", "2 2 3|1 1|2 1|2 2"):                 {WithField(Pattern), WithSymmetry(Symmetric)},
		market("array complex general", "2 2|4 0|-1 0|-1 0|3 0"):                    {WithField(Complex), WithFormat(Array)},
	} {
		var out strings.Builder
		if err := Write(&out, a, options...); err != nil || out.String() != want {
			t.Errorf("got %q, want %q; %v", out.String(), want, err)
		}
	}
}

func TestABannerThatDoesNotSuitWritesNothing(t *testing.T) {
	a, _ := Read[complex128](strings.NewReader(market("coordinate complex general", "2 2 2|1 1 .5 0|2 1 0 1")))
	for want, options := range map[string][]Option{
		"(1, 1) is (0.5+0i), which the field integer": {WithField(Integer)},
		"(2, 1) is (0+1i), which the field real":      {WithField(Real)},
		"is not hermitian: entry (2, 1)":              {WithSymmetry(Hermitian)},
		"is not skew-symmetric: entry (1, 1)":         {WithSymmetry(SkewSymmetric), WithTriangle(crs.Lower)},
		"the pattern is not symmetric":                {WithSymmetry(Symmetric), WithField(Pattern)},
		"not a legal banner":                          {WithFormat(Array), WithField(Pattern)},
	} {
		var out strings.Builder
		if err := Write(&out, a, options...); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFilesRoundTripUnderEveryCompression(t *testing.T) {
	special := []float64{math.Copysign(0, -1), math.Inf(1), math.SmallestNonzeroFloat64, 0.1}
	d := crs.Dense[float64]{Rows: 3 * linesPerTask, Cols: 1, Stride: 4, Data: make([]float64, 12*linesPerTask)}
	for i := range d.Rows {
		d.Data[4*i] = special[i%4]
	}
	for _, name := range []string{"x.mtx", "x.mtx.gz", "x.mtx.zst", "x.mtx.bz2"} {
		if path := filepath.Join(t.TempDir(), name); WriteDenseFile(path, d, WithThreads(3)) != nil {
			t.Errorf("%s was not written", name)
		} else if got, err := ReadDenseFile[float64](path); err != nil || !slices.Equal(got.Data, slices.Repeat(special, d.Rows/4)) || !math.Signbit(got.Data[0]) {
			t.Errorf("%s came back changed; %v", name, err)
		}
		d.Rows = 8
	}
}
