// Package levels factors with threshold pivoting on a device that runs batches: as L D L' or, for a general matrix, L D U.
//
// The fronts of one level go together. A front is a square in a workspace, whose rows never move: steps try its fully
// summed rows 32 at a time, a search tries those that failed with any partner, and the rest are delayed to the parent. So
// only counts come back to the host, which sizes the next level from them. A front that fits in shared memory is searched
// whole by one block. The subtrees of such fronts are the low levels, by height; the rest follow from the deepest up.
//
// The operations are kept. A refactorization queues them all at once, the low levels as a few launches in which each front
// waits only for its children. The device halts at the first count that differs, from where they are planned anew.
// Either way the pivots and the bits follow from the values alone.
package levels

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/gpu/cuda"
	"github.com/tacho-solver/tacho/internal/gpu/rounds"
	"github.com/tacho-solver/tacho/internal/method/frontal"
)

// A Front is a supernode as pivoting leaves it. As assembled, its rows are those that it has Inherited, then its own
// pivots of the analysis, which make it Summed, then the later ones. A place in that order is a row's origin.
// A side is its rows or, in LU, its columns; LU factors the transpose. Rows are labelled by their pivots in the analysis.
type Front struct {
	// Square is the Size x Size matrix by columns; the two factors of its updates, of Summed columns each; inv(D) as
	// two vectors; a progress; and for each side the vectors alive, labels, queue and order.
	Square cuda.Pointer
	Panel  cuda.Pointer // for each side, the K columns of its unit triangle, in the order of the pivots
	Update cuda.Pointer // M x M, the delayed rows first; if it is symmetric, its packed lower triangle
	Labels cuda.Pointer // for each side, the labels and then the origins of the Summed rows, in the order of the pivots

	Rel    int64 // its start in the tree's Rel
	Vector int64 // that of its M rows in the workspace of a solve

	Own, Inherited, Summed, Size int32 // Own is its first label
	First, K, M                  int32 // it has taken K pivots, from number First on; K is -1 until that is known
	Child, Children              int32 // a range of the array Children
	_                            int32
}

// A Child is a front, with the origin of its first delayed row in its parent.
type Child struct{ Front, Offset int32 }

// A Status is what the host reads after a factorization.
type Status struct {
	Halt     uint32 // the Serial of the last operation that is to run
	Ticket   uint32
	Zeros    uint32 // pivots
	Doubtful uint32 // not zero if a pivot may have missed its sign
	// The sizes of inv(D), as the bits of doubles: the least on its diagonal, and the most anywhere.
	Least, Most uint64
}

func (f *Front) delayed() int32 { return f.Summed - f.K }

// A progress is the counts of a front that is under way.
type progress struct {
	taken   int32
	earlier int32 // the pivots before the latest step, or before the search
	left    int32 // the rows that this pass has queued for the next
	_       [5]int32
}

// Arrays are what every kernel gets.
type Arrays struct {
	Fronts, Children, Rel, Columns, Perm, EntryStart, Entries cuda.Pointer
	Values, Powers, Scales, Signs                             cuda.Pointer // Scales by sides and rows of A
	Inverse, Coupling                                         cuda.Pointer // by pivots
	Reached                                                   cuda.Pointer // with Signs, by labels: the pivots before any replacement
	Places                                                    cuda.Pointer // by sides and rows of A: their rows in the vectors; zero if those are the same
	Pivots                                                    cuda.Pointer // by sides: their rows of A
	Taken                                                     cuda.Pointer // by fronts: their pivots so far, or -1 after an overflow
	Done                                                      cuda.Pointer // by fronts: the last Epoch in which Whole has finished them
	Status                                                    cuda.Pointer

	Limit, Regularization, Floor float64 // Limit bounds the entries of L
	N                            int64
	Form                         int32
	Side, Probed                 int32  // of a sweep
	Serial, Epoch                uint32 // of the operation, and of the refactorization
}

func (a *Arrays) isSymmetric() bool { return frontal.Form(a.Form) != frontal.General }

// Sides returns the number of triangles.
func (a *Arrays) Sides() int32 {
	if a.isSymmetric() {
		return 1
	}
	return 2
}

// A Kind is an operation of the device, on [rounds.Job]s.
type Kind uint8

// The operations, in the order of a front's life.
const (
	Whole    Kind = iota // all from Assemble to Finish, once the children from number Column on are done; it only counts while K is -1
	Assemble             // sum the children's updates
	Scatter              // add A's entries
	Step                 // try the Width rows from Column on of the queue, which was Depth long at the start of the pass
	Update               // take that step from the other fully summed rows; the first Depth blocks hold their columns
	Search               // try the Depth rows that are left
	Finish               // store the pivots in Width blocks, of which Depth form the update
	Judge                // complete the Status; it has no jobs
	Kinds
)

// An Op is one launch.
type Op struct {
	Kind                   Kind
	Threads, Blocks, Count int
	SharedBytes            int
	Jobs                   cuda.Pointer
	// One that runs Beside the next waits for those before it. One that Joins waits for that.
	Beside, Joins bool
}

// Memory is that of a device. All but Do are called within Do, which returns their first error.
type Memory interface {
	Do(body func()) error
	// Fail is [cuda.Device.Fail].
	Fail(err error) bool
	// Room returns the bytes that the device can still hold.
	Room() int64
	// Allocate returns memory that lasts until Release. That on the host is reached over the bus.
	Allocate(bytes int64, onHost bool) cuda.Pointer
	Release()
	// Put and Get wait for the device. They are a part of the computation, and an Upload is a transfer.
	Put(dst cuda.Pointer, src []byte)
	Get(dst []byte, src cuda.Pointer)
	Upload(dst cuda.Pointer, src []byte)
}

// A Machine runs the operations: a gpufactor.Machine, or a [Host].
type Machine[T crs.Scalar] interface {
	Memory
	// SharedBytes returns the most that a block of Whole may have.
	SharedBytes() int64
	Launch(a Arrays, op Op)
	// Prepare readies the solves of a factor that has been planned anew.
	Prepare(a Arrays, s rounds.Sweeps)
	// Solve goes forward on the side of the arrays, and backward on the other. X is B, or apart from it.
	Solve(ctx context.Context, a Arrays, s rounds.Sweeps, x, b crs.Dense[T]) (finite bool)
}
