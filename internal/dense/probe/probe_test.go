package probe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tacho-solver/tacho/internal/dense/kernel"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

func eachSet(t *testing.T, test func(*testing.T, *Set, *rand.Rand)) {
	for _, name := range kernel.Names() {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TACHO_KERNEL", name)
			s, err := Selected()
			if err != nil || s.Name != name {
				t.Fatalf("selected %s, %v", s.Name, err)
			}
			test(t, s, rand.New(rand.NewPCG(1, 2)))
		})
	}
}

func TestStreamsAgreeWithGonumAndStayInBounds(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, n := range []int{0, 1, 31, 32, 64, 99, 1000} {
			integers := func() []float64 { // whose sums are exact in any order
				x := make([]float64, n+1)
				for i := range x {
					x[i] = float64(random.IntN(100))
				}
				return x
			}
			a, b, got := integers()[:n], integers()[:n], integers()
			want, dst := slices.Clone(got), got[:n]
			check := func(name string, ok bool) {
				if !ok || !slices.Equal(got, want) {
					t.Fatalf("%s of %d values is wrong", name, n)
				}
			}
			check("Sum", s.Sum(a) == floats.Sum(a))
			check("Dot", s.Dot(a, b) == floats.Dot(a, b))
			s.Axpy(dst, 3, a)
			floats.AddScaled(want[:n], 3, a)
			check("Axpy", true)
			floats.AddScaled(want[:n], -2, b)
			check("AxpyDot", s.AxpyDot(dst, -2, b, dst) == floats.Dot(want[:n], want[:n]))
			s.Scale(dst, 5)
			floats.Scale(5, want[:n])
			check("Scale", true)
			s.Add(dst, a, b)
			floats.AddTo(want[:n], a, b)
			check("Add", true)
			s.Copy(dst, a)
			copy(want, a)
			check("Copy", true)
			s.Fill(dst, 7)
			copy(want, slices.Repeat([]float64{7}, n))
			check("Fill", true)
		}
	})
}

func TestPeakKernelsDoTheFlopsThatTheyClaim(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, _ *rand.Rand) {
		double := float64(2 * 100 * peakChains * s.Lanes)
		single := double
		if s != twin {
			single *= 2
		}
		if d, f := s.Peak(false, 100), s.Peak(true, 100); d != double || f != single {
			t.Errorf("got %g and %g, want %g and %g", d, f, double, single)
		}
	})
}

type hexahedron [8][3]float64

// packed returns two packs of cells: the unit cube, and distorted ones.
func packed(s *Set, random *rand.Rand) (cells []hexahedron, nodes []float64) {
	cells, nodes = make([]hexahedron, 2*s.Lanes), make([]float64, 2*s.Lanes*CellValues)
	for c := range cells {
		for v := range CellValues {
			x := (1+Corners[v/3][v%3])/2 + float64(min(c, 1))*0.3*random.Float64()
			cells[c][v/3][v%3], nodes[place(s, c, CellValues, v)] = x, x
		}
	}
	return cells, nodes
}

func place(s *Set, cell, values, v int) int { return (cell/s.Lanes*values+v)*s.Lanes + cell%s.Lanes }

func shape(n int, at [3]float64) float64 {
	return (1 + Corners[n][0]*at[0]) * (1 + Corners[n][1]*at[1]) * (1 + Corners[n][2]*at[2]) / 8
}

// slopes differences the shape functions, which is exact since they are linear in each variable.
func slopes(at [3]float64) *mat.Dense {
	d := mat.NewDense(8, 3, nil)
	for v := range CellValues {
		moved := at
		moved[v%3]++
		d.Set(v/3, v%3, shape(v/3, moved)-shape(v/3, at))
	}
	return d
}

func (h hexahedron) jacobian(at [3]float64) *mat.Dense {
	x, j := mat.NewDense(3, 8, nil), new(mat.Dense)
	for n := range h {
		x.SetCol(n, h[n][:])
	}
	j.Mul(x, slopes(at))
	return j
}

func (h hexahedron) volume() (v float64) {
	g := 1 / math.Sqrt(3)
	for _, c := range Corners {
		v += mat.Det(h.jacobian([3]float64{g * c[0], g * c[1], g * c[2]}))
	}
	return v
}

func TestHexGradIsTwelveTimesTheSlopeOfTheVolume(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		cells, nodes := packed(s, random)
		out := make([]float32, len(nodes))
		s.HexGrad(out, nodes)
		for c, h := range cells {
			for v := range CellValues {
				moved := h
				moved[v/3][v%3] += 0.01 // the volume is linear in each coordinate
				got, want := float64(out[place(s, c, CellValues, v)]), 1200*(moved.volume()-h.volume())
				if !(math.Abs(got-want) < 1e-6) || c == 0 && got != 3*Corners[v/3][v%3] {
					t.Fatalf("cell %d, value %d is %g, want %g", c, v, got, want)
				}
			}
		}
	})
}

func TestHGradAgreesWithADenseInverse(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		cells, nodes := packed(s, random)
		points := [][3]float64{{0.1, -0.7, 0.4}, {-0.5, 0.2, 0.9}}
		rule := []GaussPoint{NewGaussPoint(points[0], 0.5), NewGaussPoint(points[1], 1.5)}
		out := make([]float64, len(cells)*len(rule)*PointValues)
		s.HGrad(out, nodes, rule)
		for c, h := range cells {
			for q, at := range points {
				var gradients mat.Dense
				if err := gradients.Solve(h.jacobian(at).T(), slopes(at).T()); err != nil {
					t.Fatal(err)
				}
				for v := range PointValues {
					want := shape(v/4, at)
					if v%4 > 0 {
						want = gradients.At(v%4-1, v/4)
					}
					want *= rule[q].Weight * mat.Det(h.jacobian(at))
					if got := out[place(s, c, len(rule)*PointValues, q*PointValues+v)]; !(math.Abs(got-want) < 1e-14) {
						t.Fatalf("cell %d, point %d, value %d is %g, want %g", c, q, v, got, want)
					}
				}
			}
		}
	})
}

func TestSplitCoversEachValueOnce(t *testing.T) {
	for _, n := range []int{0, 1, 100, 1000} {
		values, free, err := Allocate(n)
		if err != nil {
			t.Fatal(err)
		}
		task.Run(3, func(w *task.Worker) { Split(w, n, func(_, lo, hi int) { floats.AddConst(1, values[lo:hi]) }) })
		if slices.ContainsFunc(values, func(x float64) bool { return x != 1 }) {
			t.Errorf("%d values are visited %v times", n, values)
		}
		free()
	}
}

func TestBestGivesTheTimeOfOneCall(t *testing.T) {
	const call = 5 * time.Microsecond
	got := Best(3, 0, func() {
		for start := time.Now(); time.Since(start) < call; {
		}
	})
	if got < call.Seconds() || math.IsInf(got, 0) {
		t.Errorf("a call of %v takes %g s", call, got)
	}
}
