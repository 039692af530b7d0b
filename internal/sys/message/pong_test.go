package message

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryRankLearnsTheMaximum(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		err := Threads(t.Context(), ranks, func(l *Link) error {
			got, err := Max(l, []float64{float64(l.Rank()), -float64(l.Rank())})
			if err == nil && !slices.Equal(got, []float64{float64(ranks - 1), 0}) {
				err = fmt.Errorf("rank %d of %d has %v", l.Rank(), ranks, got)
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
	err := Threads(t.Context(), 3, func(l *Link) error {
		ping, err := PingPong(l, 4)
		if err != nil {
			return err
		}
		halo, err := HaloPong(l, []int{(l.Rank() + 1) % 3}, []int{(l.Rank() + 2) % 3}, 4)
		if all := slices.Concat(ping, halo); err == nil && (len(all) != 10 || slices.Min(all) <= 0) {
			err = fmt.Errorf("the times are %v", all)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

// A deaf network ends each transfer without delivering anything.
type deaf struct{ Network }

func (d deaf) Start(t Transfer, id int32) {
	t.Data = slices.Clone(t.Data)
	d.Network.Start(t, id)
}

func TestFaultsEndAllRanks(t *testing.T) {
	for want, body := range map[string]func(*Link) error{
		"gave up": func(l *Link) error {
			if l.Rank() == 0 {
				return errors.New("gave up")
			}
			_, err := PingPong(l, 3)
			return err
		},
		"expects": func(l *Link) error {
			_, err := Max(l, make([]float64, 1+l.Rank()))
			return err
		},
		"wrong bytes": func(l *Link) error {
			_, err := PingPong(&Link{Network: deaf{l.Network}}, 3)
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
