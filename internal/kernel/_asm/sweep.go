package main

// A sweepWriter writes the kernels of kernel.Sweep. They read the matrix once, forward by ascending addresses and
// backward by descending ones, so that a whole solve is two streams that the processor prefetches.
type sweepWriter struct {
	*writer
	descends                            bool
	m, wide, step, ahead, count, strips word
}

func newSweepWriter(w *writer, descends bool) *sweepWriter {
	return &sweepWriter{w, descends, w.set(w.register(), "M"), w.set(w.register(), "Wide"), w.register(),
		w.set(w.register(), "Ahead"), w.register(), w.set(w.register(), "Strips")}
}

// wholeStrips and tail write strip with step at the bytes of a row.
func (s *sweepWriter) wholeStrips(strip func(tail bool)) {
	s.mov(s.step, imm(s.vectorBytes()))
	s.countDown(s.strips, 1, func() { s.over(s.wide, s.step, func() { strip(false) }) })
}

func (s *sweepWriter) tail(strip func(tail bool)) {
	s.unless(s.stride(s.step, "Tail"), equal, imm(0), func() { strip(true) })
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
func (s *sweepWriter) eachRow(row func(parity int)) {
	s.countDown(s.set(s.count, "Depth"), 2, func() {
		for line := 0; line < 2*s.vectorBytes(); line += 64 {
			s.prefetch(indexed(s.m, s.ahead, 1).plus(line))
		}
		for parity := range 2 {
			s.over(s.m, s.step, func() { row(parity) })
		}
	})
	s.unless(s.count, equal, imm(0), func() {
		s.prefetch(indexed(s.m, s.ahead, 1))
		s.over(s.m, s.step, func() { row(0) })
	})
}

func writeForward(w *writer) {
	const entries, x, signs = 4, 5, 6
	sum := func(parity, part int) vec { return vec(2*part + parity) }
	narrow := w.register()
	if w.complex() {
		w.signBits(signs)
	}
	s := newSweepWriter(w, false)
	strip := func(tail bool) {
		for v := range 2 * w.parts {
			w.zero(vec(v))
		}
		w.set(narrow, "Narrow")
		s.eachRow(func(parity int) {
			w.load(entries, at(s.m))
			for part := range w.parts {
				w.splat(x, at(narrow).plus(part*w.realBytes))
				w.fms(sum(parity, part), entries, x)
			}
			w.add(narrow, imm(w.bytes()))
		})
		w.vadd(sum(0, 0), sum(0, 0), sum(1, 0))
		if w.complex() {
			w.vadd(x, sum(0, 1), sum(1, 1))
			w.timesI(x, x, signs)
			w.vadd(sum(0, 0), sum(0, 0), x)
		}
		if tail {
			w.load(x, at(w.set(narrow, "tailMask")))
			w.and(sum(0, 0), sum(0, 0), x)
		}
		w.load(x, at(s.wide))
		w.vadd(x, x, sum(0, 0))
		w.store(at(s.wide), x)
	}
	s.wholeStrips(strip)
	s.tail(strip)
	w.ret()
}

// writeBackward keeps a vector of partial sums for each row, and adds their lanes at the end. For complex numbers,
// m x = m re(x) + swap(m) (-im(x), im(x)), and both factors are formed once for a strip.
func writeBackward(w *writer) {
	const entries, sum, x, imaginary, mask, signs, scratch = 0, 1, 2, 3, 4, 5, 6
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
	strip := func(tail bool) {
		w.load(x, at(s.wide))
		if tail {
			w.and(x, x, mask)
		}
		if w.complex() {
			w.repeatPart(imaginary, x, 1)
			w.xor(imaginary, imaginary, signs)
			w.repeatPart(x, x, 0)
		}
		w.mov(sums, sumsEnd)
		s.eachRow(func(int) {
			w.sub(sums, imm(w.vectorBytes()))
			w.load(entries, at(s.m))
			if tail {
				w.and(entries, entries, mask)
			}
			w.load(sum, at(sums))
			w.fma(sum, entries, x)
			if w.complex() {
				w.swapPairs(entries, entries)
				w.fma(sum, entries, imaginary)
			}
			w.store(at(sums), sum)
		})
	}
	s.tail(strip)
	s.wholeStrips(strip)
	w.set(sums, "Sums")
	w.set(narrow, "Narrow")
	w.countDown(w.set(rows, "Depth"), 1, func() {
		w.load(sum, at(sums))
		w.subtractSum(at(narrow), w.bytes(), sum, scratch)
		w.add(sums, imm(w.vectorBytes()))
		w.add(narrow, imm(w.bytes()))
	})
	w.ret()
}
