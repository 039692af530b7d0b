package main

// A sweepWriter writes the kernels of kernel.Sweep. They read the matrix once, forward by ascending addresses and
// backward by descending ones, so that a whole solve is two streams that the processor prefetches.
type sweepWriter struct {
	*writer
	descends                            bool
	m, wide, step, ahead, count, strips word
	gap, farAhead, wideGap              word
}

func newSweepWriter(w *writer, descends bool) *sweepWriter {
	return &sweepWriter{w, descends, w.set(w.register(), "M"), w.set(w.register(), "Wide"), w.register(),
		w.set(w.register(), "Ahead"), w.register(), w.set(w.register(), "Strips"), w.register(), w.register(), w.slot()}
}

// A stripWriter writes the work on one strip, or on two that are gap apart.
type stripWriter func(tail bool, streams int)

// wholeStrips and tail write strip with step at the bytes of a row. The pairs go first, as two streams, which keep more
// of memory's requests in flight than one.
func (s *sweepWriter) wholeStrips(strip stripWriter) {
	s.mov(s.step, imm(s.vectorBytes()))
	pairs := s.set(s.slot(), "pairs")
	s.unless(pairs, equal, imm(0), func() {
		s.sub(s.strips, pairs)
		s.sub(s.strips, pairs)
		s.mov(s.gap, pairs)
		s.mul(s.gap, imm(choose(s.descends, -1, 1)*s.vectorBytes()))
		s.mov(s.wideGap, s.gap)
		s.mul(s.gap, s.arg("Depth"))
		s.mov(s.farAhead, s.ahead)
		s.add(s.farAhead, s.gap)
		s.countDown(pairs, 1, func() { s.over(s.wide, s.step, func() { strip(false, 2) }) })
		s.add(s.m, s.gap)
		s.add(s.wide, s.wideGap)
	})
	s.countDown(s.strips, 1, func() { s.over(s.wide, s.step, func() { strip(false, 1) }) })
}

func (s *sweepWriter) tail(strip stripWriter) {
	s.unless(s.stride(s.step, "Tail"), equal, imm(0), func() { strip(true, 1) })
}

func (s *sweepWriter) entries(stream int) address { return strided(s.m, s.gap, stream) }

// wideVector spoils count.
func (s *sweepWriter) wideVector(stream int) address {
	if stream > 0 {
		s.mov(s.count, s.wideGap)
	}
	return strided(s.wide, s.count, stream)
}

// over writes body for the item at a pointer, and moves the pointer past it.
func (s *sweepWriter) over(pointer, size word, body func()) {
	if s.descends {
		s.sub(pointer, size)
	}
	body()
	if !s.descends {
		s.add(pointer, size)
	}
}

// eachRow writes row for the Depth rows of a strip, two at a time.
func (s *sweepWriter) eachRow(streams int, row func(parity int)) {
	s.countDown(s.set(s.count, "Depth"), 2, func() {
		for line := 0; line < 2*s.vectorBytes(); line += 64 {
			for _, ahead := range []word{s.ahead, s.farAhead}[:streams] {
				s.prefetchFar(indexed(s.m, ahead, 1).plus(line))
			}
		}
		for parity := range 2 {
			s.over(s.m, s.step, func() { row(parity) })
		}
	})
	s.unless(s.count, equal, imm(0), func() {
		s.prefetchFar(indexed(s.m, s.ahead, 1))
		s.over(s.m, s.step, func() { row(0) })
	})
}

