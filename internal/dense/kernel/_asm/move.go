package main

// The layout of kernel.Segment.
const (
	segmentSrc = 4 * iota
	segmentDst
	segmentRows
	segmentMask
	segmentBytes
)

// writeExpand writes kernel.Expand.
func writeExpand(w *writer) {
	const x, y, state = 0, 1, 2
	segment, segments := w.set(w.register(), "Segments"), w.set(w.register(), "Count")
	dstRow, srcRow := w.stride(w.register(), "DstRow"), w.stride(w.register(), "SrcRow")
	rel, dst, src, row, last, offset := w.set(w.register(), "Rel"), w.register(), w.register(), w.register(), w.register(), w.register()

	dstStart, srcStart := w.set(w.register(), "Dst"), w.set(w.register(), "First")
	w.sub(dstStart, w.stride(offset, "Origin"))
	w.mul(srcStart, srcRow)
	w.add(srcStart, w.arg("Src"))
	locate := func(pointer word, field int, stride, start word) {
		w.loadInt32(pointer, at(segment).plus(field))
		w.mul(pointer, stride)
		w.shl(pointer, log2(w.bytes()))
		w.add(pointer, start)
	}

	w.countDown(segments, 1, func() {
		w.loadInt32(last, at(segment).plus(segmentRows))
		w.unless(last, atMost, w.arg("Last"), func() { w.set(last, "Last") })
		w.unless(w.set(row, "First"), atLeast, last, func() {
			locate(src, segmentSrc, imm(1), srcStart)
			locate(dst, segmentDst, w.arg("DstVec"), dstStart)
			w.loadInt32(offset, at(segment).plus(segmentMask))
			w.prepareSpread(state, offset, w.arg("shuffles"))
			w.label("row")
			w.loadInt32(offset, indexed(rel, row, 4))
			w.mul(offset, dstRow)
			w.spread(x, at(src), state)
			w.load(y, indexed(dst, offset, 1))
			w.vadd(x, x, y)
			w.store(indexed(dst, offset, 1), x)
			w.add(src, srcRow)
			w.add(row, imm(1))
			w.branch(row, less, last, "row")
		})
		w.add(segment, imm(segmentBytes))
	})
	w.ret()
}

// writeCopy writes kernel.Copy.
func writeCopy(w *writer) {
	const x, ix, factor, signs = 0, 1, 2, 3
	dstStrip, srcStrip, vectors := w.set(w.slot(), "Dst"), w.set(w.slot(), "Src"), w.set(w.register(), "Vectors")
	dstRow, dstVec := w.stride(w.register(), "DstRow"), w.stride(w.register(), "DstVec")
	srcRow, srcVec := w.stride(w.register(), "SrcRow"), w.stride(w.register(), "SrcVec")
	scaleStep, scale, dst, src, rows := w.stride(w.register(), "ScaleStep"), w.register(), w.register(), w.register(), w.register()
	if w.complex() {
		w.signBits(signs)
	}
	w.countDown(vectors, 1, func() {
		w.mov(dst, dstStrip)
		w.mov(src, srcStrip)
		w.set(scale, "Scale")
		w.countDown(w.set(rows, "Rows"), 1, func() {
			w.load(x, at(src))
			if w.complex() {
				w.timesI(ix, x, signs)
			}
			w.splat(factor, at(scale))
			w.vmul(x, x, factor)
			if w.complex() {
				w.splat(factor, at(scale).plus(w.realBytes))
				w.fma(x, ix, factor)
			}
			w.store(at(dst), x)
			w.add(dst, dstRow)
			w.add(src, srcRow)
			w.add(scale, scaleStep)
		})
		w.add(dstStrip, dstVec)
		w.add(srcStrip, srcVec)
	})
	w.ret()
}

