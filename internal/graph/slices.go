package graph

import (
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/sys/memory"
)

// CheckRoom returns a [*crs.LimitError] unless so many bytes are available.
func CheckRoom(what string, bytes float64) error {
	if needed, available, ok := memory.Fits(bytes); !ok {
		return &crs.LimitError{What: what, Needed: needed, Available: available}
	}
	return nil
}

// Sized returns a slice of length n with arbitrary contents, in the memory of s if that is enough.
// A workspace that has to grow gains a quarter more, so that it grows seldom.
func Sized[T any](s []T, n int) []T {
	switch {
	case n <= cap(s):
		return s[:n]
	case cap(s) == 0:
		return memory.Make[T](n)
	}
	return memory.Make[T](n + n/4)[:n]
}

// Raw returns n integers of any value.
func Raw(n int) []int32 { return memory.Raw[int32](n) }

// Ints returns n zeros.
func Ints(n int) []int32 {
	s := Raw(n)[:n:n]
	clear(s)
	return s
}

// Pair returns two slices of n numbers of any value that will be dropped together.
func Pair[T int32 | uint32](n int) (first, second []T) {
	both := memory.Raw[T](2 * n)
	return both[:n:n], both[n:]
}

// Filled is [Sized] with every entry set to value.
func Filled(s []int32, n int, value int32) []int32 {
	if s == nil {
		s = Raw(n)
	}
	s = Sized(s, n)
	for i := range s {
		s[i] = value
	}
	return s
}

// Identity returns 0, 1, ..., n-1.
func Identity(n int) []int32 {
	s := Raw(n)
	for i := range s {
		s[i] = int32(i)
	}
	return s
}

// Inverse returns the inverse of a permutation.
func Inverse(perm []int32) []int32 {
	inverse := Raw(len(perm))
	for k, v := range perm {
		inverse[v] = int32(k)
	}
	return inverse
}

// GroupInto sorts 0, ..., len(key)-1 stably by keys in [0, groups). Group k is members[first[k]:first[k+1]].
// It reuses the memory of first and members, which may be nil.
func GroupInto(first, members, key []int32, groups int) (_, _ []int32) {
	first, members = Filled(first, groups+2, 0), Sized(members, len(key))
	for _, k := range key {
		first[k+2]++
	}
	for k := range groups {
		first[k+2] += first[k+1]
	}
	for i, k := range key {
		members[first[k+1]] = int32(i)
		first[k+1]++
	}
	return first[:groups+1], members
}

// Widen returns a copy of indices, as callers take them.
func Widen(narrow []int32) []int {
	wide := make([]int, len(narrow))
	for i, v := range narrow {
		wide[i] = int(v)
	}
	return wide
}