func writeForward(w *writer) {
	const entries, x, signs = 8, 10, 11
	sum := func(stream, parity, part int) vec { return vec(4*stream + 2*part + parity) }
	narrow := w.register()
	if w.complex() {
		w.signBits(signs)
	}
	s := newSweepWriter(w, false)
	strip := func(tail bool, streams int) {
		for v := range 2 * w.parts * streams {
			w.zero(sum(v/2/w.parts, v%2, v/2%w.parts))
		}
		w.set(narrow, "Narrow")
		s.eachRow(streams, func(parity int) {
			for stream := range streams {
				w.load(vec(entries+stream), s.entries(stream))
			}
			for part := range w.parts {
				w.splat(x, at(narrow).plus(part*w.realBytes))
				for stream := range streams {
					w.fms(sum(stream, parity, part), vec(entries+stream), x)
				}
			}
			w.add(narrow, imm(w.bytes()))
		})
		for stream := range streams {
			total, wide := sum(stream, 0, 0), s.wideVector(stream)
			w.vadd(total, total, sum(stream, 1, 0))
			if w.complex() {
				w.vadd(x, sum(stream, 0, 1), sum(stream, 1, 1))
				w.timesI(x, x, signs)
				w.vadd(total, total, x)
			}
			if tail {
				w.load(x, at(w.set(narrow, "tailMask")))
				w.and(total, total, x)
			}
			w.load(x, wide)
			w.vadd(x, x, total)
			w.store(wide, x)
		}
	}
	s.wholeStrips(strip)
	s.tail(strip)
	// The caller reads a square on the diagonal next, which must leave no gap in the prefetches.
	for line := 0; line < w.lanes()*w.vectorBytes(); line += cacheLine {
		w.prefetchFar(indexed(s.m, s.ahead, 1).plus(line))
	}
	w.ret()
}

// writeBackward keeps a vector of partial sums for each row, and adds their lanes at the end. For complex numbers,
// m x = m re(x) + swap(m) (-im(x), im(x)), and both factors are formed once for a strip.
func writeBackward(w *writer) {
	const entries, sum, mask, signs, scratch, factors = 0, 1, 2, 3, 4, 5
	sums, rows, narrow := w.register(), w.register(), w.register()
	w.zero(sum)
	w.set(sums, "Sums")
	w.countDown(w.set(rows, "Depth"), 1, func() {
		w.store(at(sums), sum)
		w.add(sums, imm(w.vectorBytes()))
	})
	w.load(mask, at(w.set(narrow, "tailMask")))
	if w.complex() {
		w.signBits(signs)
	}
	s, sumsEnd := newSweepWriter(w, true), w.register()
	w.mov(sumsEnd, sums)
	w.shl(w.set(rows, "Strips"), log2(w.vectorBytes()))
	w.add(s.wide, rows)
	w.add(rows, w.stride(narrow, "Tail"))
	w.mul(rows, w.arg("Depth"))
	w.add(s.m, rows)
	strip := func(tail bool, streams int) {
		for stream := range streams {
			x, imaginary := vec(factors+2*stream), vec(factors+2*stream+1)
			w.load(x, s.wideVector(stream))
			if tail {
				w.and(x, x, mask)
			}
			if w.complex() {
				w.repeatPart(imaginary, x, 1)
				w.xor(imaginary, imaginary, signs)
				w.repeatPart(x, x, 0)
			}
		}
		w.mov(sums, sumsEnd)
		s.eachRow(streams, func(int) {
			w.sub(sums, imm(w.vectorBytes()))
			w.load(sum, at(sums))
			for stream := range streams {
				w.load(entries, s.entries(stream))
				if tail {
					w.and(entries, entries, mask)
				}
				w.fma(sum, entries, vec(factors+2*stream))
				if w.complex() {
					w.swapPairs(entries, entries)
					w.fma(sum, entries, vec(factors+2*stream+1))
				}
			}
			w.store(at(sums), sum)
		})
	}
	s.tail(strip)
	s.wholeStrips(strip)
	w.set(sums, "Sums")
	w.set(narrow, "Narrow")
	w.countDown(w.set(rows, "Depth"), 1, func() {
		// The prefetches run on, past the square on the diagonal that the caller reads next.
		w.sub(s.m, imm(w.vectorBytes()))
		w.prefetchFar(indexed(s.m, s.ahead, 1))
		w.load(sum, at(sums))
		w.subtractSum(at(narrow), w.bytes(), sum, scratch)
		w.add(sums, imm(w.vectorBytes()))
		w.add(narrow, imm(w.bytes()))
	})
	w.ret()
}
