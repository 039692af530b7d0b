package main

// The modes of kernel.Tile.
const (
	modeNegate = 1
	modeSolve  = 2
	modeFactor = 3
)

const (
	tileVectors = 3
	// prefetchDepth is the least depth that hides a prefetch of C; below it the prefetch only costs.
	prefetchDepth = 32
	// aAhead is the distance, in bytes, at which a strip of A is fetched while it streams past B.
	aAhead = 1536
)

// A tileWriter writes kernel.Tile. A complex row is two real rows of sums, re(a) b and im(a) b, joined at the end,
// so all types share the inner loop.
type tileWriter struct {
	*writer
	a, aHigh, aRow, aRow3, aStep, b, bStep, bVec, count, fetch0, fetch1 word
	aJump, cRow, cVec, rowsLeft, vectorsLeft                            word
	aTile, aNext, aAfter, bGroup, cGroup, cTile                         word
}

func writeTile(w *writer) {
	t := tileWriter{writer: w}
	t.a, t.aHigh, t.b, t.count, t.aRow3 = w.register(), w.register(), w.register(), w.register(), w.register()
	t.aRow, t.aStep = w.stride(w.register(), "ARow"), w.stride(w.register(), "AStep")
	t.bStep, t.bVec = w.stride(w.register(), "BStep"), w.stride(w.register(), "BVec")
	t.fetch0, t.fetch1 = w.set(w.register(), "Fetch0"), w.set(w.register(), "Fetch1")
	t.cTile = w.register()
	t.aJump, t.cRow, t.cVec = w.stride(w.slot(), "AJump"), w.stride(w.slot(), "CRow"), w.stride(w.slot(), "CVec")
	t.bGroup, t.cGroup, t.vectorsLeft = w.set(w.slot(), "B"), w.set(w.slot(), "C"), w.set(w.slot(), "Vectors")
	t.rowsLeft, t.aTile, t.aNext, t.aAfter = w.slot(), w.slot(), w.slot(), w.slot()
	t.dispatch(t.columnGroup)
}

// dispatch covers the vectors by groups. Four go as two and two: one alone cannot hide the latency of an FMA.
func (t *tileWriter) dispatch(group func(vectors int)) {
	w := t.writer
	w.mov(t.aRow3, t.aRow)
	w.mul(t.aRow3, imm(3))
	w.label("dispatch")
	w.branch(t.vectorsLeft, equal, imm(4), "two")
	w.branch(t.vectorsLeft, atLeast, imm(tileVectors), "three")
	w.branch(t.vectorsLeft, equal, imm(2), "two")
	for i, name := range []string{"one", "two", "three"} {
		w.label(name)
		group(i + 1)
		w.branch(t.vectorsLeft, greater, imm(0), "dispatch")
		w.ret()
	}
}

func (t *tileWriter) rows() int                { return t.realRows() / t.parts }
func (t *tileWriter) sum(row, part, v int) vec { return vec((row*t.parts+part)*tileVectors + v) }
func (t *tileWriter) spare(i int) vec          { return vec(t.realRows()*tileVectors + i) }

func (t *tileWriter) columnGroup(vectors int) {
	t.set(t.aTile, "A")
	t.set(t.rowsLeft, "Rows")
	t.stride(t.aNext, "ANext0")
	t.stride(t.aAfter, "ANext1")
	t.mov(t.cTile, t.cGroup)
	nextTile, done := t.newLabel("tile"), t.newLabel("done")
	t.label(nextTile)
	t.product(vectors)
	t.finish(vectors, done, true)
	t.mov(t.count, t.aNext)
	t.add(t.aTile, t.count)
	t.mov(t.aNext, t.aAfter)
	t.mov(t.aAfter, t.count)
	t.sub(t.rowsLeft, imm(t.rows()))
	t.jump(nextTile)

	t.label(done)
	t.nextGroup(vectors)
}

func (t *tileWriter) nextGroup(vectors int) {
	t.mov(t.count, t.cVec)
	for range vectors {
		t.add(t.bGroup, t.bVec)
		t.add(t.cGroup, t.count)
	}
	t.sub(t.vectorsLeft, imm(vectors))
}

