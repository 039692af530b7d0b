// The inner loops that index by column. They check no bounds: a pattern's were checked when it was made, and the callers
// check the other lengths against it.

package crs

import "unsafe"

// at is &x[i].
func at[E any](x []E, i int) *E {
	return (*E)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(x)), uintptr(i)*unsafe.Sizeof(x[0])))
}

// scatter adds a multiple of the entries [k, end) of a matrix to a dense row.
func scatter[T Scalar](sums []T, multiple T, columns []int, values []T, k, end int) {
	for ; k < end; k++ {
		*at(sums, *at(columns, k)) += multiple * *at(values, k)
	}
}

// scatterRows adds multiples of the listed rows of a matrix to a dense row.
func scatterRows[T Scalar](sums []T, rows []int, multiples []T, rowStart, columns []int, values []T) {
	for k, j := range rows {
		scatter(sums, *at(multiples, k), columns, values, *at(rowStart, j), *at(rowStart, j+1))
	}
}

// A multipleOf is a multiple of the entries [first, end) of a matrix.
type multipleOf[T Scalar] struct {
	multiple   T
	first, end int
}

//go:noinline
func scatterParts[T Scalar](sums []T, parts []multipleOf[T], columns []int, values []T) {
	for _, p := range parts {
		scatter(sums, p.multiple, columns, values, p.first, p.end)
	}
}

// scatterAll adds a multiple of each row of a matrix to a dense row.
func scatterAll[T Scalar](sums, multiples []T, rowStart, columns []int, values []T) {
	for i, multiple := range multiples {
		k, end := *at(rowStart, i), *at(rowStart, i+1)
		for ; end-k >= 8; k += 4 { // on short rows, a second loop would only be mispredicted
			c, v := (*[4]int)(unsafe.Pointer(at(columns, k))), (*[4]T)(unsafe.Pointer(at(values, k)))
			*at(sums, c[0]) += multiple * v[0]
			*at(sums, c[1]) += multiple * v[1]
			*at(sums, c[2]) += multiple * v[2]
			*at(sums, c[3]) += multiple * v[3]
		}
		scatter(sums, multiple, columns, values, k, end)
	}
}

// takeRow moves row i out of a dense row, which it leaves zero.
func (a *Matrix[T]) takeRow(i int, sums []T) {
	row := a.values[a.pattern.rowStart[i]:]
	for k, j := range a.pattern.row(i) {
		*at(row, k), *at(sums, j) = *at(sums, j), 0
	}
}

// dotRows sets dst to the products of consecutive rows with x.
func dotRows[T Scalar](dst []T, rowStart, columns []int, values, x []T) {
	for i := range dst {
		var sum T
		for k, end := *at(rowStart, i), *at(rowStart, i+1); k < end; k++ {
			sum += *at(values, k) * *at(x, *at(columns, k))
		}
		dst[i] = sum
	}
}

// sumRows sets dst to a combination of rows of X, with several sums at a time in registers.
func sumRows[T Scalar](dst []T, rows []int, multiples, x []T, stride int) {
	c := 0
	for ; c+8 <= len(dst); c += 8 {
		var s0, s1, s2, s3, s4, s5, s6, s7 T
		for k, j := range rows {
			v, r := *at(multiples, k), (*[8]T)(unsafe.Pointer(at(x, j*stride+c)))
			s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
			s4, s5, s6, s7 = s4+v*r[4], s5+v*r[5], s6+v*r[6], s7+v*r[7]
		}
		d := dst[c : c+8]
		d[0], d[1], d[2], d[3], d[4], d[5], d[6], d[7] = s0, s1, s2, s3, s4, s5, s6, s7
	}
	for ; c+4 <= len(dst); c += 4 {
		var s0, s1, s2, s3 T
		for k, j := range rows {
			v, r := *at(multiples, k), (*[4]T)(unsafe.Pointer(at(x, j*stride+c)))
			s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
		}
		dst[c], dst[c+1], dst[c+2], dst[c+3] = s0, s1, s2, s3
	}
	for ; c < len(dst); c++ {
		var s T
		for k, j := range rows {
			s += *at(multiples, k) * *at(x, j*stride+c)
		}
		dst[c] = s
	}
}

// addToRows adds multiples of x to rows of dst, with a part of x at a time in registers.
func addToRows[T Scalar](dst []T, rows []int, multiples, x []T, stride int) {
	c := 0
	for ; c+8 <= len(x); c += 8 {
		s := x[c : c+8]
		x0, x1, x2, x3, x4, x5, x6, x7 := s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
		for k, j := range rows {
			v, r := *at(multiples, k), (*[8]T)(unsafe.Pointer(at(dst, j*stride+c)))
			r[0] += v * x0
			r[1] += v * x1
			r[2] += v * x2
			r[3] += v * x3
			r[4] += v * x4
			r[5] += v * x5
			r[6] += v * x6
			r[7] += v * x7
		}
	}
	for ; c+4 <= len(x); c += 4 {
		x0, x1, x2, x3 := x[c], x[c+1], x[c+2], x[c+3]
		for k, j := range rows {
			v, r := *at(multiples, k), (*[4]T)(unsafe.Pointer(at(dst, j*stride+c)))
			r[0] += v * x0
			r[1] += v * x1
			r[2] += v * x2
			r[3] += v * x3
		}
	}
	for ; c < len(x); c++ {
		x0 := x[c]
		for k, j := range rows {
			*at(dst, j*stride+c) += *at(multiples, k) * x0
		}
	}
}
