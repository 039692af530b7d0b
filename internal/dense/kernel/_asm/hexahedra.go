package main

import "fmt"

// The kernels on hexahedra put one cell in each lane. Their mathematics is beside their twins, in package probe.

// A geometer is a machine with the further instructions, on doubles, that these kernels need.
type geometer interface {
	difference(dst, a, b vec)
	quotient(dst, a, b vec)
	// storeSingles rounds v to half a vector of singles. It spoils v.
	storeSingles(dst address, v vec)
}

func (m *x86) difference(dst, a, b vec) { avo.VSUBPD(m.reg(b), m.reg(a), m.reg(dst)) }
func (m *x86) quotient(dst, a, b vec)   { avo.VDIVPD(m.reg(b), m.reg(a), m.reg(dst)) }

func (m *x86) storeSingles(dst address, v vec) {
	narrow := sized(v, m.vectorBytes()/2)
	choose(m.wide, avo.VCVTPD2PS, avo.VCVTPD2PSY)(m.reg(v), narrow)
	avo.VMOVUPS(narrow, m.memory(dst))
}

func (m *neon) difference(dst, a, b vec) { m.encodedBoth(encodedFSUB, dst, a, b) }

func (m *neon) quotient(dst, a, b vec) {
	const fdiv = 0x6e20fc00
	m.encodedBoth(fdiv, dst, a, b)
}

func (m *neon) storeSingles(dst address, v vec) {
	const fcvtn, fcvtn2 = 0x0e216800, 0x4e216800
	low := 2 * int(v)
	m.encoded(fcvtn, low, low, 0)
	m.encoded(fcvtn2, low, low+1, 0)
	m.emit("FMOVQ", fmt.Sprint("F", low), m.memory(dst))
}

// A triple is the three registers from its own on: a vector in space.
type triple vec

func (t triple) axis(i int) vec { return vec(t) + vec(i%3) }

// addCross adds u x v to dst.
func (w *writer) addCross(dst, u, v triple) {
	for i := range 3 {
		w.fma(dst.axis(i), u.axis(i+1), v.axis(i+2))
		w.fms(dst.axis(i), u.axis(i+2), v.axis(i+1))
	}
}

func (w *writer) cross(dst, u, v triple) {
	for i := range 3 {
		w.vmul(dst.axis(i), u.axis(i+1), v.axis(i+2))
		w.fms(dst.axis(i), u.axis(i+2), v.axis(i+1))
	}
}

// prefetchLines fetches the bytes that lie a distance past base.
func (w *writer) prefetchLines(base word, distance, bytes int) {
	for line := 0; line < bytes; line += 64 {
		w.prefetch(at(base).plus(distance + line))
	}
}

func writeHexGrad(w *writer) {
	const u, v, hexagon, gradient triple = 0, 3, 6, 9
	const scratch vec = 12
	g, size := w.machine.(geometer), w.vectorBytes()
	out, nodes := w.set(w.register(), "out"), w.set(w.register(), "nodes")
	edge := func(dst triple, from, to int) {
		for i := range 3 {
			w.load(dst.axis(i), at(nodes).plus((3*to+i)*size))
			w.load(scratch, at(nodes).plus((3*from+i)*size))
			g.difference(dst.axis(i), dst.axis(i), scratch)
		}
	}
	w.countDown(w.set(w.register(), "count"), 1, func() {
		for k := range 4 {
			w.prefetchLines(nodes, streamAhead+6*k*size, 6*size)
			w.prefetchLines(out, streamAhead+3*k*size, 3*size)
			turned := func(node int) int { return node&4 | (node+k)&3 }
			r := [6]int{turned(1), turned(5), turned(4), turned(7), turned(3), turned(2)}
			edge(u, r[0], r[2])
			edge(v, r[1], r[3])
			w.cross(hexagon, u, v)
			edge(u, r[0], r[4])
			edge(v, r[3], r[5])
			w.addCross(hexagon, u, v)
			corner := func(node, a, b, c int, combine func(dst, a, b vec)) {
				edge(u, a, b)
				edge(v, a, c)
				w.cross(gradient, u, v)
				for i := range 3 {
					combine(gradient.axis(i), gradient.axis(i), hexagon.axis(i))
					g.storeSingles(at(out).plus((3*node+i)*size/2), gradient.axis(i))
				}
			}
			corner(k, r[0], r[2], r[4], w.vadd)
			corner(turned(6), r[1], r[5], r[3], g.difference)
		}
		w.add(nodes, imm(24*size))
		w.add(out, imm(12*size))
	})
	w.ret()
}

// The offsets in a probe.GaussPoint.
const gaussValues, gaussGradients, gaussOne, gaussBytes = 8, 8 * 9, 8 * 33, 8 * 34

func writeHGrad(w *writer) {
	out, nodes, rule, points := w.set(w.register(), "out"), w.set(w.register(), "nodes"), w.register(), w.register()
	w.countDown(w.set(w.register(), "count"), 1, func() {
		w.set(rule, "rule")
		w.countDown(w.set(points, "points"), 1, func() {
			writeHGradPoint(w, out, nodes, rule)
			w.add(rule, imm(gaussBytes))
			w.add(out, imm(32*w.vectorBytes()))
		})
		w.add(nodes, imm(24*w.vectorBytes()))
	})
	w.ret()
}

// writeHGradPoint fits 16 registers by putting the last row of cofactors where the Jacobian's was.
func writeHGradPoint(w *writer, out, nodes, rule word) {
	const measure vec = 15
	size := w.vectorBytes()
	jacobian, inverse := [3]triple{0, 3, 6}, [3]triple{9, 12, 6}
	reference := func(dst triple, node int) {
		for d := range 3 {
			w.splat(dst.axis(d), at(rule).plus(gaussGradients+8*(3*node+d)))
		}
	}
	// product starts a sum with its first term, and adds the others.
	product := func(term int) func(dst, a, b vec) { return choose(term == 0, w.vmul, w.fma) }
	for node := range 8 {
		const gradient, x = triple(9), vec(12)
		w.prefetchLines(out, streamAhead+4*node*size, 4*size)
		reference(gradient, node)
		for i, row := range jacobian {
			w.load(x, at(nodes).plus((3*node+i)*size))
			for d := range 3 {
				product(node)(row.axis(d), x, gradient.axis(d))
			}
		}
	}
	for i, row := range inverse {
		w.cross(row, jacobian[(i+1)%3], jacobian[(i+2)%3])
	}
	for d := range 3 {
		product(d)(measure, jacobian[0].axis(d), inverse[0].axis(d))
	}
	const gradient, x = triple(0), vec(3)
	w.splat(x, at(rule).plus(gaussOne))
	w.machine.(geometer).quotient(x, x, measure)
	w.splat(gradient.axis(0), at(rule))
	w.vmul(measure, measure, gradient.axis(0))
	for _, factor := range []vec{x, measure} {
		for _, row := range inverse {
			for d := range 3 {
				w.vmul(row.axis(d), row.axis(d), factor)
			}
		}
	}
	for node := range 8 {
		w.splat(x, at(rule).plus(gaussValues+8*node))
		w.vmul(x, x, measure)
		w.store(at(out).plus(4*node*size), x)
		reference(gradient, node)
		for i, row := range inverse {
			for d := range 3 {
				product(d)(x, row.axis(d), gradient.axis(d))
			}
			w.store(at(out).plus((4*node+1+i)*size), x)
		}
	}
}
