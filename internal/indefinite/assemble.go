package indefinite

import "slices"

// assemble sums the fully summed rows. The later rows wait for the first panel, which writes them without reading.
func (w *worker[T]) assemble() {
	f := &w.front
	delayed := f.summed - f.own
	for _, c := range f.children {
		own := 0
		if delayed > 0 {
			own, _ = slices.BinarySearch(c.rel, int32(f.own))
		}
		c.segments = w.Segments(c.segments[:0], c.rel[:own], 0, f.pad)
		c.segments = w.Segments(c.segments, c.rel[own:], own, f.pad+delayed)
	}
	w.each(len(f.bands), (*worker[T]).assembleBand)
	place := f.own
	for _, c := range f.children {
		f.addDelayed(c, place)
		place += len(c.labels)
	}
}

func (w *worker[T]) assembleBand(f *front[T], i int) {
	b, run := &f.bands[i], w.run
	clear(b.data)
	if b.lo >= f.own {
		return
	}
	hi, own, gap := min(b.hi, f.own), f.own, f.summed-f.own
	first, data, origin := run.tree.First[f.supernode]+int32(b.lo), b.data, b.margin-b.first
	for _, e := range run.entries.Between(first, first+int32(hi-b.lo)) {
		j, x := e.Column(), run.scaling.values[e.Source]
		if w.complex && e.Mirrored() {
			x = w.conj(x)
		}
		data[origin+e.Row(first)*b.stride+j+gap&((own-1-j)>>63)] = x
	}
	for i := b.lo; i < hi && run.Signs != nil; i++ {
		row := run.tree.Perm[f.labels[i]]
		f.row(i)[0] += w.fromReal(float64(run.Signs[row]) * run.shift(row))
	}
	w.addUpdates(f, b, b.lo, hi, b.first)
}

// addUpdates adds the children's updates to a band that holds the rows [lo, hi) of the analysis's front,
// and the columns of the actual front from first on.
func (w *worker[T]) addUpdates(f *front[T], b *band[T], lo, hi, first int) {
	dst, origin := w.ByRows(b.data, b.stride), lo*b.stride+first+f.pad-b.margin
	for _, c := range f.children {
		i, _ := slices.BinarySearch(c.rel, int32(lo))
		for end, _ := slices.BinarySearch(c.rel, int32(hi)); i < end; {
			src := &c.update[i/bandRows]
			data, segments := src.data[src.margin:], c.segments
			if src.lo > 0 {
				w.segments = w.segments[:0]
				for _, s := range segments {
					if int(s.Rows) > i {
						s.Src, s.Rows = s.Src+int32(src.margin-src.lo), s.Rows-int32(src.lo)
						w.segments = append(w.segments, s)
					}
				}
				data, segments = src.data, w.segments
			}
			w.Extend(dst, origin, data, src.stride, c.rel[src.lo:], i-src.lo, min(end, src.hi)-src.lo, segments)
			i = src.hi
		}
	}
}

// addDelayed puts a child's delayed rows in the front from a place on. Nothing else reaches those rows or columns.
func (f *front[T]) addDelayed(c *contribution[T], place int) {
	if len(c.labels) == 0 {
		return
	}
	count, gap := len(c.labels), f.summed-f.own
	own, _ := slices.BinarySearch(c.rel, int32(f.own))
	for i := range count {
		row, later := f.row(place+i), c.delayed.from(i, count)
		copy(row, c.delayed.from(i, i)[:count-i])
		for j := own; j < len(c.rel); j++ {
			row[int(c.rel[j])+gap-place-i] = later[j]
		}
	}
	for j, pivot := range c.rel[:own] {
		row, column := f.row(int(pivot))[place-int(pivot):], c.delayed.from(0, count+j)
		for i := range count {
			row[i] = f.conj(column[i*c.delayed.stride])
		}
	}
}
