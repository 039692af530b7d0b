// Package symbolic finds the structure of a Cholesky factor without touching a number. All factorizations and
// back ends share it.
//
// An ordering gives an [Elimination]: the elimination tree and the column counts. [Outline] merges its columns
// into the supernodes of a [Tree] and groups those into units of work. [Tree.Complete] adds each front's columns
// and the map from A's entries into the factor.
//
// A child joins its parent's supernode when the stored zeros cost less than the front that this saves. Within a supernode,
// pivots are sorted by the first descendant that touches them, which puts each subtree's columns side by side.
package symbolic
