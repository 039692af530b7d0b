package main

const (
	// fetchAhead bytes cover the latency of memory at the rate of one core, and the pauses between small panels.
	fetchAhead = 6144
	// indexAhead bytes are the indices of several small fronts, which lie in their order.
	indexAhead = 768
	fetchChunk = 2 * cacheLine
)

// A sweepWriter writes the kernels of kernel.Sweep. They read a panel once, forward by ascending addresses and
// backward by descending ones, so that small panels in turn are one stream.
type sweepWriter struct {
	*writer
	descends                     bool
	m, step, count, left         word // step is the bytes of a row of the strip, and left counts columns
	wide, narrow, front, sums, a word // a and b are scratch
	b, c                         word
}

// The vector registers that all steps share. A tile's unknowns take those from unknowns on.
const sweepSigns, sweepMask, unknowns vec = 6, 7, 8

func newSweepWriter(w *writer, descends bool) *sweepWriter {
	s := &sweepWriter{writer: w, descends: descends}
	for _, r := range []*word{&s.m, &s.step, &s.count, &s.left, &s.wide, &s.narrow, &s.front, &s.sums, &s.a, &s.b, &s.c} {
		*r = w.register()
	}
	w.set(s.m, "M")
	if w.complex() {
		w.signBits(sweepSigns)
	}
	return s
}

func (s *sweepWriter) fetch() { s.fetchAt(at(s.m), fetchAhead) }

func (s *sweepWriter) fetchAt(now address, distance int) {
	for line := 0; line < fetchChunk; line += cacheLine {
		s.prefetchFar(now.plus(choose(s.descends, -1, 1) * (distance + line)))
	}
}

func (s *sweepWriter) rowsPerFetch() int { return fetchChunk / s.vectorBytes() }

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

// eachRow writes row for count rows of a strip.
func (s *sweepWriter) eachRow(fetch func(), row func(parity int)) {
	s.countDown(s.count, s.rowsPerFetch(), func() {
		fetch()
		for i := range s.rowsPerFetch() {
			s.over(s.m, s.step, func() { row(i % 2) })
		}
	})
	s.countDown(s.count, 1, func() {
		fetch()
		s.over(s.m, s.step, func() { row(0) })
	})
}

// maskTo sets the mask to so many elements, and spoils a and b.
func (s *sweepWriter) maskTo(elements word) {
	s.mov(s.b, elements)
	s.shl(s.b, log2(s.bytes()))
	s.sub(s.set(s.a, "zeros"), s.b)
	s.load(sweepMask, at(s.a))
}

// offset sets pointer to the element of the named array at the given place.
func (s *sweepWriter) offset(pointer word, field string, place word) {
	s.mov(pointer, place)
	s.shl(pointer, log2(s.bytes()))
	s.add(pointer, s.arg(field))
}

// substitute solves with the square where a strip meets the diagonal, for count unknowns. Each is a chain of two
// operations after the one before. Start leaves an unknown's sum so far in its register, and end stores it.
// The first unknown's entry is at c. Going forward the others are in its column, and going backward in its row.
func (s *sweepWriter) substitute(start, end func(x vec, offset int)) {
	const entry = 0
	along, across, direction := s.step, imm(s.bytes()), 1
	move := s.add
	if s.descends {
		along, across, direction, move = across, along, -1, s.sub
	}
	done := s.newLabel("solved")
	for i := range s.lanes() {
		x, offset := unknowns+vec(i*s.parts), direction*i*s.bytes()
		s.over(s.m, s.step, func() {
			if i%s.rowsPerFetch() == 0 {
				s.fetch()
			}
		})
		start(x, offset)
		s.narrowly(func() {
			s.loadOne(entry, at(s.narrow).plus(offset), s.bytes())
			s.vadd(x, x, entry)
			s.mov(s.a, s.c)
			for p := range i {
				for part := range s.parts {
					s.splat(entry, at(s.a).plus(part*s.realBytes))
					s.fms(x, entry, unknowns+vec(p*s.parts+part))
				}
				move(s.a, along)
			}
			s.splat(entry, at(s.a))
			s.vmul(x, x, entry)
			if s.complex() {
				s.timesI(x+1, x, sweepSigns)
			}
			s.storeOne(at(s.narrow).plus(offset), x, s.bytes())
			end(x, offset)
		})
		if i+1 < s.lanes() {
			s.branch(s.count, equal, imm(i+1), done)
			move(s.c, across)
		}
	}
	s.label(done)
	s.fetch()
}

