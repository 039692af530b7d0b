// Package cluster factors and solves on the ranks of an MPI job, by any method, so that no rank holds the whole factor.
// It finds the user's MPI library at run time, and needs no cgo.
//
// A program that runs MPI itself calls [Join] on every rank, each with its own rows, and only the matrix's pattern is
// gathered, for its analysis. Any other is started under mpiexec, and calls [Run] once: rank 0 then has the matrix and the
// vectors, and gives its world's Backend to [tacho.Options], or uses a [Factor] as it would a [cholesky.Factor]; the other
// ranks serve it.
//
// For one input and number of ranks, the results are the same to the bit on any number of threads.
package cluster
