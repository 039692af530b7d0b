package refine

import "errors"

// ErrOverflow is the one error, under several public names, of a solution that is too large for its type.
var ErrOverflow = errors.New("the solution is not finite: it overflows")
