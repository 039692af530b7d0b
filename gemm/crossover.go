package gemm

// Which BLAS calls an Engine does faster than gonum.
//
// gonum calls one vector routine for each entry of A or, where both operands lie along the inner dimension, of the
// result, and it skips the zeros of A. An Engine first builds a schedule, which costs as much as two hundred such calls,
// and packs an operand, which pays only if enough rows reuse it. The bounds lie a little past the crossovers of
// BenchmarkBLASAgainstGonum.

import "gonum.org/v1/gonum/blas"

func gemmPays(tA, tB blas.Transpose, m, n, k int) bool {
	if tA == blas.NoTrans && tB != blas.NoTrans {
		return min(m, n) >= 16 && m*n >= 768 && k >= 4
	}
	return m >= 8 && k >= 4 && m*k >= 512
}

func syrkPays(t blas.Transpose, n, k int) bool {
	if t == blas.NoTrans {
		return n >= 64 || n >= 32 && k >= 128
	}
	return n >= 16 && k >= 32
}

func trsmPays(s blas.Side, m, n int) bool {
	if s == blas.Left {
		return m >= 64 || m >= 16 && n >= 256
	}
	return m >= 32 && n >= 16
}

// mostlyZero samples a matrix that is not empty, or the triangle ul of it.
func mostlyZero(ul blas.Uplo, t blas.Transpose, rows, cols int, a []float64, stride int) bool {
	const samples, enough = 32, 4
	if t != blas.NoTrans {
		rows, cols = cols, rows
	}
	nonzeros := 0
	for s := uint32(1); s <= samples && nonzeros < enough; s++ {
		// Multiples of two unrelated fractions of 2^32 spread evenly over the square.
		i, j := int(uint64(s*0xc13fa9a9)*uint64(rows)>>32), int(uint64(s*0x91e10da5)*uint64(cols)>>32)
		if ul == blas.Upper && i > j || ul == blas.Lower && i < j {
			i, j = j, i
		}
		if at := i*stride + j; 0 <= at && at < len(a) && a[at] != 0 {
			nonzeros++
		}
	}
	return nonzeros < enough
}
