package message

import (
	"context"
	"slices"
	"time"
)

// An alarm is one byte from rank 0 to each other rank: 1 as soon as its context ends, or else 0 when its work does.
type alarm struct {
	ctx     context.Context // the caller's, whose end only Err may tell
	cancel  context.CancelFunc
	flag    []byte
	started bool
	left    int
}

const alarmID = -1

// Watch, which all ranks call together, runs work under a context that also ends when rank 0's does.
func (l *Link) Watch(ctx context.Context, work func(context.Context)) error {
	a := &alarm{ctx: ctx, flag: make([]byte, 1), left: l.Size() - 1}
	ctx, a.cancel = context.WithCancel(ctx)
	defer a.cancel()
	if l.Rank() > 0 {
		a.started, a.left = true, 1
		l.start(Transfer{Data: a.flag, Alarm: true}, alarmID)
	}
	l.alarm = a
	work(ctx)
	for a.sound(l, 0); a.left > 0 && l.err == nil; {
		l.ended, _ = l.poll(l.ended[:0], true)
	}
	l.alarm = nil
	return l.err
}

// alarmPeriod is soon enough for a person who has pressed a key.
const alarmPeriod = 20 * time.Millisecond

// Beside is Watch for work that passes no message. It runs on another goroutine, while this one listens.
func (l *Link) Beside(ctx context.Context, work func(context.Context)) error {
	return l.Watch(ctx, func(ctx context.Context) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			work(ctx)
		}()
		for tick := time.Tick(alarmPeriod); ; l.ended, _ = l.poll(l.ended[:0], false) {
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
}

func (a *alarm) sound(l *Link, flag byte) {
	if a.started {
		return
	}
	a.started, a.flag[0] = true, flag
	for rank := 1; rank < l.Size(); rank++ {
		l.start(Transfer{Peer: rank, Send: true, Data: a.flag, Alarm: true}, alarmID)
	}
}

// attend takes the alarm's transfers out of those that have ended.
func (a *alarm) attend(l *Link, ended []int32) []int32 {
	if a.ctx.Err() != nil {
		a.cancel()
		a.sound(l, 1)
	}
	others := slices.DeleteFunc(ended, func(id int32) bool { return id == alarmID })
	if a.left -= len(ended) - len(others); a.left == 0 && a.flag[0] == 1 {
		a.cancel()
	}
	return others
}
