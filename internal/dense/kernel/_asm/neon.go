package main

import (
	"fmt"
	"strings"
)

// neon emits arm64 assembly as text. A vec is a pair of registers, which gives the kernels the shape of AVX2's,
// and the frame's variables live in registers.
type neon struct {
	text           strings.Builder
	single, narrow bool
}

const (
	neonArgs    = "R0"
	neonScratch = "R15"
	neonAddress = "R14"
)

// neonFrame leaves out the registers of the assembler, the platform and the runtime. R16 and R17 change only across
// calls, which a kernel never makes.
var neonFrame = []string{"R13", "R19", "R20", "R21", "R22", "R23", "R24", "R25", "R26", "R16", "R17"}

func (m *neon) vectorBytes() int { return 32 }
func (m *neon) vectors() int     { return 16 }

func (m *neon) emit(parts ...string) {
	m.text.WriteString(strings.TrimRight("\t"+parts[0]+" "+strings.Join(parts[1:], ", "), " ") + "\n")
}

func (m *neon) begin(name string, realBytes int) {
	m.single = realBytes == 4
	fmt.Fprintf(&m.text, "\nTEXT ·%s(SB), NOSPLIT, $0-8\n", name)
	m.emit("MOVD", "args+0(FP)", neonArgs)
}

func (m *neon) ret() { m.emit("RET") }

// operand returns w as a register or a constant. A field is loaded into scratch.
func (m *neon) operand(w word, scratch string) string {
	switch w.kind {
	case inRegister:
		return fmt.Sprint("R", w.value+1)
	case inFrame:
		return neonFrame[w.value]
	case inArgs:
		m.emit("MOVD", fmt.Sprintf("%d(%s)", w.value, neonArgs), scratch)
		return scratch
	}
	return fmt.Sprint("$", w.value)
}

func (m *neon) integer(op string, dst, src word) {
	m.emit(op, m.operand(src, neonScratch), m.operand(dst, ""))
}

func (m *neon) memory(a address) string {
	base := m.operand(a.base, "")
	if a.index.kind != absent {
		m.emit("ADD", fmt.Sprint(m.operand(a.index, ""), "<<", log2(a.scale)), base, neonAddress)
		base = neonAddress
	}
	if a.offset != 0 {
		m.emit("ADD", fmt.Sprint("$", a.offset), base, neonAddress)
		base = neonAddress
	}
	return "(" + base + ")"
}

func (m *neon) mov(dst, src word)       { m.integer("MOVD", dst, src) }
func (m *neon) add(dst, src word)       { m.integer("ADD", dst, src) }
func (m *neon) sub(dst, src word)       { m.integer("SUB", dst, src) }
func (m *neon) keep(dst word, mask int) { m.integer("AND", dst, imm(mask)) }
func (m *neon) shr(dst word, bits int)  { m.integer("LSR", dst, imm(bits)) }
func (m *neon) shl(dst word, bits int)  { m.integer("LSL", dst, imm(bits)) }

func (m *neon) mul(dst, src word) {
	m.emit("MOVD", m.operand(src, neonScratch), neonScratch)
	m.emit("MUL", neonScratch, m.operand(dst, ""))
}

func (m *neon) loadInt32(dst word, src address) { m.emit("MOVW", m.memory(src), m.operand(dst, "")) }
func (m *neon) label(name string)               { m.text.WriteString(name + ":\n") }
func (m *neon) jump(name string)                { m.emit("B", name) }
func (m *neon) prefetchFar(a address)           { m.emit("PRFM", m.memory(a), "PLDL2KEEP") }
func (m *neon) prefetch(a address)              { m.emit("PRFM", m.memory(a), "PLDL1KEEP") }

func (m *neon) branch(a word, c condition, b word, name string) {
	m.emit("CMP", m.operand(b, neonScratch), m.operand(a, neonAddress))
	m.emit([]string{"BEQ", "BNE", "BLT", "BLE", "BGT", "BGE"}[c], name)
}

func half(v vec, h int, arrangement string) string {
	return fmt.Sprintf("V%d.%s", 2*int(v)+h, arrangement)
}
func pair(v vec) string       { return "[" + half(v, 0, "B16") + ", " + half(v, 1, "B16") + "]" }
func (m *neon) reals() string { return choose(m.single, "S4", "D2") }

func (m *neon) halves() int { return choose(m.narrow, 1, 2) }

func (m *neon) narrowly(body func()) {
	m.narrow = true
	body()
	m.narrow = false
}

func (m *neon) both(op, arrangement string, dst, a, b vec) {
	for h := range m.halves() {
		m.emit(op, half(b, h, arrangement), half(a, h, arrangement), half(dst, h, arrangement))
	}
}

