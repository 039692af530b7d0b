package report

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// Progress keeps one line of a terminal up to date with the running phase.
type Progress struct {
	Terminal io.Writer
	// Every is the time between updates. A phase shorter than that shows nothing.
	Every time.Duration
}

// Show displays a name, the time since the call and, once it is positive, the finished share. The function that it
// returns clears the line. A nil Progress shows nothing.
func (p *Progress) Show(name string, share func() float64) (stop func()) {
	if p == nil {
		return func() {}
	}
	start, done := time.Now(), make(chan struct{})
	var painter sync.WaitGroup
	painter.Go(func() {
		ticker := time.NewTicker(p.Every)
		defer ticker.Stop()
		for width := 0; ; {
			select {
			case <-done:
				if width > 0 {
					fmt.Fprintf(p.Terminal, "\r%*s\r", width, "")
				}
				return
			case <-ticker.C:
				line := fmt.Sprintf("%s  %.1f s", name, time.Since(start).Seconds())
				if share != nil && share() > 0 {
					line += fmt.Sprintf("  %.0f%%", 100*share())
				}
				width = max(width, len(line))
				fmt.Fprintf(p.Terminal, "\r%-*s", width, line)
			}
		}
	})
	return func() {
		close(done)
		painter.Wait()
	}
}