// writeMix writes kernel.Mix.
func writeMix(w *writer) {
	const x, ix, factor, signs, sum, squares = 0, 1, 2, 3, 4, 5
	dstStrip, srcStrip, vectors := w.set(w.slot(), "Dst"), w.set(w.slot(), "Src"), w.set(w.register(), "Vectors")
	dstRow, dstVec := w.stride(w.register(), "DstRow"), w.stride(w.register(), "DstVec")
	srcRow, srcVec := w.stride(w.register(), "SrcRow"), w.stride(w.register(), "SrcVec")
	weight, other, dst, src, rows := w.register(), w.register(), w.register(), w.register(), w.register()
	if w.complex() {
		w.signBits(signs)
	}
	term := func(from, by address, apply func(dst, a, b vec)) {
		w.load(x, from)
		w.splat(factor, by)
		apply(sum, x, factor)
		if w.complex() {
			w.timesI(ix, x, signs)
			w.splat(factor, by.plus(w.realBytes))
			w.fma(sum, ix, factor)
		}
	}
	w.zero(squares)
	w.countDown(vectors, 1, func() {
		w.mov(dst, dstStrip)
		w.mov(src, srcStrip)
		w.set(weight, "Weights")
		w.countDown(w.set(rows, "Rows"), 1, func() {
			w.loadInt32(other, at(weight).plus(2*w.bytes()))
			w.mul(other, srcRow)
			term(at(src), at(weight), w.vmul)
			term(indexed(src, other, 1), at(weight).plus(w.bytes()), w.fma)
			w.store(at(dst), sum)
			w.fma(squares, sum, sum)
			w.add(dst, dstRow)
			w.add(src, srcRow)
			w.add(weight, imm(2*w.bytes()+8))
		})
		w.add(dstStrip, dstVec)
		w.add(srcStrip, srcVec)
	})
	w.store(at(w.set(dst, "Squares")), squares)
	w.ret()
}

// The directions of kernel.Move.
const (
	gather = iota
	scatter
	scatterAdd
)

// writeMove writes kernel.Move.
func writeMove(w *writer) {
	const x, y = 0, 1
	dense, index, ahead := w.set(w.register(), "Dense"), w.set(w.register(), "Index"), w.set(w.register(), "Ahead")
	denseRow, indexedRow := w.stride(w.register(), "DenseRow"), w.stride(w.register(), "IndexedRow")
	rows, width := w.set(w.register(), "Rows"), w.set(w.register(), "Vectors")
	row, later, offset := w.register(), w.register(), w.register()
	w.shl(width, log2(w.vectorBytes()))
	locate := func(pointer, list word) {
		w.loadInt32(pointer, at(list))
		w.mul(pointer, indexedRow)
		w.add(pointer, w.arg("Indexed"))
		w.add(list, imm(4))
	}
	for direction := range scatterAdd + 1 {
		w.unless(w.arg("Direction"), notEqual, imm(direction), func() {
			w.countDown(rows, 1, func() {
				locate(row, index)
				locate(later, ahead)
				w.mov(offset, imm(0))
				loop, from, to := w.newLabel("vector"), indexed(dense, offset, 1), indexed(row, offset, 1)
				if direction == gather {
					from, to = to, from
				}
				w.label(loop)
				w.prefetch(indexed(later, offset, 1))
				w.load(x, from)
				if direction == scatterAdd {
					w.load(y, to)
					w.vadd(x, x, y)
				}
				w.store(to, x)
				w.add(offset, imm(w.vectorBytes()))
				w.branch(offset, less, width, loop)
				w.add(dense, denseRow)
			})
		})
	}
	w.ret()
}

// writeFetch writes kernel.Fetch.
func writeFetch(w *writer) {
	base, index, step := w.set(w.register(), "Base"), w.set(w.register(), "Index"), w.set(w.register(), "IndexStep")
	stride, count, offset := w.stride(w.register(), "Stride"), w.register(), w.register()
	w.shl(step, 2)
	w.countDown(w.set(count, "Count"), 1, func() {
		w.loadInt32(offset, at(index))
		w.mul(offset, stride)
		w.prefetch(indexed(base, offset, 1))
		w.add(index, step)
	})
	w.set(base, "Start")
	w.add(w.set(count, "Bytes"), imm(cacheLine-1))
	w.countDown(count, cacheLine, func() {
		w.prefetch(at(base))
		w.add(base, imm(cacheLine))
	})
	w.ret()
}
