package crs

// SetScaled sets the receiver to diag(rows) X diag(cols), on the pattern of X. A nil scale is the identity.
// The two scales of an entry are multiplied first, so that equal ones keep a symmetric matrix so, to the bit.
func (a *Matrix[T]) SetScaled(rows []T, x *Matrix[T], cols []T, threads int) error {
	if err := present(a, x); err != nil {
		return err
	}
	p := x.pattern
	if rows != nil && len(rows) != p.rows {
		return shapeErrorf("%d scales were given for %d rows", len(rows), p.rows)
	}
	if cols != nil && len(cols) != p.cols {
		return shapeErrorf("%d scales were given for %d columns", len(cols), p.cols)
	}
	if err := a.adopt(p); err != nil {
		return err
	}
	dst := a.values
	spread(threadsFor(threads, p.NNZ()), p.rows, scaleJob[T]{p, dst, apartOrSame(dst, x.values), apart(dst, rows), apart(dst, cols)})
	return nil
}

type scaleJob[T Scalar] struct {
	p                  *Pattern
	dst, x, rows, cols []T
}

func (s scaleJob[T]) run(_, lo, hi int) {
	start := s.p.rowStart
	if s.rows == nil && s.cols == nil {
		copy(s.dst[start[lo]:start[hi]], s.x[start[lo]:])
		return
	}
	for i := lo; i < hi; i++ {
		columns := s.p.row(i)
		dst, x, cols := s.dst[start[i]:][:len(columns)], s.x[start[i]:][:len(columns)], s.cols
		switch {
		case cols == nil:
			r := s.rows[i]
			for k := range dst {
				dst[k] = r * x[k]
			}
		case s.rows == nil:
			for k, j := range columns {
				dst[k] = cols[j] * x[k]
			}
		default:
			r := s.rows[i]
			for k, j := range columns {
				dst[k] = r * cols[j] * x[k]
			}
		}
	}
}
