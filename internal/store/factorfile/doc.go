// Package factorfile writes and reads saved factors.
//
// A file holds nothing of a CPU's vector length or of the tuning of a release, and every byte is under a checksum.
// A reader allocates only for bytes that exist, and checks every index before a kernel sees it.
//
// # Version 1
//
// A file is a sequence of parts, without padding. Each is followed by the CRC-32C of its bytes, as a uint32. Numbers are
// little-endian, and a complex number is its real part and then its imaginary part. Indices count from 0.
//
// The first part is the same in every version: the 8 bytes \x89TACHOF\n, and the version as a uint32. The second is the header,
// of 84 bytes:
//
//	uint8            method: 1 is P A P' = U'U, and 2 is S P A P' S = U'DU
//	2 uint8          the types T of the matrix and F of the factor: 1 float32, 2 float64, 3 complex64, 4 complex128. F is T,
//	                 or its single precision
//	uint8            the triangle that stands for the matrix: 0 both, 1 lower, 2 upper
//	uint64           the bytes of the whole file
//	5 uint64         the rows n, the matrix's entries e, the supernodes s, their later columns c, and the units u
//	uint64, float64  nnz_l and flops
//	2 uint64         the delays, and the replaced pivots
//
// Each array that follows is a part:
//
//	n+1 int64  where each row of the matrix starts
//	e int32    its columns, ascending in each row
//	e T        its values
//	n int32    P: entry k is the row of A that is pivot k
//	s+1 int32  each supernode's first pivot. A supernode may have none
//	s int32    each supernode's parent, or -1. The supernodes are in postorder
//	s+1 int64  where each supernode's later columns start in the next array
//	c int32    the place of each later column in the parent's front. A front is a supernode's pivots, then its later columns
//	u int32    the tasks of a solve, which cover the supernodes in order: the number of supernodes in a batch of whole
//	           subtrees, or 0 for one supernode above the batches
//	n F        method 2 only: the diagonal of S, by pivots
//	n F        method 2 only: the diagonal of inv(D)
//	n F        method 2 only: entry (k, k+1) of inv(D), which is zero unless k starts a 2 x 2 pivot
//
// Last come the rows of U in order, in F, each from its diagonal to the end of its supernode's front. The diagonal entry is
// stored as its reciprocal. These rows are cut into parts, so that they load in parallel: a part ends with the row that brings
// it to 65,536 entries or more, or with the last row.
//
// # Version 2
//
// Method 4 is LDL' of a complex symmetric matrix. It is laid out as method 2, and nothing in it is conjugated.
//
// Method 3 is LU. The header and the matrix are those of version 1, where s counts the diagonal blocks, c the steps, and u the
// fronts. The unknowns lie in n slots. A solve puts each entry of b, over its pivot, in a slot; takes each step x[to] -= value
// x[from] in order; and reads the solution from the slots.
//
//	2 arrays of n int32       the row of A, and the column, of each slot
//	n int32                   the slots in the order of elimination
//	s int32                   where each block ends
//	2 arrays of n float64     the scaling that judged the pivots: of each row of A, and of each slot
//	n F                       the reciprocal of each slot's pivot
//	2 arrays of c int32; c F  the steps: to, from and value
//
// Then come the fronts, in the order of their slots. Each is a block B, with R B C = L D U in the order of its pivots, which a
// solve inverts on the block's slots after so many steps. Those slots have a pivot of 1. A front starts with 6 int64: that
// number of steps, its first slot, and its n, s, c and u. Then come U and the transpose of L, each as a factor of method 2 from
// its permutation to its last group, without the couplings. U has the permutation of the columns and C; L has that of the rows
// and R. Both have D, and their trees differ only in the permutation and the supernodes' columns.
package factorfile
