package main

import (
	"fmt"
	"math/bits"
	"slices"
)

// A word is an integer operand.
type word struct {
	kind  wordKind
	value int // the register's number, the offset, or the constant
}

type wordKind int

const (
	absent     wordKind = iota
	inRegister          // can form an address
	inFrame             // a variable that the inner loops seldom touch
	inArgs              // a field of the argument struct, read-only
	constant
)

func imm(n int) word { return word{constant, n} }

// An address is base + index*scale + offset, in bytes.
type address struct {
	base, index   word
	scale, offset int
}

func at(base word) address                        { return address{base: base} }
func indexed(base, index word, scale int) address { return address{base, index, scale, 0} }
func (a address) plus(offset int) address         { a.offset += offset; return a }

// A vec is a vector register, numbered from 0.
type vec int

type condition int

const (
	equal condition = iota
	notEqual
	less
	atMost
	greater
	atLeast
)

// A machine emits the instructions of one kind of CPU. Destinations come first.
type machine interface {
	vectorBytes() int
	vectors() int

	// begin starts a function of one pointer; its vector instructions work on reals of the given size.
	begin(name string, realBytes int)
	ret()

	mov(dst, src word)
	add(dst, src word)
	sub(dst, src word)
	mul(dst, src word)
	shl(dst word, bits int)
	shr(dst word, bits int)
	keep(dst word, mask int) // dst &= mask
	loadInt32(dst word, src address)
	label(name string)
	jump(name string)
	branch(a word, c condition, b word, name string)
	prefetch(a address)
	prefetchFar(a address) // into L2 only, which can await more lines than L1

	zero(v vec)
	load(v vec, src address)
	store(dst address, v vec)
	splat(v vec, src address)
	vadd(dst, a, b vec)
	vsub(dst, a, b vec)
	vmul(dst, a, b vec)
	fma(dst, a, b vec) // dst += a b
	fms(dst, a, b vec) // dst -= a b
	and(dst, a, b vec)
	xor(dst, a, b vec)
	// swapPairs exchanges the real and imaginary parts.
	swapPairs(dst, src vec)
	// repeatPart fills each pair with its real (0) or imaginary (1) part.
	repeatPart(dst, src vec, part int)
	// signBits sets v to the sign bits of the real parts.
	signBits(v vec)
	// narrowly has body work on the first 16 bytes of vectors, which hold one element of any type.
	narrowly(body func())
	// loadOne and storeOne move a vector's first element, which has the given size.
	loadOne(v vec, src address, elementBytes int)
	storeOne(dst address, v vec, elementBytes int)
	// sumLanes leaves the sum of v's elements in its first. It spoils scratch. Both are under 16.
	sumLanes(v, scratch vec, elementBytes int)
	// reciprocalRoot loads the real d into the first lane of pivot, and fills v with sqrt(d) / d.
	reciprocalRoot(v, pivot vec, d address)
	// prepareSpread makes spread expand under a mask. It keeps two vector registers from state on, and spoils mask.
	prepareSpread(state vec, mask, table word)
	spread(v vec, src address, state vec)
}

// registerCount is how many integer registers a kernel may use: what amd64 has left.
const registerCount = 12

// An element is a scalar type.
type element struct {
	name, suffix     string
	realBytes, parts int
}

// A writer writes one kernel.
type writer struct {
	machine
	element
	fields                   []string
	registers, slots, labels int
}

func (w *writer) complex() bool { return w.parts == 2 }
func (w *writer) bytes() int    { return w.realBytes * w.parts }
func (w *writer) lanes() int    { return w.vectorBytes() / w.bytes() }

// realRows is the height of the register tile, where a complex row counts twice.
func (w *writer) realRows() int { return w.vectors() / 4 }

func (w *writer) register() word {
	if w.registers++; w.registers > registerCount {
		panic("out of registers")
	}
	return word{inRegister, w.registers - 1}
}

func (w *writer) slot() word {
	w.slots++
	return word{inFrame, w.slots - 1}
}

func (w *writer) arg(field string) word {
	i := slices.Index(w.fields, field)
	if i < 0 {
		panic("no field " + field)
	}
	return word{inArgs, 8 * i}
}

// set loads a field into dst, and returns dst.
func (w *writer) set(dst word, field string) word {
	w.mov(dst, w.arg(field))
	return dst
}

// stride loads a field that counts elements into dst as bytes, and returns dst.
func (w *writer) stride(dst word, field string) word {
	w.shl(w.set(dst, field), log2(w.bytes()))
	return dst
}

func (w *writer) newLabel(name string) string {
	w.labels++
	return fmt.Sprint(name, w.labels)
}

// unless skips body where the condition holds.
func (w *writer) unless(a word, c condition, b word, body func()) {
	skip := w.newLabel("skip")
	w.branch(a, c, b, skip)
	body()
	w.label(skip)
}

// countDown runs body and takes step off count, for as long as count is step or more.
func (w *writer) countDown(count word, step int, body func()) {
	w.unless(count, less, imm(step), func() {
		loop := w.newLabel("loop")
		w.label(loop)
		body()
		w.sub(count, imm(step))
		w.branch(count, atLeast, imm(step), loop)
	})
}

// timesI sets dst to i src, given the sign bits of the real parts; those of the imaginary parts give -i src.
func (w *writer) timesI(dst, src, signs vec) {
	w.swapPairs(dst, src)
	w.xor(dst, dst, signs)
}

func log2(n int) int { return bits.Len(uint(n)) - 1 }