// The vector forms, for four singles, of instructions that Go's assembler lacks.
const (
	encodedFADD = 0x4e20d400
	encodedFSUB = 0x4ea0d400
	encodedFMUL = 0x6e20dc00
)

func (m *neon) encoded(op, d, n, r int) {
	m.emit("WORD", fmt.Sprintf("$%#x", op|choose(m.single, 0, 1<<22)|r<<16|n<<5|d))
}

func (m *neon) encodedBoth(op int, dst, a, b vec) {
	for h := range m.halves() {
		m.encoded(op, 2*int(dst)+h, 2*int(a)+h, 2*int(b)+h)
	}
}

func (m *neon) zero(v vec)               { m.xor(v, v, v) }
func (m *neon) load(v vec, src address)  { m.emit("VLD1", m.memory(src), pair(v)) }
func (m *neon) store(dst address, v vec) { m.emit("VST1", pair(v), m.memory(dst)) }
func (m *neon) vadd(dst, a, b vec)       { m.encodedBoth(encodedFADD, dst, a, b) }
func (m *neon) vsub(dst, a, b vec)       { m.encodedBoth(encodedFSUB, dst, a, b) }
func (m *neon) vmul(dst, a, b vec)       { m.encodedBoth(encodedFMUL, dst, a, b) }
func (m *neon) fma(dst, a, b vec)        { m.both("VFMLA", m.reals(), dst, a, b) }
func (m *neon) fms(dst, a, b vec)        { m.both("VFMLS", m.reals(), dst, a, b) }
func (m *neon) and(dst, a, b vec)        { m.both("VAND", "B16", dst, a, b) }
func (m *neon) xor(dst, a, b vec)        { m.both("VEOR", "B16", dst, a, b) }

func (m *neon) splat(v vec, src address) {
	from := m.memory(src)
	for h := range m.halves() {
		m.emit("VLD1R", from, "["+half(v, h, m.reals())+"]")
	}
}

func (m *neon) swapPairs(dst, src vec) {
	for h := range m.halves() {
		if m.single {
			m.emit("VREV64", half(src, h, "S4"), half(dst, h, "S4"))
		} else {
			m.emit("VEXT", "$8", half(src, h, "B16"), half(src, h, "B16"), half(dst, h, "B16"))
		}
	}
}

func (m *neon) repeatPart(dst, src vec, part int) {
	m.both(fmt.Sprint("VTRN", part+1), m.reals(), dst, src, src)
}

func (m *neon) signBits(v vec) {
	m.zero(v)
	m.emit("MOVD", choose(m.single, "$0x80000000", "$0x8000000000000000"), neonScratch)
	for h := range m.halves() {
		m.emit("VMOV", neonScratch, half(v, h, "D[0]"))
		if m.single {
			m.emit("VMOV", neonScratch, half(v, h, "D[1]"))
		}
	}
}

func (m *neon) sumLanes(v, scratch vec, elementBytes int) {
	x, other := 2*int(v), 2*int(scratch)
	m.encoded(encodedFADD, x, x, x+1)
	for bytes := 8; bytes >= elementBytes; bytes /= 2 {
		m.emit("VEXT", fmt.Sprint("$", bytes), half(v, 0, "B16"), half(v, 0, "B16"), half(scratch, 0, "B16"))
		m.encoded(encodedFADD, x, x, other)
	}
}

var neonMoves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

func (m *neon) loadOne(v vec, src address, bytes int) {
	m.emit(neonMoves[bytes], m.memory(src), fmt.Sprint("F", 2*v))
}

func (m *neon) storeOne(dst address, v vec, bytes int) {
	m.emit(neonMoves[bytes], fmt.Sprint("F", 2*v), m.memory(dst))
}

func (m *neon) reciprocalRoot(v, pivot vec, d address) {
	x, p, precision := fmt.Sprint("F", 2*v), fmt.Sprint("F", 2*pivot), choose(m.single, "S", "D")
	m.loadOne(pivot, d, choose(m.single, 4, 8))
	m.emit("FSQRT"+precision, p, x)
	m.emit("FDIV"+precision, p, x, x)
	for _, h := range []int{1, 0} {
		m.emit("VDUP", half(v, 0, precision+"[0]"), half(v, h, m.reals()))
	}
}

func (m *neon) prepareSpread(state vec, mask, table word) {
	m.shl(mask, 6)
	m.add(mask, table)
	m.load(state, at(mask))
}

func (m *neon) spread(v vec, src address, state vec) {
	m.load(state+1, src)
	for h := range m.halves() {
		m.emit("VTBL", half(state, h, "B16"), pair(state+1), half(v, h, "B16"))
	}
}
