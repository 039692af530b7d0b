package lu

// The order within the diagonal blocks. Each is that of B + B', where B has the matched entries on its diagonal.

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/graph"
	"github.com/tacho-solver/tacho/internal/order/wish"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/memory"
	"github.com/tacho-solver/tacho/internal/sys/task"
	"github.com/tacho-solver/tacho/ordering"
)

// A block has the counts of a diagonal block's factor. Its steps include the entries before it, and not the pivots.
type block struct {
	steps int64
	flops float64
	front *front // if the frontal method is to factor it
}

// frontalFlops for each entry of its factor make supernodes pay for a block.
const frontalFlops = 40

// isFrontal takes the counts of Cholesky's columns.
func isFrontal(counts []int32) bool {
	var own block
	for _, count := range counts {
		own.add(int(count) - 1)
	}
	return own.flops >= frontalFlops*float64(own.steps+int64(len(counts)))
}

const (
	// tinyRows are ordered by exact minimum degree, with a word for each row's neighbours.
	tinyRows = 64
	// In one block of several, smallRows go straight to minimum degree, without the choices and the allocations of a whole ordering.
	smallRows = 2048
	// From sharedRows on, threads share the ordering of one block.
	sharedRows = 30_000
)

type blockOrderer struct {
	*Analysis
	options []ordering.Option
	rank    []int32    // if not nil, the order that the options give to all rows
	changes []bool     // by row, if any are to be last
	keeps   bool       // the options ask for something else than little fill
	mu      sync.Mutex // guards the counts of the work
}

func (a *Analysis) orderBlocks(ctx context.Context, threads int, options []ordering.Option, changing []int) error {
	a.turns, a.SmallRows = a.turnsOfColumns(), len(a.Rows)
	o := blockOrderer{Analysis: a, options: options}
	o.markChanging(changing)
	if err := o.readOptions(ctx, threads); err != nil {
		return err
	}
	task.Step(ctx, "blocks")
	a.blocks = make([]block, len(a.Ends))
	var runs [][2]int // of small blocks
	var large []int
	for b, first := 0, 0; b < len(a.Ends); b++ {
		switch {
		case a.Ends[b]-a.first(b) >= sharedRows:
			runs, large, first = append(runs, [2]int{first, b}), append(large, b), b+1
		case a.Ends[b]-a.first(first) >= rowsPerTask/4 || b+1 == len(a.Ends):
			runs, first = append(runs, [2]int{first, b + 1}), b+1
		}
	}
	unobserved, errs := task.Observe(ctx, nil), make([]error, len(runs))
	methods := make([]ordering.Method, len(runs))
	spaces := make([]smallOrderer, threads)
	task.For(threads, len(runs), func(worker, r int) {
		for b := runs[r][0]; b < runs[r][1] && errs[r] == nil; b++ {
			var method ordering.Method
			if method, errs[r] = o.orderBlock(unobserved, b, 1, &spaces[worker]); method == ordering.ND {
				methods[r] = method
			}
		}
	})
	err := cmp.Or(errs...)
	for _, b := range large {
		if err == nil {
			methods = append(methods, 0)
			methods[len(methods)-1], err = o.orderBlock(ctx, b, threads, nil)
		}
	}
	if slices.Contains(methods, ordering.ND) {
		a.Method = ordering.ND
	}
	return cmp.Or(err, ctx.Err())
}

func (a *Analysis) first(block int) int32 {
	if block == 0 {
		return 0
	}
	return a.Ends[block-1]
}

// MethodOf returns the method that options ask for, unless they name rows, and so suit no part of the matrix.
// It tries them on an empty pattern.
func MethodOf(ctx context.Context, options []ordering.Option) (method ordering.Method, free bool) {
	empty, _ := crs.NewPattern(0, 0, []int{0}, nil) // it is valid
	result, err := ordering.Order(task.Observe(ctx, nil), empty, options...)
	if err != nil {
		return 0, false
	}
	return result.Method(), true
}

func (o *blockOrderer) readOptions(ctx context.Context, threads int) error {
	var free bool
	if o.Method, free = MethodOf(ctx, o.options); !free {
		whole := o.pattern(graph.Identity(len(o.Rows)), o.rowOf, 0)
		result, err := ordering.Order(ctx, whole, append([]ordering.Option{ordering.WithThreads(threads)}, o.options...)...)
		if err != nil {
			return err
		}
		o.Method, o.rank = result.Method(), graph.Inverse((*symbolic.Ordered)(result).Elimination().Perm)
	}
	o.keeps = !free || o.Method != ordering.AMD && o.Method != ordering.ND
	return nil
}

