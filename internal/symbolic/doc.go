// Package symbolic finds the structure of a Cholesky factor without touching a number. All factorizations and
// back ends share it.
//
// An ordering gives an [Elimination]: the elimination tree and the column counts. [Outline] merges its columns
// into the supernodes of a [Tree] and groups those into units of work. [Tree.Complete] adds each front's columns
// and the map from A's entries into the factor.
package symbolic
