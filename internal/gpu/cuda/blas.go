package cuda

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// A Matrix is on the device, by columns.
type Matrix struct {
	Data       Pointer
	Stride     int
	Transposed bool
}

func (m Matrix) operation() uintptr {
	if m.Transposed {
		return 1
	}
	return 0
}

func routine[T scalar.Real](single, double string) string {
	if scalar.IsSingle[T]() {
		return single
	}
	return double
}

const lowerTriangle = 0

// Gemm queues C = alpha A B + beta C, where C is m x n and the sums have k terms.
func Gemm[T scalar.Real](s *Stream, m, n, k int, alpha T, a, b Matrix, beta T, c Matrix) {
	s.device.blas(routine[T]("cublasSgemm_v2", "cublasDgemm_v2"), s.blas, a.operation(), b.operation(), uintptr(m), uintptr(n), uintptr(k),
		uintptr(unsafe.Pointer(&alpha)), uintptr(a.Data), uintptr(a.Stride), uintptr(b.Data), uintptr(b.Stride),
		uintptr(unsafe.Pointer(&beta)), uintptr(c.Data), uintptr(c.Stride))
}

// Syrk queues C = alpha A A' + beta C on the lower triangle of C, which is n x n.
func Syrk[T scalar.Real](s *Stream, n, k int, alpha T, a Matrix, beta T, c Matrix) {
	s.device.blas(routine[T]("cublasSsyrk_v2", "cublasDsyrk_v2"), s.blas, lowerTriangle, a.operation(), uintptr(n), uintptr(k),
		uintptr(unsafe.Pointer(&alpha)), uintptr(a.Data), uintptr(a.Stride), uintptr(unsafe.Pointer(&beta)), uintptr(c.Data), uintptr(c.Stride))
}

// TrsmRight queues B = B inv(L), where B is m x n and L is stored as a lower triangle. By rows, that is B = inv(U) B.
func TrsmRight[T scalar.Real](s *Stream, m, n int, l, b Matrix) {
	const rightSide, ownDiagonal = 1, 0
	var one T = 1
	s.device.blas(routine[T]("cublasStrsm_v2", "cublasDtrsm_v2"), s.blas, rightSide, lowerTriangle, l.operation(), ownDiagonal, uintptr(m), uintptr(n),
		uintptr(unsafe.Pointer(&one)), uintptr(l.Data), uintptr(l.Stride), uintptr(b.Data), uintptr(b.Stride))
}
