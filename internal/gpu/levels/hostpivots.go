package levels

// The pivots of a [Host]. The kernels in window.cuh and search.cuh choose theirs by the same rules.

import (
	"math"
	"slices"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A square views the workspace of a front.
type square[T crs.Scalar] struct {
	hostFront[T]
	*progress
	limit                                    float64
	entries, lower, upper, inverse, coupling []T
	alive, labels, queue, order              [2][]int32
}

func next[E any](h *hostMemory, at *cuda.Pointer, n int32) []E {
	defer func() { *at = cuda.At[E](*at, int64(n)) }()
	return view[E](h, *at, n)
}

func squareOf[T crs.Scalar](f hostFront[T]) *square[T] {
	s, at := &square[T]{hostFront: f, limit: f.Limit}, f.Square
	s.entries, s.lower, s.upper = next[T](f.h, &at, f.Size*f.Size), next[T](f.h, &at, f.Size*f.Summed), next[T](f.h, &at, f.Size*f.Summed)
	s.inverse, s.coupling, s.progress = next[T](f.h, &at, f.Summed), next[T](f.h, &at, f.Summed), &next[progress](f.h, &at, 1)[0]
	for _, lists := range []*[2][]int32{&s.alive, &s.labels, &s.queue, &s.order} {
		for side := range f.Sides() {
			lists[side] = view[int32](f.h, cuda.At[int32](at, int64(4*side*f.Summed)), f.Summed)
			lists[1] = lists[side]
		}
		at = cuda.At[int32](at, int64(f.Summed))
	}
	return s
}

func (s *square[T]) stored(i, j int32) *T       { return &s.entries[j*s.Size+i] }
func (s *square[T]) isAlive(side, i int32) bool { return i >= s.Summed || s.alive[side][i] != 0 }
func (s *square[T]) size(x T) float64           { return s.FromBits(s.Bits(x)) }

func (s *square[T]) origin(side, i int32) int32 {
	if i < s.Summed {
		return s.order[side][i]
	}
	return i
}

func (s *square[T]) eachAlive(side int32, visit func(i int32)) {
	for i := range s.Size {
		if s.isAlive(side, i) {
			visit(i)
		}
	}
}

// less returns an entry less the updates of the pivots [from, to).
func (s *square[T]) less(i, j, from, to int32) T {
	x := *s.stored(i, j)
	if s.isSymmetric() && i < j {
		x = s.mirror(*s.stored(j, i))
	}
	for c := from * s.Size; c < to*s.Size; c += s.Size {
		x -= s.lower[c+i] * s.upper[c+j]
	}
	return x
}

func (s *square[T]) entry(i, j int32) T { return s.less(i, j, s.earlier, s.taken) }

func (s *square[T]) onDiagonal(x T) T {
	if frontal.Form(s.Form) == frontal.Hermitian {
		return s.FromReal(s.Re(x))
	}
	return x
}

func (s *square[T]) take(i, j int32, inverse, coupling T) {
	s.alive[0][i], s.alive[1][j], s.order[1][s.taken], s.order[0][s.taken] = 0, 0, j, i
	s.inverse[s.taken], s.coupling[s.taken] = inverse, coupling
	s.taken++
}

func (s *square[T]) signedPivot(label int32, d float64) T {
	row := *entryOf[int32](s.h, s.Perm, label)
	o := frontal.Options{Signs: view[int8](s.h, s.Signs, s.N), Regularization: s.Regularization, Floor: s.Floor}
	scale := *entryOf[float64](s.h, s.Scales, row)
	d += float64(o.Signs[row]) * o.Regularization * scale * scale
	*entryOf[float64](s.h, s.Reached, label) = d
	pivot, _ := o.SignedPivot(row, scale, d)
	if pivot != d || !(float64(o.Signs[row])*d > 0) || math.IsInf(d, 0) {
		s.status().Doubtful = 1
	}
	return s.FromReal(pivot)
}

func (s *square[T]) tryOne(r, j int32) bool {
	pivot, lower, upper := s.onDiagonal(s.entry(r, j)), s.lower[s.taken*s.Size:], s.upper[s.taken*s.Size:]
	if s.Signs != 0 {
		pivot = s.signedPivot(s.labels[0][j], s.Re(pivot))
	}
	inverse := 1 / pivot
	passes := scalar.IsFinite(pivot) && scalar.IsFinite(inverse) && (!s.isSymmetric() || s.size(pivot) >= frontal.Negligible)
	s.eachAlive(0, func(i int32) {
		x := s.entry(i, j)
		lower[i], upper[i] = x*inverse, s.mirror(x)
		passes = passes && (i == r || s.size(lower[i]) <= s.limit)
	})
	if passes = passes || s.Signs != 0; passes && !s.isSymmetric() {
		s.eachAlive(1, func(c int32) { upper[c] = s.entry(r, c) })
	}
	if passes {
		s.take(r, j, inverse, 0)
	}
	return passes
}

func (s *square[T]) tryPair(j, r int32) bool {
	over, lower, upper := 1/s.entry(r, j), s.lower[s.taken*s.Size:], s.upper[s.taken*s.Size:]
	p, q := s.onDiagonal(s.entry(j, j))*over, s.onDiagonal(s.entry(r, r))*s.mirror(over)
	product := s.onDiagonal(p * q)
	first, coupling, second := s.onDiagonal(q*over/(product-1)), -over/(product-1), s.onDiagonal(p*s.mirror(over)/(product-1))
	passes := 2*s.size(product-1) >= max(1, s.size(product)) && scalar.IsFinite(first) && scalar.IsFinite(second) && coupling != 0
	s.eachAlive(0, func(i int32) {
		x, y := s.entry(i, j), s.entry(i, r)
		lower[i], lower[s.Size+i], upper[i], upper[s.Size+i] = x*first+y*s.mirror(coupling), x*coupling+y*second, s.mirror(x), s.mirror(y)
		passes = passes && (i == j || i == r || max(s.size(lower[i]), s.size(lower[s.Size+i])) <= s.limit)
	})
	if passes {
		s.take(j, j, first, coupling)
		s.take(r, r, second, 0)
	}
	return passes
}

// try takes the pivot that an entry stands for.
func (s *square[T]) try(i, j int32) bool {
	if s.isSymmetric() && i != j {
		return s.tryPair(j, i)
	}
	return s.tryOne(i, j)
}

// halts tests a count against the plan's.
func (s *square[T]) halts(count, planned int32) bool {
	if halt := &s.status().Halt; count != planned {
		*halt = min(*halt, s.Serial)
	}
	return count != planned
}

func (s *square[T]) step(job rounds.Job) {
	if job.Column == 0 {
		if s.left = 0; s.halts(s.Summed-s.taken, job.Depth) {
			return
		}
	}
	s.earlier = s.taken
	rows, columns := slices.Clone(s.queue[0][job.Column:][:job.Width]), slices.Clone(s.queue[1][job.Column:][:job.Width])
	for len(rows) > 0 {
		row, column, largest := rows[0], columns[0], 0.0
		for a := 0; a < len(rows) && s.Signs == 0; a++ {
			for b, j := range columns {
				size := s.size(s.entry(rows[a], j))
				if a == b {
					size *= 2
				}
				if size > largest {
					row, column, largest = rows[a], j, size
				}
			}
		}
		if s.Signs == 0 && !(largest > 0x1p-60 && largest < 0x1p60) || !s.try(row, column) {
			break
		}
		rows = slices.DeleteFunc(rows, func(i int32) bool { return !s.isAlive(0, i) })
		columns = slices.DeleteFunc(columns, func(j int32) bool { return !s.isAlive(1, j) })
	}
	copy(s.queue[0][s.left:], rows)
	s.left += int32(copy(s.queue[1][s.left:], columns))
	*entryOf[int32](s.h, s.Taken, s.number) = s.taken
}

func (s *square[T]) update() {
	s.eachAlive(1, func(j int32) {
		s.eachAlive(0, func(i int32) {
			if min(i, j) < s.Summed && (i >= j || !s.isSymmetric()) {
				*s.stored(i, j) = s.entry(i, j)
			}
		})
	})
}

// tryColumn reports whether the column is finite.
func (s *square[T]) tryColumn(r, j int32) bool {
	if s.isAlive(0, r) && s.tryOne(r, j) {
		return true
	}
	partner, largest, top := int32(-1), 0.0, 0.0
	s.eachAlive(0, func(i int32) {
		size := s.size(s.entry(i, j))
		if top = max(top, size); i < s.Summed && size > largest && (i != j || !s.isSymmetric()) {
			partner, largest = i, size
		}
	})
	switch {
	case !(top <= math.MaxFloat64):
		return false
	case top < frontal.Negligible && s.isSymmetric():
		clear(s.lower[s.taken*s.Size:][:s.Size])
		clear(s.upper[s.taken*s.Size:][:s.Size])
		s.take(j, j, 0, 0)
	case partner >= 0:
		s.try(partner, j)
	}
	return true
}

func (s *square[T]) search(job rounds.Job, stepped bool) {
	if s.halts(s.Summed-s.taken, job.Depth) {
		return
	}
	s.earlier = s.taken
	finite := true
	pass := func(limit float64) {
		s.limit = limit
		for t, j := range s.queue[1][:job.Depth] {
			finite = finite && (!s.isAlive(1, j) || s.tryColumn(s.queue[0][t], j))
		}
	}
	if !stepped {
		pass(math.Sqrt(s.Limit))
	}
	for number, before := 0, int32(-1); before < s.taken && (number < 2 || s.Size == s.Summed); number++ {
		before = s.taken
		pass(s.Limit)
	}
	for side := range s.Sides() {
		copy(s.order[side][s.taken:], slices.DeleteFunc(s.queue[side][:job.Depth], func(i int32) bool { return !s.isAlive(side, i) }))
	}
	taken := entryOf[int32](s.h, s.Taken, s.number)
	if *taken = s.taken; !finite {
		*taken = -1
	}
	if s.K >= 0 {
		s.halts(*taken, s.K)
	}
}
