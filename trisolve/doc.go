// Package trisolve solves sparse triangular systems: by supernodes with a Cholesky factor, and by compressed rows
// with any triangular matrix.
//
// For one input, build and kind of CPU, a solution is the same to the bit on any number of threads.
// Indices count from 0; the messages of errors count from 1.
package trisolve
