package dissect_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tacho-solver/tacho/internal/order/dissect"
	"github.com/tacho-solver/tacho/internal/symbolic"
	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/testmatrix"
	"github.com/tacho-solver/tacho/ordering"
)

func TestRanksGiveTheOrderOfOneProcess(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	n, mesh := testmatrix.Grid(24, 23, 22)
	_, forest := testmatrix.Random(rng, n, n*3/4)
	for _, edges := range [][]testmatrix.Edge{mesh, forest} {
		p := testmatrix.Definite[float64](rng, n, edges).Pattern()
		order := func(ctx context.Context) (*symbolic.Ordered, error) {
			o, err := ordering.Order(ctx, p, ordering.WithMethod(ordering.ND))
			return (*symbolic.Ordered)(o), err
		}
		want, _ := order(t.Context())
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		for ranks, others := range map[int]context.Context{2: t.Context(), 3: ended, 7: t.Context()} {
			err := message.Threads(t.Context(), ranks, func(link *message.Link) error {
				if link.Rank() > 0 {
					return dissect.Serve(others, link)
				}
				got, err := order(dissect.Sharing(t.Context(), func(_ int, lead func(*message.Link, int) error) (bool, error) { return true, lead(link, 2) }))
				if err == nil && (!reflect.DeepEqual(got.Elimination().Perm, want.Elimination().Perm) || got.Elimination().Flops != want.Elimination().Flops || !reflect.DeepEqual(got.Blocks(), want.Blocks())) {
					t.Errorf("%d ranks give another order", ranks)
				}
				return err
			})
			if !errors.Is(err, others.Err()) {
				t.Errorf("%d ranks give %v, want %v", ranks, err, others.Err())
			}
		}
	}
}
