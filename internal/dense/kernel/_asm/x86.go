package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// x86 emits AVX2 or, if wide, AVX-512 through avo.
type x86 struct {
	wide, single, narrow bool
	frame                []operand.Mem
}

var (
	avo *build.Context // of the file that is being generated

	x86Registers = [registerCount]reg.Register{reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15}
	x86Args      = reg.RDI
	x86Scratch   = reg.RAX
)

func (m *x86) vectorBytes() int { return choose(m.wide, 64, 32) }
func (m *x86) vectors() int     { return choose(m.wide, 32, 16) }

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func (m *x86) begin(name string, realBytes int) {
	m.single, m.frame = realBytes == 4, nil
	avo.Function(name)
	avo.Attributes(build.NOSPLIT)
	avo.SignatureExpr("func(args *byte)")
	avo.Load(avo.Param("args"), x86Args)
}

func (m *x86) ret() {
	avo.VZEROUPPER()
	avo.RET()
}

func (m *x86) operand(w word) operand.Op {
	switch w.kind {
	case inRegister:
		return x86Registers[w.value]
	case inFrame:
		for len(m.frame) <= w.value {
			m.frame = append(m.frame, avo.AllocLocal(8))
		}
		return m.frame[w.value]
	case inArgs:
		return operand.Mem{Base: x86Args, Disp: w.value}
	}
	return operand.I32(w.value)
}

func (m *x86) memory(a address) operand.Mem {
	mem := operand.Mem{Base: x86Registers[a.base.value], Disp: a.offset}
	if a.index.kind != absent {
		mem.Index, mem.Scale = x86Registers[a.index.value], uint8(a.scale)
	}
	return mem
}

func sized(v vec, bytes int) reg.Register {
	spec := map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[bytes]
	return reg.Vector.Lookup(reg.Index(v), spec)
}

func (m *x86) reg(v vec) reg.Register { return sized(v, choose(m.narrow, 16, m.vectorBytes())) }

func (m *x86) narrowly(body func()) {
	m.narrow = true
	body()
	m.narrow = false
}

// beside returns src in a form that can meet dst in one instruction, which takes one memory operand at most.
func (m *x86) beside(dst, src word) operand.Op {
	if operand.IsMem(m.operand(dst)) && operand.IsMem(m.operand(src)) {
		avo.MOVQ(m.operand(src), x86Scratch)
		return x86Scratch
	}
	return m.operand(src)
}

func (m *x86) mov(dst, src word)       { avo.MOVQ(m.beside(dst, src), m.operand(dst)) }
func (m *x86) add(dst, src word)       { avo.ADDQ(m.beside(dst, src), m.operand(dst)) }
func (m *x86) sub(dst, src word)       { avo.SUBQ(m.beside(dst, src), m.operand(dst)) }
func (m *x86) keep(dst word, mask int) { avo.ANDQ(operand.I32(mask), m.operand(dst)) }
func (m *x86) shr(dst word, bits int)  { avo.SHRQ(operand.U8(bits), m.operand(dst)) }
func (m *x86) shl(dst word, bits int)  { avo.SHLQ(operand.U8(bits), m.operand(dst)) }

func (m *x86) mul(dst, src word) {
	if src.kind == constant {
		avo.IMUL3Q(m.operand(src), m.operand(dst), m.operand(dst))
		return
	}
	avo.IMULQ(m.operand(src), m.operand(dst))
}

func (m *x86) loadInt32(dst word, src address) { avo.MOVLQSX(m.memory(src), m.operand(dst)) }
func (m *x86) label(name string)               { avo.Label(name) }
func (m *x86) jump(name string)                { avo.JMP(operand.LabelRef(name)) }
func (m *x86) prefetchFar(a address)           { avo.PREFETCHT1(m.memory(a)) }
func (m *x86) prefetch(a address)              { avo.PREFETCHT0(m.memory(a)) }

func (m *x86) branch(a word, c condition, b word, name string) {
	avo.CMPQ(m.operand(a), m.beside(a, b))
	[]func(operand.Op){avo.JEQ, avo.JNE, avo.JLT, avo.JLE, avo.JGT, avo.JGE}[c](operand.LabelRef(name))
}

type instruction = func(...operand.Op)

func (m *x86) arithmetic(single, double instruction, dst, a, b vec) {
	choose(m.single, single, double)(m.reg(b), m.reg(a), m.reg(dst))
}

