package main

const (
	maxRank = 8 // kernel.MaxRank
	// reflectStrips at once hide the latency of a row, which waits for the one before.
	reflectStrips = 3
)

// A reflectWriter writes kernel.Reflect. A group of strips keeps its part of X in registers while all rows pass.
type reflectWriter struct {
	*writer
	strip                             [reflectStrips]word
	x, xRow, vec, vectors             word
	row, end, mirror, fetch, position word

	rank, strips, sums int // of the loop that is being written; each strip has so many partial sums
}

// The vector registers beside those of the strips.
const reflectFactor, reflectEntry, reflectSigns vec = 0, 1, 2

func writeReflect(w *writer) {
	r := reflectWriter{writer: w}
	for s := range r.strip {
		r.strip[s] = w.register()
	}
	w.set(r.strip[0], "U")
	r.x, r.xRow, r.vec, r.vectors = w.set(w.register(), "X"), w.stride(w.register(), "XRow"), w.set(w.register(), "UVec"), w.set(w.register(), "Vectors")
	r.row, r.end, r.mirror, r.fetch, r.position = w.register(), w.set(w.register(), "Rows"), w.register(), w.register(), w.register()
	if w.shl(r.end, log2(w.vectorBytes())); w.complex() {
		w.signBits(reflectSigns)
	}
	free := w.vectors() - 1 - w.parts
	for r.rank = 1; r.rank <= maxRank; r.rank *= 2 {
		least := max(w.parts, min(2, r.rank/2))
		w.unless(w.arg("Rank"), notEqual, imm(r.rank), func() {
			for r.strips = min(reflectStrips, free/(r.rank+least)); r.strips > 0; r.strips-- {
				r.sums = choose(w.complex(), 2, max(1, min(r.rank/2, free/r.strips-r.rank)))
				w.countDown(r.vectors, r.strips, r.group)
			}
		})
	}
	w.ret()
}

func (r *reflectWriter) held(strip, q int) vec { return vec(1 + r.parts + strip*(r.rank+r.sums) + q) }
func (r *reflectWriter) sum(strip, i int) vec  { return r.held(strip, r.rank+i) }

// nextStrip moves a pointer on by one strip.
func (r *reflectWriter) nextStrip(pointer word) {
	r.mov(r.position, r.vec)
	r.shl(r.position, log2(r.bytes()))
	r.add(pointer, r.position)
	r.add(r.vec, r.arg("UGrowth"))
}

func (r *reflectWriter) eachHeld(body func(vec, address)) {
	r.mov(r.position, r.x)
	for q := range r.rank {
		for s := range r.strips {
			body(r.held(s, q), at(r.position).plus(s*r.vectorBytes()))
		}
		r.add(r.position, r.xRow)
	}
}

func (r *reflectWriter) group() {
	for s := 1; s < r.strips; s++ {
		r.mov(r.strip[s], r.strip[s-1])
		r.nextStrip(r.strip[s])
	}
	r.mov(r.fetch, r.strip[r.strips-1])
	r.nextStrip(r.fetch)
	r.eachHeld(r.load)
	r.set(r.mirror, "Mirrors")
	r.mov(r.row, imm(0))
	r.mov(r.position, r.fetch)
	r.unless(r.vectors, greater, imm(r.strips), func() { r.set(r.position, "Next") })
	loop := r.newLabel("row")
	r.label(loop)
	for offset := 0; offset < r.strips*r.vectorBytes(); offset += cacheLine {
		r.prefetchFar(at(r.position).plus(offset))
	}
	r.add(r.position, imm(r.strips*r.vectorBytes()))
	r.sumRow()
	r.finishRow()
	r.add(r.mirror, imm((2+2*r.rank)*r.bytes()))
	r.add(r.row, imm(r.vectorBytes()))
	r.branch(r.row, less, r.end, loop)
	r.eachHeld(func(v vec, to address) { r.store(to, v) })
	r.add(r.x, imm(r.strips*r.vectorBytes()))
	r.mov(r.strip[0], r.fetch)
}

// withPart has body use one part of a coefficient of the mirror on each strip.
func (r *reflectWriter) withPart(coefficient, part int, body func(strip int)) {
	r.splat(reflectFactor, at(r.mirror).plus(coefficient*r.bytes()+part*r.realBytes))
	for s := range r.strips {
		body(s)
	}
}

// sumRow leaves h u + b X in the first sums.
func (r *reflectWriter) sumRow() {
	r.withPart(0, 0, func(s int) {
		r.load(reflectEntry, indexed(r.strip[s], r.row, 1))
		r.vmul(r.sum(s, 0), reflectEntry, reflectFactor)
	})
	for term := range r.rank * r.parts {
		i := term % r.sums
		r.withPart(2+term/r.parts, term%r.parts, func(s int) {
			choose(i > 0 && term == i, r.vmul, r.fma)(r.sum(s, i), r.held(s, term/r.parts), reflectFactor)
		})
	}
	for s := range r.strips {
		if r.complex() {
			r.timesI(r.sum(s, 1), r.sum(s, 1), reflectSigns)
		}
		for step := 1; step < r.sums; step *= 2 {
			for i := 0; i+step < r.sums; i += 2 * step {
				r.vadd(r.sum(s, i), r.sum(s, i), r.sum(s, i+step))
			}
		}
	}
}

func (r *reflectWriter) finishRow() {
	r.withPart(1, 0, func(s int) {
		u := indexed(r.strip[s], r.row, 1)
		r.load(reflectEntry, u)
		r.fma(r.sum(s, 0), reflectEntry, reflectFactor)
		r.unless(r.arg("Dry"), notEqual, imm(0), func() { r.store(u, r.sum(s, 0)) })
		if r.vadd(r.sum(s, 0), r.sum(s, 0), reflectEntry); r.complex() {
			r.timesI(r.sum(s, 1), r.sum(s, 0), reflectSigns)
		}
	})
	for q := range r.rank {
		for part := range r.parts {
			r.withPart(2+r.rank+q, part, func(s int) { r.fms(r.held(s, q), r.sum(s, part), reflectFactor) })
		}
	}
}