func strided(base, stride word, i int) address {
	if i == 0 {
		return at(base)
	}
	return indexed(base, stride, i)
}

func (t *tileWriter) aAt(row, part int) address {
	base := t.a
	if row >= 4 {
		base, row = t.aHigh, row-4
	}
	if row == 3 {
		return indexed(base, t.aRow3, 1).plus(part * t.realBytes)
	}
	return strided(base, t.aRow, row).plus(part * t.realBytes)
}

func (t *tileWriter) moveA(by word) {
	t.add(t.a, by)
	if t.rows() > 4 {
		t.add(t.aHigh, by)
	}
}

// product leaves -A'B in the sums, and a at row Depth.
func (t *tileWriter) product(vectors int) {
	t.set(t.count, "Depth")
	t.unless(t.count, less, imm(prefetchDepth), func() {
		t.mov(t.b, t.cTile)
		t.mov(t.a, t.cVec)
		for range t.rows() { // one tile is too short to hide the latency of memory, so this fetches the next
			t.add(t.b, t.cRow)
		}
		for range t.rows() {
			for v := range vectors {
				t.prefetch(strided(t.b, t.a, v))
			}
			t.prefetch(strided(t.b, t.a, vectors-1).plus(t.vectorBytes() - 1))
			t.add(t.b, t.cRow)
		}
	})
	t.mov(t.a, t.aTile)
	t.mov(t.b, t.bGroup)
	t.begin(vectors)
	t.countDown(t.count, t.lanes(), func() {
		for step := range t.lanes() {
			if step*t.vectorBytes()%cacheLine == 0 {
				t.prefetch(at(t.a).plus(aAhead))
			}
			t.step(vectors)
		}
		t.moveA(t.aJump)
		for _, fetch := range []word{t.fetch0, t.fetch1} {
			t.prefetch(at(fetch))
			t.add(fetch, t.arg("FetchStep"))
		}
	})
	t.countDown(t.count, 1, func() { t.step(vectors) })
}

// begin clears the sums, and aims aHigh four rows past a.
func (t *tileWriter) begin(vectors int) {
	if t.rows() > 4 {
		t.mov(t.aHigh, t.a)
		t.add(t.aHigh, t.aRow)
		t.add(t.aHigh, t.aRow3)
	}
	for row := range t.realRows() {
		for v := range vectors {
			t.zero(vec(row*tileVectors + v))
		}
	}
}

func (t *tileWriter) step(vectors int) {
	t.multiply(vectors, 0)
	t.moveA(t.aStep)
	t.add(t.b, t.bStep)
}

// multiply takes one outer product from the sums. Its row of B lies so many bytes past b.
func (t *tileWriter) multiply(vectors, bOffset int) {
	for v := range vectors {
		t.load(t.spare(v), strided(t.b, t.bVec, v).plus(bOffset))
	}
	splats := t.vectors() - int(t.spare(tileVectors))
	for i := range t.realRows() {
		row, part, x := i/t.parts, i%t.parts, t.spare(tileVectors+i%splats)
		t.splat(x, t.aAt(row, part))
		for v := range vectors {
			t.fms(t.sum(row, part, v), x, t.spare(v))
		}
	}
}

