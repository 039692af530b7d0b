package cuda

// What a device does while the host orders: it makes its context, and takes the matrix's values.

import (
	"sync"
	"time"
)

// Start is [Open], but returns once the driver is loaded. The other errors come from the first call that needs the context,
// and only the time that calls wait for it counts as setup.
func Start() (*Device, error) {
	d, err := load(driverFile)
	if err != nil {
		return nil, err
	}
	d.starting = make(chan struct{})
	go func() {
		defer close(d.starting)
		d.fault = d.begin(blasFiles)
	}()
	return d, nil
}

// Wait returns when the device has started, with the error of that.
func (d *Device) Wait() error {
	if !d.isStarted() {
		start := time.Now()
		<-d.starting
		d.waited.Add(int64(time.Since(start)))
	}
	return d.fault
}

func (d *Device) isStarted() bool {
	select {
	case <-d.starting:
		return true
	default:
		return d.starting == nil
	}
}

// A stage is bytes of the host that an upload may find on the device already.
type stage struct {
	source []byte
	at     Pointer
	taken  bool
}

// stageShare of the free memory is never missed.
const stageShare = 16

// Stage copies bytes to the device in the background, for their next [Upload]. They must not change until the end.
func (d *Device) Stage(source []byte) (end func()) {
	var owner *Owner
	var copying sync.WaitGroup
	s := &stage{source: source}
	d.stages.Store(s, nil)
	copying.Go(func() {
		if d.starting != nil {
			<-d.starting
		}
		_ = d.Do(func() { // the upload meets any error again
			if s.taken || len(source) == 0 || int64(len(source)) > d.FreeMemory()/stageShare {
				return
			}
			owner = d.NewOwner()
			at := owner.Allocate(int64(len(source)))
			if d.Put(at, source); !d.Fail(nil) {
				s.at = at
			}
		})
	})
	return func() {
		copying.Wait()
		if d.stages.Delete(s); owner != nil {
			_ = d.Do(owner.Release) // a closed device has done so
		}
	}
}

// unstage reports whether it has queued a copy within the device, in place of one from the host.
func (d *Device) unstage(dst Pointer, src []byte) (found bool) {
	d.stages.Range(func(key, _ any) bool {
		s := key.(*stage)
		if s.taken || len(src) == 0 || len(src) > len(s.source) || &src[0] != &s.source[0] {
			return true
		}
		if s.taken, found = true, s.at != 0; found {
			d.driver("cuMemcpyDtoDAsync_v2", uintptr(dst), uintptr(s.at), uintptr(len(src)), d.Streams[0].handle)
		}
		return false
	})
	return found
}
