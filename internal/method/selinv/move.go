package selinv

import (
	"unsafe"

	"github.com/tacho-solver/tacho/internal/sys/scalar"
)

// These loops move single entries, and bound the inversion wherever supernodes are narrow. They check no bounds.

// lines is how many rows or columns share one pass over the other index.
const lines = 4

// offsets place entry (i, j) of a block at rows[i] + columns[j].
type offsets struct{ rows, columns []int }

func (o offsets) transposed() offsets { return offsets{o.columns, o.rows} }

func at[T scalar.Number](base *T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(base), i*int(unsafe.Sizeof(*base))))
}

// move copies a block, or its conjugate. It runs down the columns, as a strip lies in memory, unless they are short.
func move[T scalar.Number](dst []T, to offsets, src []T, from offsets, conjugate bool) {
	if len(from.rows) < min(2*lines, len(from.columns)) {
		to, from = to.transposed(), from.transposed()
	}
	d, s, j := &dst[0], &src[0], 0
	for ; j+lines <= len(from.columns); j += lines {
		moveLines(d, (*[lines]int)(to.columns[j:]), to.rows, s, (*[lines]int)(from.columns[j:]), from.rows)
	}
	for ; j < len(from.columns); j++ {
		d0, s0 := at(d, to.columns[j]), at(s, from.columns[j])
		for i, row := range from.rows {
			*at(d0, to.rows[i]) = *at(s0, row)
		}
	}
	if !conjugate || !scalar.IsComplex[T]() {
		return
	}
	if scalar.IsSingle[T]() {
		negateImaginary(scalar.Parts[float32](dst), to)
	} else {
		negateImaginary(scalar.Parts[float64](dst), to)
	}
}

func moveLines[T scalar.Number](dst *T, dstLines *[lines]int, to []int, src *T, srcLines *[lines]int, from []int) {
	d0, d1, d2, d3 := at(dst, dstLines[0]), at(dst, dstLines[1]), at(dst, dstLines[2]), at(dst, dstLines[3])
	s0, s1, s2, s3 := at(src, srcLines[0]), at(src, srcLines[1]), at(src, srcLines[2]), at(src, srcLines[3])
	to = to[:len(from)]
	for i, p := range from {
		q := to[i]
		*at(d0, q), *at(d1, q), *at(d2, q), *at(d3, q) = *at(s0, p), *at(s1, p), *at(s2, p), *at(s3, p)
	}
}

func negateImaginary[R scalar.Real](parts []R, o offsets) {
	for _, j := range o.columns {
		for _, i := range o.rows {
			parts[2*(i+j)+1] = -parts[2*(i+j)+1]
		}
	}
}

// mirror sets the lower triangle of a Hermitian block from its upper one.
func mirror[T scalar.Number](data []T, o offsets) {
	for lo := 0; lo < len(o.rows); lo += lines {
		hi := min(len(o.rows), lo+lines)
		move(data, offsets{o.columns[:lo], o.rows[lo:hi]}, data, offsets{o.rows[:lo], o.columns[lo:hi]}, true)
		for i := lo + 1; i < hi; i++ {
			for j := lo; j < i; j++ {
				data[o.rows[i]+o.columns[j]] = scalar.Conj(data[o.rows[j]+o.columns[i]])
			}
		}
	}
}

// adjoint sets dst to the conjugate transpose of the rows x columns block src. Both are by rows, with one stride.
func adjoint[T scalar.Number](dst, src []T, stride, rows, columns int) {
	d, s, i := &dst[0], &src[0], 0
	for ; i+lines <= rows; i += lines {
		s0, s1, s2, s3 := at(s, i*stride), at(s, (i+1)*stride), at(s, (i+2)*stride), at(s, (i+3)*stride)
		for j := range columns {
			row := (*[lines]T)(unsafe.Pointer(at(d, j*stride+i)))
			row[0], row[1], row[2], row[3] = *at(s0, j), *at(s1, j), *at(s2, j), *at(s3, j)
		}
	}
	for ; i < rows; i++ {
		for j, x := range src[i*stride:][:columns] {
			*at(d, j*stride+i) = x
		}
	}
	if scalar.IsComplex[T]() {
		for j := range columns {
			scalar.Conjugate(dst[j*stride:][:rows])
		}
	}
}

// pick sets dst to the given rows and columns of src. Both are by rows.
func pick[T scalar.Number](dst []T, dstStride int, src []T, srcStride int, rows []int32, columns []int) {
	d, s, i := unsafe.SliceData(dst), &src[0], 0
	for ; i+lines <= len(rows); i += lines {
		pickLines(at(d, i*dstStride), dstStride, s, srcStride, (*[lines]int32)(rows[i:]), columns)
	}
	for ; i < len(rows); i++ {
		d0, s0 := at(d, i*dstStride), at(s, int(rows[i])*srcStride)
		for j, column := range columns {
			*at(d0, j) = *at(s0, column)
		}
	}
}

func pickLines[T scalar.Number](d0 *T, dstStride int, src *T, srcStride int, rows *[lines]int32, columns []int) {
	d1, d2, d3 := at(d0, dstStride), at(d0, 2*dstStride), at(d0, 3*dstStride)
	s0, s1 := at(src, int(rows[0])*srcStride), at(src, int(rows[1])*srcStride)
	s2, s3 := at(src, int(rows[2])*srcStride), at(src, int(rows[3])*srcStride)
	for j, p := range columns {
		*at(d0, j), *at(d1, j), *at(d2, j), *at(d3, j) = *at(s0, p), *at(s1, p), *at(s2, p), *at(s3, p)
	}
}