// finish stores the sums row by row, as the mode says, and leaves for done after the last row.
func (t *tileWriter) finish(vectors int, done string, solves bool) {
	signs, scratch := t.spare(0), t.spare(1)
	if t.complex() {
		t.signBits(signs)
		t.unless(t.arg("Conjugate"), equal, imm(0), func() { t.swapPairs(signs, signs) })
		for row := range t.rows() {
			for v := range vectors {
				t.timesI(scratch, t.sum(row, 1, v), signs)
				t.vadd(t.sum(row, 0, v), t.sum(row, 0, v), scratch)
			}
		}
	}
	cVec := t.b
	t.mov(cVec, t.cVec)
	t.mov(t.count, t.rowsLeft)
	storeRows := func(readC bool, before, after func(row int)) {
		for row := range t.rows() {
			for v := 0; v < vectors && readC; v++ {
				t.load(scratch, strided(t.cTile, cVec, v))
				t.vadd(t.sum(row, 0, v), t.sum(row, 0, v), scratch)
			}
			before(row)
			for v := range vectors {
				t.store(strided(t.cTile, cVec, v), t.sum(row, 0, v))
			}
			after(row)
			t.add(t.cTile, t.cRow)
			t.branch(t.count, equal, imm(row+1), done)
		}
	}
	nothing := func(int) {}
	negate, subtract, stored := t.newLabel("negate"), t.newLabel("subtract"), t.newLabel("stored")
	t.branch(t.arg("Mode"), equal, imm(modeNegate), negate)
	if solves {
		solve, pivots := t.newLabel("solve"), t.fetch0
		t.branch(t.arg("Mode"), less, imm(modeSolve), subtract)
		t.branch(t.arg("Mode"), notEqual, imm(modeFactor), solve)
		t.branch(t.cTile, notEqual, t.arg("C"), solve)
		t.set(pivots, "Pivots")
		storeRows(true, func(row int) { t.pivot(row, vectors, signs, at(pivots).plus(row*t.bytes())) }, t.storeRoot)
		t.jump(done)
		t.label(solve)
		storeRows(true, func(row int) { t.eliminate(row, vectors, signs) }, func(int) { t.moveA(t.aStep) })
	}
	t.jump(choose(solves, done, subtract))
	t.label(negate)
	storeRows(false, nothing, nothing)
	t.jump(stored)
	t.label(subtract)
	storeRows(true, nothing, nothing)
	t.label(stored)
}

// splatEntry loads the parts of T's entry in a column of the current row.
func (t *tileWriter) splatEntry(column int) [2]vec {
	x := [2]vec{t.spare(2), t.spare(3)}
	for part := range t.parts {
		t.splat(x[part], t.aAt(column, part))
	}
	return x
}

// eliminate scales a row by its pivot's reciprocal, and takes it out of the rows below.
func (t *tileWriter) eliminate(pivot, vectors int, signs vec) {
	x := t.splatEntry(pivot)
	for v := range vectors {
		if !t.complex() {
			t.vmul(t.sum(pivot, 0, v), t.sum(pivot, 0, v), x[0])
			continue
		}
		z, iz := t.sum(pivot, 0, v), t.sum(pivot, 1, v)
		t.timesI(iz, z, signs)
		t.vmul(z, z, x[0])
		t.fma(z, iz, x[1])
		t.timesI(iz, z, signs)
	}
	t.takeOut(pivot, vectors, func(vec) {})
}

func (t *tileWriter) takeOut(pivot, vectors int, adjust func(entry vec)) {
	for row := pivot + 1; row < t.rows(); row++ {
		x := t.splatEntry(row)
		for part := range t.parts {
			adjust(x[part])
			for v := range vectors {
				t.fms(t.sum(row, 0, v), x[part], t.sum(pivot, part, v))
			}
		}
	}
}

// pivot is eliminate for a T that the row itself gives. Its entries are read unscaled, which waits for no root.
func (t *tileWriter) pivot(row, vectors int, signs vec, record address) {
	root, pivot := t.spare(1), t.spare(2)
	t.store(at(t.cTile), t.sum(row, 0, 0))
	t.reciprocalRoot(root, pivot, t.aAt(row, 0))
	t.storeOne(record, pivot, t.bytes())
	for v := range vectors {
		if t.vmul(t.sum(row, 0, v), t.sum(row, 0, v), root); t.complex() {
			t.timesI(t.sum(row, 1, v), t.sum(row, 0, v), signs)
		}
	}
	t.takeOut(row, vectors, func(entry vec) { t.vmul(entry, entry, root) })
}

// storeRoot puts the reciprocal root on the diagonal of a row that has been stored.
func (t *tileWriter) storeRoot(row int) {
	if t.storeOne(t.aAt(row, 0), t.spare(1), t.realBytes); t.complex() {
		t.zero(t.spare(1))
		t.storeOne(t.aAt(row, 1), t.spare(1), t.realBytes)
	}
	t.moveA(t.aStep)
}