// pattern returns that of some rows, in which column j is number[j]-lo, or is left out if that is negative.
func (o *blockOrderer) pattern(rows, number []int32, lo int32) *crs.Pattern {
	start, columns := o.Pattern.Arrays()
	entries := 0
	for _, i := range rows {
		entries += start[i+1] - start[i]
	}
	ends, kept := memory.Raw[int](len(rows)+1), memory.Raw[int](entries)[:0]
	ends[0] = 0
	for k, i := range rows {
		for _, j := range columns[start[i]:start[i+1]] {
			if number[j] >= lo {
				kept = append(kept, int(number[j]-lo))
			}
		}
		if row := kept[ends[k]:]; !slices.IsSorted(row) {
			slices.Sort(row)
		}
		ends[k+1] = len(kept)
	}
	p, _ := crs.NewPattern(len(rows), len(rows), ends, kept) // it is valid
	return p
}

func (o *blockOrderer) orderBlock(ctx context.Context, b, threads int, small *smallOrderer) (ordering.Method, error) {
	lo := o.first(b)
	rows := o.Rows[lo:o.Ends[b]]
	last := o.changingAmong(rows)
	if len(rows) == 1 || len(rows) <= tinyRows && !o.keeps && last == nil {
		o.blocks[b] = o.orderTiny(rows, lo)
		return ordering.AMD, nil
	}
	if len(rows) <= smallRows && len(o.Ends) > 1 && !o.keeps && last == nil && o.Method == ordering.AMD {
		if err := small.order(ctx, o, rows, lo); err != nil {
			return 0, err
		}
		if counts := small.draft.Counts[:len(rows)]; !isFrontal(counts) {
			o.blocks[b] = o.permute(rows, small.perm, counts, len(rows)+len(small.ends)/2)
			return ordering.AMD, nil
		}
	}
	options := append([]ordering.Option{ordering.WithThreads(threads)}, o.options...)
	if o.rank != nil {
		perm := graph.Widen(graph.Identity(len(rows)))
		slices.SortFunc(perm, func(k, l int) int { return int(o.rank[rows[k]] - o.rank[rows[l]]) })
		options = append(options[:1], ordering.WithPermutation(perm))
	}
	p := o.Pattern
	if len(o.Ends) > 1 || !o.matchesDiagonal {
		p = o.pattern(rows, o.turns, lo)
	}
	result, err := ordering.Order(ctx, p, append(options, wish.Last[ordering.Option](last))...)
	if err != nil {
		return 0, err
	}
	e := (*symbolic.Ordered)(result).Elimination()
	o.mu.Lock()
	o.Effort.Work, o.Effort.Span, o.SmallRows = o.Effort.Work+e.Effort.Work, o.Effort.Span+e.Effort.Span, o.SmallRows-len(rows)
	o.mu.Unlock()
	if !isFrontal(e.Counts) {
		o.blocks[b] = o.permute(rows, e.Perm, e.Counts, p.NNZ())
		return result.Method(), nil
	}
	o.blocks[b] = o.permute(slices.Clone(rows), slices.Clone(e.Perm), e.Counts, p.NNZ())
	o.blocks[b].front = &front{lo: lo, pattern: p, ordered: (*symbolic.Ordered)(result), nnz: 2 * (e.NNZ - int64(len(rows))), flops: o.blocks[b].flops}
	return result.Method(), nil
}

// permute orders the rows of a block that has so many entries, and spoils perm. The counts are those of Cholesky's columns.
func (o *blockOrderer) permute(rows, perm, counts []int32, entries int) block {
	start, _ := o.Pattern.Arrays()
	own := block{steps: int64(-entries)}
	for k, i := range rows {
		own.steps, perm[k] = own.steps+int64(start[i+1]-start[i]), rows[perm[k]]
		own.add(int(counts[k]) - 1)
	}
	copy(rows, perm)
	return own
}

// add counts a pivot with so many later neighbours.
func (b *block) add(degree int) {
	b.steps, b.flops = b.steps+int64(2*degree), b.flops+float64(degree)*float64(2*degree+1)
}