// eachIndex writes body for each element of Wide and its place in Parent, if there is an Index.
func (s *sweepWriter) eachIndex(body func(own, parent address)) {
	s.unless(s.set(s.c, "Index"), equal, imm(0), func() {
		s.set(s.wide, "Wide")
		s.set(s.b, "Parent")
		s.set(s.left, "Columns")
		s.narrowly(func() {
			for _, n := range []int{4, 1} {
				s.countDown(s.left, n, func() {
					s.prefetch(at(s.c).plus(choose(s.descends, -indexAhead, indexAhead)))
					for j := range n {
						s.loadInt32(s.a, at(s.c).plus(4*j))
						scale := min(8, s.bytes())
						if scale < s.bytes() {
							s.add(s.a, s.a)
						}
						body(at(s.wide).plus(j*s.bytes()), indexed(s.b, s.a, scale))
					}
					s.add(s.c, imm(4*n))
					s.add(s.wide, imm(n*s.bytes()))
				})
			}
		})
	})
}

// takeRows leaves in register 0 the negated product of count rows of a strip with Narrow.
func (s *sweepWriter) takeRows() {
	const entries, x = 4, 5
	sum := func(parity, part int) vec { return vec(2*part + parity) }
	for v := range vec(2 * s.parts) {
		s.zero(v)
	}
	s.set(s.narrow, "Narrow")
	s.eachRow(s.fetch, func(parity int) {
		s.load(entries, at(s.m))
		for part := range s.parts {
			s.splat(x, at(s.narrow).plus(part*s.realBytes))
			s.fms(sum(parity, part), entries, x)
		}
		s.add(s.narrow, imm(s.bytes()))
	})
	s.vadd(0, 0, sum(1, 0))
	if s.complex() {
		s.vadd(x, sum(0, 1), sum(1, 1))
		s.timesI(x, x, sweepSigns)
		s.vadd(0, 0, x)
	}
}

func writeForward(w *writer) {
	const total, x, nothing = 0, 1, 2
	s := newSweepWriter(w, false)
	w.unless(w.arg("Solves"), equal, imm(0), func() {
		w.set(s.front, "Front")
		w.set(s.sums, "Sums")
		w.mov(s.step, imm(w.vectorBytes()))
		w.set(s.left, "Depth")
		w.unless(s.left, equal, imm(0), func() {
			w.label("tile")
			w.mov(s.wide, imm(w.lanes()))
			w.unless(s.left, atLeast, s.wide, func() {
				w.mov(s.wide, s.left)
				w.stride(s.step, "LastStep")
			})
			w.sub(w.set(s.count, "Depth"), s.left)
			s.takeRows()
			w.store(at(s.sums), total)
			w.zero(nothing)
			w.mov(s.count, s.wide)
			w.mov(s.c, s.m)
			s.substitute(func(y vec, offset int) {
				w.narrowly(func() {
					w.loadOne(y, at(s.sums).plus(offset), w.bytes())
					w.loadOne(x, at(s.front).plus(offset), w.bytes())
					w.vadd(y, y, x)
				})
			}, func(_ vec, offset int) { w.storeOne(at(s.front).plus(offset), nothing, w.bytes()) })
			w.add(s.front, imm(w.vectorBytes()))
			w.sub(s.left, s.count)
			w.branch(s.left, greater, imm(0), "tile")
			w.store(at(s.sums), nothing)
		})
	})
	strip := func(tail bool) {
		w.set(s.count, "Depth")
		s.takeRows()
		if tail {
			w.and(total, total, sweepMask)
		}
		w.load(x, at(s.wide))
		w.vadd(x, x, total)
		w.store(at(s.wide), x)
		w.add(s.wide, s.step)
	}
	w.set(s.wide, "Wide")
	w.mov(s.step, imm(w.vectorBytes()))
	w.set(s.left, "Columns")
	s.inStreams(s.forwardStrips)
	w.countDown(s.left, w.lanes(), func() { strip(false) })
	w.unless(s.left, equal, imm(0), func() {
		s.maskTo(s.left)
		w.mov(s.step, s.b)
		strip(true)
	})
	w.zero(nothing)
	s.eachIndex(func(own, parent address) {
		w.loadOne(total, own, w.bytes())
		w.loadOne(x, parent, w.bytes())
		w.vadd(x, x, total)
		w.storeOne(parent, x, w.bytes())
		w.storeOne(own, nothing, w.bytes())
	})
	w.ret()
}

// splitParts forms, in x and the register after it, the factors of a complex m x = m re(x) + swap(m) (-im(x), im(x)).
func (s *sweepWriter) splitParts(x vec) {
	if s.complex() {
		s.repeatPart(x+1, x, 1)
		s.xor(x+1, x+1, sweepSigns)
		s.repeatPart(x, x, 0)
	}
}

// takeProduct takes m x from sum, for an x that has been split. It spoils m.
func (s *sweepWriter) takeProduct(sum, m, x vec) {
	s.fms(sum, m, x)
	if s.complex() {
		s.swapPairs(m, m)
		s.fms(sum, m, x+1)
	}
}