func (m *x86) zero(v vec)               { m.xor(v, v, v) }
func (m *x86) load(v vec, src address)  { avo.VMOVUPS(m.memory(src), m.reg(v)) }
func (m *x86) store(dst address, v vec) { avo.VMOVUPS(m.reg(v), m.memory(dst)) }
func (m *x86) vadd(dst, a, b vec)       { m.arithmetic(avo.VADDPS, avo.VADDPD, dst, a, b) }
func (m *x86) vsub(dst, a, b vec)       { m.arithmetic(avo.VSUBPS, avo.VSUBPD, dst, a, b) }
func (m *x86) vmul(dst, a, b vec)       { m.arithmetic(avo.VMULPS, avo.VMULPD, dst, a, b) }
func (m *x86) fma(dst, a, b vec)        { m.arithmetic(avo.VFMADD231PS, avo.VFMADD231PD, dst, a, b) }
func (m *x86) fms(dst, a, b vec)        { m.arithmetic(avo.VFNMADD231PS, avo.VFNMADD231PD, dst, a, b) }
func (m *x86) and(dst, a, b vec)        { m.arithmetic(avo.VANDPS, avo.VANDPD, dst, a, b) }
func (m *x86) xor(dst, a, b vec)        { m.arithmetic(avo.VXORPS, avo.VXORPD, dst, a, b) }

func (m *x86) splat(v vec, src address) {
	choose(m.single, avo.VBROADCASTSS, choose(m.narrow, avo.VMOVDDUP, avo.VBROADCASTSD))(m.memory(src), m.reg(v))
}

func moveOne(elementBytes int) instruction {
	return map[int]instruction{4: avo.VMOVSS, 8: avo.VMOVSD, 16: avo.VMOVUPS}[elementBytes]
}

func (m *x86) loadOne(v vec, src address, bytes int)  { moveOne(bytes)(m.memory(src), sized(v, 16)) }
func (m *x86) storeOne(dst address, v vec, bytes int) { moveOne(bytes)(sized(v, 16), m.memory(dst)) }

func (m *x86) permute(single, double operand.U8, dst, src vec) {
	if !m.single && !m.wide {
		double &= 15
	}
	choose(m.single, avo.VPERMILPS, avo.VPERMILPD)(choose(m.single, single, double), m.reg(src), m.reg(dst))
}

func (m *x86) swapPairs(dst, src vec) { m.permute(0b10_11_00_01, 0x55, dst, src) }

func (m *x86) repeatPart(dst, src vec, part int) {
	m.permute(operand.U8(0b10_10_00_00+part*0b01_01_01_01), operand.U8(part*0xff), dst, src)
}

func (m *x86) signBits(v vec) {
	x := sized(v, 16)
	avo.MOVQ(choose(m.single, operand.U64(1<<31), operand.U64(1<<63)), x86Scratch)
	avo.VMOVQ(x86Scratch, x)
	avo.VPBROADCASTQ(x, m.reg(v))
	if !m.single {
		avo.VPSRLDQ(operand.U8(8), sized(v, 32), sized(v, 32))
		if m.wide {
			avo.VINSERTF64X4(operand.U8(1), sized(v, 32), m.reg(v), m.reg(v))
		}
	}
}

func (m *x86) sumLanes(v, scratch vec, elementBytes int) {
	add := choose(m.single, avo.VADDPS, avo.VADDPD)
	if m.wide {
		avo.VEXTRACTF64X4(operand.U8(1), m.reg(v), sized(scratch, 32))
		add(sized(scratch, 32), sized(v, 32), sized(v, 32))
	}
	x, other := sized(v, 16), sized(scratch, 16)
	avo.VEXTRACTF128(operand.U8(1), sized(v, 32), other)
	add(other, x, x)
	for half := 8; half >= elementBytes; half /= 2 {
		avo.VPSRLDQ(operand.U8(half), x, other)
		add(other, x, x)
	}
}

func (m *x86) reciprocalRoot(v, pivot vec, d address) {
	x, p := sized(v, 16), sized(pivot, 16)
	m.loadOne(pivot, d, choose(m.single, 4, 8))
	choose(m.single, avo.VSQRTSS, avo.VSQRTSD)(p, p, x)
	choose(m.single, avo.VDIVSS, avo.VDIVSD)(p, x, x)
	choose(m.single, avo.VBROADCASTSS, avo.VBROADCASTSD)(x, m.reg(v))
}

func (m *x86) prepareSpread(state vec, mask, table word) {
	if m.wide {
		avo.KMOVW(x86Registers[mask.value].(reg.GP).As32(), reg.K1)
		return
	}
	m.shl(mask, 6)
	m.add(mask, table)
	m.load(state, at(mask))
	m.load(state+1, at(mask).plus(32))
}

func (m *x86) spread(v vec, src address, state vec) {
	if m.wide {
		m.load(v, src)
		avo.VEXPANDPS_Z(m.reg(v), reg.K1, m.reg(v))
		return
	}
	avo.VPERMPS(m.memory(src), m.reg(state), m.reg(v))
	m.and(v, v, state+1)
}
