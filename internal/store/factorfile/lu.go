package factorfile

// The parts of version 2 that follow the matrix: an LU factor as a list of steps, and then its fronts.

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/tacho-solver/tacho/internal/store/steplist"
	"github.com/tacho-solver/tacho/internal/store/supernodal"
	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// luArrays returns their bytes. The header counts the blocks as supernodes, the steps as later columns, and the
// fronts as units.
func (h *Header) luArrays() []uint64 {
	n, steps, size := h.Rows, h.LaterColumns, typeBytes[h.FactorType]
	return []uint64{4 * n, 4 * n, 4 * n, 4 * h.Supernodes, 8 * n, 8 * n, size * n, 4 * steps, 4 * steps, size * steps}
}

// WriteLU is [Write] for an LU factor.
func WriteLU[S scalar.Number](ctx context.Context, out io.Writer, matrix Source, f *steplist.Factor[S], counts Counts) error {
	h := Header{Method: methodLU, FactorType: TypeOf[S](), Rows: uint64(len(f.Rows)), Supernodes: uint64(len(f.Ends)), LaterColumns: uint64(f.Len())}
	matrix.describe(&h)
	h.FileBytes, h.Units, h.Counts = h.groupsStart(), uint64(len(f.Fronts)), counts
	for _, front := range f.Fronts {
		side, _, bytes := describeTree[S](front.Upper.Tree, methodSide)
		h.FileBytes += sealedBytes(8*frontCounts) + 2*(side.arrayBytes()+bytes)
	}
	w := &writer{ctx: ctx, out: bufio.NewWriter(out)}
	w.write(h.encode())
	matrix.write(w)
	for _, indices := range [][]int32{f.Rows, f.Columns, f.Pivots, f.Ends} {
		writeSlice(w, indices)
	}
	writeSlice(w, f.RowScale)
	writeSlice(w, f.SlotScale)
	writeSlice(w, f.Inverse)
	writeSteps(w, f, func(s steplist.Step[S]) int32 { return s.To })
	writeSteps(w, f, func(s steplist.Step[S]) int32 { return s.From })
	writeSteps(w, f, func(s steplist.Step[S]) S { return s.Value })
	steps, parts := 0, int32(0)
	for _, front := range f.Fronts {
		for ; parts <= front.Part; parts++ {
			steps += len(f.Parts[parts])
		}
		side, groups, _ := describeTree[S](front.Upper.Tree, methodSide)
		writeSlice(w, []int64{int64(steps), int64(front.Lo), int64(side.Rows), int64(side.Supernodes), int64(side.LaterColumns), int64(side.Units)})
		writeSupernodes(w, front.Upper, groups)
		writeSupernodes(w, front.Upper.Twin, groups)
	}
	return w.flush()
}

// frontCounts start each front.
const frontCounts = 6

func writeSteps[S scalar.Number, E element](w *writer, f *steplist.Factor[S], field func(steplist.Step[S]) E) {
	parts, rest := f.Parts, []steplist.Step[S](nil)
	writeArray(w, uint64(f.Len()), func(int) E {
		for len(rest) == 0 {
			rest, parts = parts[0], parts[1:]
		}
		next := rest[0]
		rest = rest[1:]
		return field(next)
	})
}

