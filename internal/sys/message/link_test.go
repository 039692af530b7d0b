package message_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/tacho-solver/tacho/internal/sys/message"
	"github.com/tacho-solver/tacho/internal/sys/message/messagetest"
	"github.com/tacho-solver/tacho/internal/sys/task"
)

func onLinks(t *testing.T, ranks int, body func(*message.Link) error) {
	t.Helper()
	if err := messagetest.Run(ranks, func(n message.Network) error { return body(&message.Link{Network: n}) }); err != nil {
		t.Errorf("%d ranks: %v", ranks, err)
	}
}

func TestCollectivesReachAnyNumberOfRanks(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		onLinks(t, ranks, func(l *message.Link) error {
			var values []int
			if l.Rank() == 0 {
				values = []int{3, 1, 4}
			}
			if err := message.BroadcastSlice(l, &values); err != nil || !slices.Equal(values, []int{3, 1, 4}) {
				return fmt.Errorf("a broadcast gives %v: %w", values, err)
			}
			if first, err := message.FirstFailure(l, l.Rank() >= ranks/2); first != ranks/2 {
				return fmt.Errorf("the first failure is %d: %w", first, err)
			}
			if most, err := message.Max(l, []float64{float64(l.Rank())}); err != nil || int(most[0]) != ranks-1 {
				return fmt.Errorf("the maximum is %v: %w", most, err)
			}
			return nil
		})
	}
}

// numbers sends, or receives, byte t in task t.
type numbers []byte

func (numbers) Do(int, int32)           {}
func (n numbers) Buffer(t int32) []byte { return n[t : t+1] }

func TestMessagesMatchWhateverTheOrderInWhichTheyAreReady(t *testing.T) {
	onLinks(t, 2, func(l *message.Link) error {
		var g task.Graph
		var slots []message.Slot
		data, want := numbers{1, 2, 3}, numbers{1, 2, 3}
		for i := range data {
			slot := message.Slot{Task: g.Add(0), Peer: int32(1 - l.Rank()), Send: l.Rank() == 0, Turn: i}
			if !slot.Send {
				slot.Turn, data[i], want[i] = 2-i, 0, byte(3-i)
			}
			slots = append(slots, slot)
		}
		g.Finish()
		if err := message.NewSchedule(g.Len(), slots).Run(t.Context(), l, &g, 2, data); err != nil || !slices.Equal(data, want) {
			return fmt.Errorf("got %v, want %v: %w", data, want, err)
		}
		return nil
	})
}

func TestOnlyACancellationOfRankZeroReachesTheOthers(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		onLinks(t, 3, func(l *message.Link) error {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if cancelled && l.Rank() == 0 {
				cancel()
			}
			var seen error
			err := l.Watch(ctx, func(ctx context.Context) {
				for range 100 {
					_, _ = message.FirstFailure(l, false) // Watch returns the link's error
				}
				seen = ctx.Err()
			})
			if (seen != nil) != cancelled {
				t.Errorf("rank %d sees %v", l.Rank(), seen)
			}
			return err
		})
	}
}
