// Package cholesky factors sparse Hermitian matrices, and solves with the factors. The root package, tacho, does
// the same through one handle, and is where new capabilities go.
//
// [Factorize] computes P A P' = U'U for a positive definite A, where ' is the conjugate transpose. It orders and
// analyzes the pattern first; [Analyze] does those steps alone, and its result serves any number of factors.
// [Factor.Refactorize] takes new values on the same pattern, and reuses all storage.
//
// [FactorizeLDL] takes indefinite matrices. Every factor can be saved, and [Load] reads it back.
//
// For one input, build and kind of CPU, every result is the same to the bit on any number of threads.
// Indices count from 0 and are in the caller's numbering; the messages of errors count from 1.
//
// Results and errors may gain fields in later releases, so name the fields in a literal.
package cholesky
