package main

// The streaming probes take blocks of blockBytes, and keep a vector of sums for each vector of a block.
const (
	blockBytes = 256
	// streamAhead is the distance of the prefetch, which runs on where the hardware's stops at a page's end.
	streamAhead = 2048
	// peakChains is more independent sums than any CPU has FMA units times their latency.
	peakChains = 12
)

// Registers beside the sums.
const streamX, streamY, streamScalar vec = 12, 13, 14

// eachVector writes body for each vector of each block, giving it the addresses in the named arrays.
func eachVector(w *writer, arrays []string, body func(v vec, in []address)) {
	var pointers []word
	for _, name := range arrays {
		pointers = append(pointers, w.set(w.register(), name))
	}
	w.countDown(w.set(w.register(), "count"), 1, func() {
		for offset := 0; offset < blockBytes; offset += w.vectorBytes() {
			var in []address
			for _, p := range pointers {
				in = append(in, at(p).plus(offset))
				if offset%64 == 0 {
					w.prefetch(at(p).plus(offset + streamAhead))
				}
			}
			body(vec(offset/w.vectorBytes()), in)
		}
		for _, p := range pointers {
			w.add(p, imm(blockBytes))
		}
	})
}

// summing zeroes count vectors, writes body, and takes the sum of all their lanes from the total.
func summing(w *writer, count int, body func()) {
	for v := range vec(count) {
		w.zero(v)
	}
	body()
	for v := range vec(count - 1) {
		w.vadd(0, 0, v+1)
	}
	total := at(w.set(w.register(), "total"))
	w.sumLanes(0, streamX, w.realBytes)
	w.narrowly(func() {
		w.loadOne(streamX, total, w.realBytes)
		w.vsub(0, streamX, 0)
		w.storeOne(total, 0, w.realBytes)
	})
	w.ret()
}

func splatScalar(w *writer) { w.splat(streamScalar, at(w.set(w.register(), "scalar"))) }

func writeRead(w *writer) {
	summing(w, blockBytes/w.vectorBytes(), func() {
		eachVector(w, []string{"a", "b"}, func(v vec, in []address) {
			w.load(streamX, in[0])
			w.load(streamY, in[1])
			w.vadd(streamX, streamX, streamY)
			w.vadd(v, v, streamX)
		})
	})
}

func writeDot(w *writer) {
	summing(w, blockBytes/w.vectorBytes(), func() {
		eachVector(w, []string{"a", "b"}, func(v vec, in []address) {
			w.load(streamX, in[0])
			w.load(streamY, in[1])
			w.fma(v, streamX, streamY)
		})
	})
}

func writeWrite(w *writer) {
	splatScalar(w)
	eachVector(w, []string{"dst"}, func(_ vec, in []address) { w.store(in[0], streamScalar) })
	w.ret()
}

func writeStreamCopy(w *writer) {
	eachVector(w, []string{"dst", "a"}, func(v vec, in []address) {
		w.load(v, in[1])
		w.store(in[0], v)
	})
	w.ret()
}

func writeAdd(w *writer) {
	eachVector(w, []string{"dst", "a", "b"}, func(v vec, in []address) {
		w.load(v, in[1])
		w.load(streamX, in[2])
		w.vadd(v, v, streamX)
		w.store(in[0], v)
	})
	w.ret()
}

func writeAxpy(w *writer) {
	splatScalar(w)
	eachVector(w, []string{"dst", "a"}, func(v vec, in []address) {
		w.load(v, in[0])
		w.load(streamX, in[1])
		w.fma(v, streamX, streamScalar)
		w.store(in[0], v)
	})
	w.ret()
}

func writeAxpyDot(w *writer) {
	splatScalar(w)
	summing(w, blockBytes/w.vectorBytes(), func() {
		eachVector(w, []string{"dst", "a", "b"}, func(v vec, in []address) {
			w.load(streamY, in[0])
			w.load(streamX, in[1])
			w.fma(streamY, streamX, streamScalar)
			w.store(in[0], streamY)
			w.load(streamX, in[2])
			w.fma(v, streamX, streamY)
		})
	})
}

func writeScale(w *writer) {
	splatScalar(w)
	eachVector(w, []string{"dst"}, func(v vec, in []address) {
		w.load(v, in[0])
		w.vmul(v, v, streamScalar)
		w.store(in[0], v)
	})
	w.ret()
}

func writePeak(w *writer) {
	w.splat(streamScalar, at(w.set(w.register(), "a")))
	summing(w, peakChains, func() {
		w.countDown(w.set(w.register(), "count"), 1, func() {
			for v := range vec(peakChains) {
				w.fma(v, streamScalar, streamScalar)
			}
		})
	})
}
