// Package cluster factors and solves a Hermitian positive definite system on the ranks of an MPI job, so that no rank
// holds the whole factor. It loads the user's MPI library at run time, and needs no cgo.
//
// Start the program under mpiexec, and call [Run] once. Rank 0 has the matrix and the vectors, and uses a [Factor] as it
// would a [cholesky.Factor]; the other ranks serve it. For one input and number of ranks, the results are the same to
// the bit on any number of threads.
package cluster
