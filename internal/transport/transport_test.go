package transport

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryRankLearnsTheMaximum(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		err := Threads(t.Context(), ranks, func(e Endpoint) error {
			got, err := Max(e, []float64{float64(e.Rank()), -float64(e.Rank())})
			if err == nil && !slices.Equal(got, []float64{float64(ranks - 1), 0}) {
				err = fmt.Errorf("rank %d of %d has %v", e.Rank(), ranks, got)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestPongsTimeEachSize(t *testing.T) {
	// The odd rank sits out the ping-pong, and the halo goes one way round a ring.
	err := Threads(t.Context(), 3, func(e Endpoint) error {
		ping, err := PingPong(e, 4)
		if err != nil {
			return err
		}
		halo, err := HaloPong(e, []int{(e.Rank() + 1) % 3}, []int{(e.Rank() + 2) % 3}, 4)
		if all := slices.Concat(ping, halo); err == nil && (len(all) != 10 || slices.Min(all) <= 0) {
			err = fmt.Errorf("the times are %v", all)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

// A deaf endpoint ends each exchange without delivering anything.
type deaf struct{ Endpoint }

func (deaf) Exchange(_, _ []Message) error { return nil }

func TestFaultsEndAllRanks(t *testing.T) {
	for want, body := range map[string]func(Endpoint) error{
		"gave up": func(e Endpoint) error {
			if e.Rank() == 0 {
				return errors.New("gave up")
			}
			_, err := PingPong(e, 3)
			return err
		},
		"expects": func(e Endpoint) error {
			_, err := Max(e, make([]float64, 1+e.Rank()))
			return err
		},
		"wrong bytes": func(e Endpoint) error {
			_, err := PingPong(deaf{e}, 3)
			return err
		},
	} {
		if err := Threads(t.Context(), 2, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if Threads(t.Context(), MaxThreadRanks+1, nil) == nil {
		t.Error("too many ranks are accepted")
	}
}
