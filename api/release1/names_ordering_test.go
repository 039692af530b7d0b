// Code generated from the exported names of release 1, and frozen. DO NOT EDIT.

package release1

import (
	"context"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/ordering"
)

func _(v *ordering.Block) {
	_ = ordering.Block{}
	var _ *int = &v.Start
	var _ *int = &v.End
	var _ *int = &v.Parent
	_ = ordering.Block{Start: v.Start, End: v.End, Parent: v.Parent}
	_ = (*struct {
		Start  int
		End    int
		Parent int
	})(v)
	_ = *v == *v
}

func _(v *ordering.Method) {
	_ = (*int)(v)
	_ = *v == *v
	var _ interface {
		String() string
	} = *v
}

func _(v *ordering.Option) {
	*v = nil
	_ = *v == nil
	(*v)(nil)
}

func _(v *ordering.OptionError) {
	_ = ordering.OptionError{}
	var _ *string = &v.Reason
	_ = ordering.OptionError{Reason: v.Reason}
	_ = (*struct{ Reason string })(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _(v *ordering.Ordering) {
	_ = ordering.Ordering{}
	var _ interface {
		Blocks() []ordering.Block
		EliminationHeight() int
		Flops() float64
		Height() int
		Inverse() []int
		Len() int
		Method() ordering.Method
		NNZ() int64
		Permutation() []int
	} = v
}

func _(v *ordering.PermutationError) {
	_ = ordering.PermutationError{}
	var _ *int = &v.Rows
	var _ *int = &v.Len
	var _ *int = &v.Entry
	var _ *int = &v.Value
	var _ *int = &v.Earlier
	_ = ordering.PermutationError{Rows: v.Rows, Len: v.Len, Entry: v.Entry, Value: v.Value, Earlier: v.Earlier}
	_ = (*struct {
		Rows    int
		Len     int
		Entry   int
		Value   int
		Earlier int
	})(v)
	_ = *v == *v
	var _ interface {
		Error() string
	} = v
}

func _() {
	var _ *ordering.Method = new(ordering.AMD)
	const _ = ordering.AMD
	_ = holds{false: {}, ordering.AMD == 2: {}}
	var _ *ordering.Method = new(ordering.Auto)
	const _ = ordering.Auto
	_ = holds{false: {}, ordering.Auto == 0: {}}
	var _ *ordering.Method = new(ordering.Given)
	const _ = ordering.Given
	_ = holds{false: {}, ordering.Given == 5: {}}
	var _ *ordering.Method = new(ordering.ND)
	const _ = ordering.ND
	_ = holds{false: {}, ordering.ND == 1: {}}
	var _ *ordering.Method = new(ordering.Natural)
	const _ = ordering.Natural
	_ = holds{false: {}, ordering.Natural == 4: {}}
	var _ *func(context.Context, *crs.Pattern, ...ordering.Option) (*ordering.Ordering, error) = new(ordering.Order)
	var _ *func(string) (ordering.Method, error) = new(ordering.ParseMethod)
	var _ *ordering.Method = new(ordering.RCM)
	const _ = ordering.RCM
	_ = holds{false: {}, ordering.RCM == 3: {}}
	var _ *func() ordering.Option = new(ordering.WithBandedLeaves)
	var _ *func([]int) ordering.Option = new(ordering.WithClasses)
	var _ *func(int) ordering.Option = new(ordering.WithFactorizations)
	var _ *func(ordering.Method) ordering.Option = new(ordering.WithMethod)
	var _ *func(int) ordering.Option = new(ordering.WithMinBlockSize)
	var _ *func([]int) ordering.Option = new(ordering.WithPermutation)
	var _ *func(int) ordering.Option = new(ordering.WithPruneCut)
	var _ *func(uint64) ordering.Option = new(ordering.WithSeed)
	var _ *func(int) ordering.Option = new(ordering.WithThreads)
	var _ *func(int) ordering.Option = new(ordering.WithTreeCut)
	var _ *func(*ordering.Ordering) ordering.Option = new(ordering.WithinBlocks)
}
