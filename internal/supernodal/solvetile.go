package supernodal

// Substitution with the triangle where a strip meets the diagonal. Its rows are stride apart, and its diagonal holds
// reciprocals. Up to eight rows are written out: loops so short are mispredicted, and keep no unknown in a register.

import "github.com/tacho-solver/tacho/internal/scalar"

const writtenRows = 8

// solveTransposedTile sets y = inv(U')y, without conjugating.
func solveTransposedTile[T scalar.Number](y, u []T, stride int) {
	if len(y) > writtenRows {
		head, rest := y[:writtenRows], y[writtenRows:]
		solveTransposedTile(head, u, stride)
		for i, solved := range head {
			for c, entry := range u[i*stride+writtenRows:][:len(rest)] {
				rest[c] -= entry * solved
			}
		}
		y, u = rest, u[writtenRows*(stride+1):]
	}
	n := len(y)
	u0 := u[:n]
	y0 := y[0] * u0[0]
	if y[0] = y0; n <= 1 {
		return
	}
	u1 := u[stride:][:n]
	y1 := (y[1] - u0[1]*y0) * u1[1]
	if y[1] = y1; n <= 2 {
		return
	}
	u2 := u[2*stride:][:n]
	y2 := (y[2] - u0[2]*y0 - u1[2]*y1) * u2[2]
	if y[2] = y2; n <= 3 {
		return
	}
	u3 := u[3*stride:][:n]
	y3 := (y[3] - u0[3]*y0 - u1[3]*y1 - u2[3]*y2) * u3[3]
	if y[3] = y3; n <= 4 {
		return
	}
	u4 := u[4*stride:][:n]
	y4 := (y[4] - u0[4]*y0 - u1[4]*y1 - u2[4]*y2 - u3[4]*y3) * u4[4]
	if y[4] = y4; n <= 5 {
		return
	}
	u5 := u[5*stride:][:n]
	y5 := (y[5] - u0[5]*y0 - u1[5]*y1 - u2[5]*y2 - u3[5]*y3 - u4[5]*y4) * u5[5]
	if y[5] = y5; n <= 6 {
		return
	}
	u6 := u[6*stride:][:n]
	y6 := (y[6] - u0[6]*y0 - u1[6]*y1 - u2[6]*y2 - u3[6]*y3 - u4[6]*y4 - u5[6]*y5) * u6[6]
	if y[6] = y6; n <= 7 {
		return
	}
	u7 := u[7*stride:][:n]
	y[7] = (y[7] - u0[7]*y0 - u1[7]*y1 - u2[7]*y2 - u3[7]*y3 - u4[7]*y4 - u5[7]*y5 - u6[7]*y6) * u7[7]
}

// solveTile sets x = inv(U)x.
func solveTile[T scalar.Number](x, u []T, stride int) {
	if len(x) > writtenRows {
		rest := x[writtenRows:]
		solveTile(rest, u[writtenRows*(stride+1):], stride)
		x = x[:writtenRows]
		for i, sum := range x {
			for c, entry := range u[i*stride+writtenRows:][:len(rest)] {
				sum -= entry * rest[c]
			}
			x[i] = sum
		}
	}
	var s0, s1, s2, s3, s4, s5, s6 T // each row's sum over the columns that are solved
	switch len(x) {
	case 8:
		v := x[7] * u[7*stride+7]
		x[7] = v
		s6, s5, s4, s3 = u[6*stride+7]*v, u[5*stride+7]*v, u[4*stride+7]*v, u[3*stride+7]*v
		s2, s1, s0 = u[2*stride+7]*v, u[stride+7]*v, u[7]*v
		fallthrough
	case 7:
		v := (x[6] - s6) * u[6*stride+6]
		x[6] = v
		s5, s4, s3, s2 = s5+u[5*stride+6]*v, s4+u[4*stride+6]*v, s3+u[3*stride+6]*v, s2+u[2*stride+6]*v
		s1, s0 = s1+u[stride+6]*v, s0+u[6]*v
		fallthrough
	case 6:
		v := (x[5] - s5) * u[5*stride+5]
		x[5] = v
		s4, s3, s2, s1 = s4+u[4*stride+5]*v, s3+u[3*stride+5]*v, s2+u[2*stride+5]*v, s1+u[stride+5]*v
		s0 = s0 + u[5]*v
		fallthrough
	case 5:
		v := (x[4] - s4) * u[4*stride+4]
		x[4] = v
		s3, s2, s1, s0 = s3+u[3*stride+4]*v, s2+u[2*stride+4]*v, s1+u[stride+4]*v, s0+u[4]*v
		fallthrough
	case 4:
		v := (x[3] - s3) * u[3*stride+3]
		x[3] = v
		s2, s1, s0 = s2+u[2*stride+3]*v, s1+u[stride+3]*v, s0+u[3]*v
		fallthrough
	case 3:
		v := (x[2] - s2) * u[2*stride+2]
		x[2] = v
		s1, s0 = s1+u[stride+2]*v, s0+u[2]*v
		fallthrough
	case 2:
		v := (x[1] - s1) * u[stride+1]
		x[1] = v
		s0 = s0 + u[1]*v
		fallthrough
	case 1:
		x[0] = (x[0] - s0) * u[0]
	}
}