// ReadLU is [Read] for an LU factor.
func ReadLU[T, S scalar.Number](ctx context.Context, file *File, threads int, limit Limit) (system Matrix[T], f *steplist.Factor[S], err error) {
	if file.Triangle != 0 {
		return system, nil, invalid("the counts in its header are out of range for its length")
	}
	if err := limit(file.leastBytes()); err != nil {
		return system, nil, err
	}
	r := &reader{ctx: ctx, file: file, offset: int64(headerEnd)}
	if system, err = readSystem[T](r); err != nil {
		return system, nil, err
	}
	n, count := file.Rows, file.LaterColumns
	f = &steplist.Factor[S]{Rows: readArray[int32](r, "the rows of the pivots", n), Columns: readArray[int32](r, "the columns of the pivots", n),
		Pivots: readArray[int32](r, "the order of the pivots", n), Ends: readArray[int32](r, "the blocks", file.Supernodes),
		RowScale: readArray[float64](r, "the scaling of the rows", n), SlotScale: readArray[float64](r, "the scaling of the columns", n),
		Inverse: readArray[S](r, "the pivots", n)}
	to, from, values := readArray[int32](r, "the steps' targets", count), readArray[int32](r, "the steps' sources", count), readArray[S](r, "the steps' values", count)
	if r.err != nil {
		return system, nil, r.err
	}
	steps := make([]steplist.Step[S], count)
	for k := range steps {
		if steps[k] = (steplist.Step[S]{To: to[k], From: from[k], Value: values[k]}); min(to[k], from[k]) < 0 || uint64(max(to[k], from[k])) >= n {
			return system, nil, invalid("step %d is out of range", k+1)
		}
	}
	if err := checkLU(f); err != nil {
		return system, nil, err
	}
	return system, f, readFronts(r, f, steps, threads, limit)
}

// readFronts also cuts the steps into parts.
func readFronts[S scalar.Number](r *reader, f *steplist.Factor[S], steps []steplist.Step[S], threads int, limit Limit) error {
	var taken, end int64
	for part := range int32(min(r.file.Units, r.file.Rows)) {
		c := readArray[int64](r, "the counts of a front", frontCounts)
		if r.err != nil {
			return r.err
		}
		h := Header{Method: methodSide, FactorType: r.file.FactorType, Rows: uint64(c[2]), Supernodes: uint64(c[3]), LaterColumns: uint64(c[4]), Units: uint64(c[5])}
		if slices.Min(c) < 0 || slices.Max(c) > r.file.Size() || c[0] < taken || c[0] > int64(len(steps)) || c[1] < end || c[2] == 0 || c[1]+c[2] > int64(len(f.Rows)) ||
			h.Supernodes >= math.MaxInt32 || h.arrayBytes() > uint64(r.file.Size()-r.offset) {
			return invalid("the counts of front %d are out of range", part+1)
		}
		var sides [2]*supernodal.Solver[S]
		for i := range sides {
			if sides[i], r.err = readSupernodes[S](r, &h, threads, limit); r.err != nil {
				return r.err
			}
		}
		u, l := sides[0], sides[1]
		if !slices.Equal(u.First, l.First) || !slices.Equal(u.Parent, l.Parent) || !slices.Equal(u.RelStart, l.RelStart) || !slices.Equal(u.Units, l.Units) ||
			!slices.IsSorted(f.Pivots[c[1]:][:c[2]]) || f.Pivots[c[1]] != int32(c[1]) || f.Pivots[c[1]+c[2]-1] != int32(c[1]+c[2]-1) {
			return invalid("the two triangles or the slots of front %d are out of order", part+1)
		}
		u.Twin, l.Twin = l, u
		f.Parts, f.Fronts = append(f.Parts, steps[taken:c[0]]), append(f.Fronts, steplist.Front[S]{Part: part, Lo: int32(c[1]), Upper: u})
		taken, end = c[0], c[1]+c[2]
	}
	if f.Parts = append(f.Parts, steps[taken:]); r.offset != r.file.Size() || uint64(len(f.Fronts)) != r.file.Units {
		return invalid("the counts in its header are out of range for its length")
	}
	return nil
}

func checkLU[S scalar.Number](f *steplist.Factor[S]) error {
	if !risesTo(append([]int32{0}, f.Ends...), len(f.Rows)) {
		return invalid("the bounds of its blocks are out of range or out of order")
	}
	if k := slices.IndexFunc(f.Inverse, func(x S) bool { return x == 0 || !scalar.IsFinite(x) }); k >= 0 {
		return invalid("pivot %d is zero or not finite", k+1)
	}
	if slices.ContainsFunc(slices.Concat(f.RowScale, f.SlotScale), func(x float64) bool { return !(x > 0 && x <= math.MaxFloat64) }) {
		return invalid("its scaling is not positive and finite")
	}
	return cmp.Or(checkPermutation(f.Rows), checkPermutation(f.Columns), checkPermutation(f.Pivots))
}