// spreadColumns takes count rows of a strip, times the vector at x, from their sums.
func (s *sweepWriter) spreadColumns(x address, masked bool) {
	const entries, sum, factor = 0, 1, 2
	s.load(factor, x)
	if masked {
		s.and(factor, factor, sweepMask)
	}
	s.splitParts(factor)
	s.aimSums(s.count)
	s.eachRow(s.fetch, func(int) {
		s.sub(s.sums, imm(s.vectorBytes()))
		s.load(sum, at(s.sums))
		s.load(entries, at(s.m))
		if masked {
			s.and(entries, entries, sweepMask)
		}
		s.takeProduct(sum, entries, factor)
		s.store(at(s.sums), sum)
	})
}

func (s *sweepWriter) aimSums(row word) {
	s.mov(s.sums, row)
	s.shl(s.sums, log2(s.vectorBytes()))
	s.add(s.sums, s.arg("Sums"))
}

// skipPanel moves m to the panel's end.
func (s *sweepWriter) skipPanel() {
	s.mul(s.set(s.a, "Columns"), s.arg("Depth"))
	s.unless(s.arg("Solves"), equal, imm(0), func() {
		s.keep(s.set(s.b, "Depth"), -s.lanes())
		s.mov(s.c, s.b)
		s.add(s.c, imm(s.lanes()))
		s.mul(s.c, s.b)
		s.shr(s.c, 1)
		s.add(s.a, s.c)
		s.mul(s.set(s.b, "Depth"), s.arg("LastStep"))
		s.add(s.a, s.b)
	})
	s.shl(s.a, log2(s.bytes()))
	s.add(s.m, s.a)
}

// writeBackward keeps a vector of partial sums for each row, and adds up its lanes when the row's turn has come.
func writeBackward(w *writer) {
	const x, scratch, nothing = 1, 2, 5
	s := newSweepWriter(w, true)
	s.eachIndex(func(own, parent address) {
		w.loadOne(x, parent, w.bytes())
		w.storeOne(own, x, w.bytes())
	})
	s.skipPanel()
	w.keep(w.set(s.left, "Columns"), -w.lanes())
	s.offset(s.wide, "Wide", s.left)
	w.sub(w.set(s.count, "Columns"), s.left)
	w.unless(s.count, equal, imm(0), func() {
		s.maskTo(s.count)
		w.mov(s.step, s.b)
		w.set(s.count, "Depth")
		s.spreadColumns(at(s.wide), true)
	})
	w.mov(s.step, imm(w.vectorBytes()))
	s.inStreams(s.backwardStrips)
	w.countDown(s.left, w.lanes(), func() {
		w.sub(s.wide, s.step)
		w.set(s.count, "Depth")
		s.spreadColumns(at(s.wide), false)
	})
	takeSum := func() {
		w.sub(s.sums, imm(w.vectorBytes()))
		w.load(x, at(s.sums))
		w.store(at(s.sums), nothing)
		w.sumLanes(x, scratch, w.bytes())
	}
	w.zero(nothing)
	w.set(s.left, "Depth")
	w.unless(w.arg("Solves"), notEqual, imm(0), func() {
		s.aimSums(s.left)
		s.offset(s.narrow, "Narrow", s.left)
		w.countDown(s.left, 1, func() {
			takeSum()
			w.sub(s.narrow, imm(w.bytes()))
			w.narrowly(func() {
				w.loadOne(scratch, at(s.narrow), w.bytes())
				w.vadd(x, x, scratch)
				w.storeOne(at(s.narrow), x, w.bytes())
			})
		})
	})
	w.unless(s.left, equal, imm(0), func() {
		w.unless(w.arg("LastStep"), equal, imm(0), func() { w.stride(s.step, "LastStep") })
		w.label("tile")
		s.aimSums(s.left)
		w.sub(s.left, imm(1))
		s.offset(s.narrow, "Narrow", s.left)
		s.offset(s.front, "Front", s.left)
		w.mov(s.count, s.left)
		w.keep(s.count, w.lanes()-1)
		w.sub(s.left, s.count)
		w.mov(s.c, s.count)
		w.shl(s.c, log2(w.bytes()))
		w.add(s.c, s.m)
		w.sub(s.c, s.step)
		w.add(s.count, imm(1))
		s.substitute(func(unknown vec, _ int) {
			takeSum()
			w.narrowly(func() { w.and(unknown, x, x) })
		}, func(unknown vec, offset int) { w.storeOne(at(s.front).plus(offset), unknown, w.bytes()) })
		w.unless(s.left, equal, imm(0), func() {
			s.maskTo(s.count)
			s.offset(s.wide, "Front", s.left)
			w.mov(s.count, s.left)
			s.spreadColumns(at(s.wide), true)
			w.mov(s.step, imm(w.vectorBytes()))
			w.jump("tile")
		})
	})
	w.ret()
}
