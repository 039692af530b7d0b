package main

const (
	cacheLine = 64
	// stripeSteps are unrolled, and prefetch one row of C: all rows at once would take the buffers that B's loads need.
	stripeSteps = 8
)

// A stripeWriter writes Set.Stripe, on the register tile and the stores of kernel.Tile.
type stripeWriter struct {
	tileWriter
	run, runsLeft word // each register tile prefetches one run of the next A
}

func writeStripe(w *writer) {
	t := stripeWriter{tileWriter: tileWriter{writer: w}}
	t.a, t.aHigh, t.b, t.count, t.aRow3 = w.register(), w.register(), w.register(), w.register(), w.register()
	t.aRow, t.aStep = w.stride(w.register(), "ARow"), w.stride(w.register(), "AStep")
	t.bVec, t.cRow = w.stride(w.register(), "BVec"), w.stride(w.register(), "CRow")
	t.fetch0, t.fetch1, t.cTile = w.register(), w.register(), w.register()
	t.cVec, t.rowsLeft = imm(w.vectorBytes()), w.arg("Rows")
	t.bGroup, t.cGroup, t.vectorsLeft = w.set(w.slot(), "B"), w.set(w.slot(), "C"), w.set(w.slot(), "Vectors")
	t.run, t.runsLeft = w.set(w.slot(), "Fetch0"), w.slot()
	w.mov(t.runsLeft, imm(t.rows()))
	t.dispatch(t.tile)
}

func (t *stripeWriter) tile(vectors int) {
	t.set(t.a, "A")
	t.mov(t.b, t.bGroup)
	t.begin(vectors)
	t.mov(t.fetch0, t.run)
	t.mov(t.fetch1, t.cGroup)
	t.set(t.count, "Depth")

	rowsToFetch, fetching, rest, done := t.cTile, t.newLabel("fetching"), t.newLabel("rest"), t.newLabel("done")
	t.mov(rowsToFetch, imm(t.rows()))
	t.label(fetching)
	t.branch(t.count, less, imm(stripeSteps), rest)
	t.steps(vectors, stripeSteps, vectors*t.vectorBytes())
	t.add(t.fetch1, t.cRow)
	t.sub(t.count, imm(stripeSteps))
	t.sub(rowsToFetch, imm(1))
	t.branch(rowsToFetch, greater, imm(0), fetching)
	t.countDown(t.count, stripeSteps, func() { t.steps(vectors, stripeSteps, 0) })
	t.label(rest)
	t.countDown(t.count, 1, func() { t.steps(vectors, 1, 0) })

	t.mov(t.cTile, t.cGroup)
	t.finish(vectors, done, false)
	t.label(done)
	t.sub(t.runsLeft, imm(1))
	t.unless(t.runsLeft, atMost, imm(0), func() { t.add(t.run, t.arg("FetchStep")) })
	t.nextGroup(vectors)
}

// steps writes n steps, and between them the prefetches of so many bytes of C, which may start inside a cache line.
func (t *stripeWriter) steps(vectors, n, cBytes int) {
	for step := range n {
		if offset := step / 2 * cacheLine; cBytes > 0 && step%2 == 0 && offset < cBytes+cacheLine {
			t.prefetch(at(t.fetch1).plus(min(offset, cBytes-1)))
		}
		t.multiply(vectors, step*t.vectorBytes())
		t.moveA(t.aStep)
	}
	t.add(t.b, imm(n*t.vectorBytes()))
	t.prefetch(at(t.fetch0))
	t.add(t.fetch0, imm(n*t.bytes()))
}
