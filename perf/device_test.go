package perf

import (
	"math"
	"testing"
)

func TestADeviceBoundsWorkAndTransfersAndRefusesGaps(t *testing.T) {
	table := Table{{8, 1e-5}, {1e9, 1e-3}}
	d := &Device{Name: "a GPU", PeakDouble: 5e13, PeakSingle: 5e13, Launch: Table{{1, 1e-5}},
		Copy: table, Add: table, Read: table, Write: table, Gather: table, Upload: Table{{8, 1e-5}, {1e9, 0.1}}, Download: Table{{1e9, 0.2}}}
	if err := d.Validate(); err != nil {
		t.Fatal(err)
	}
	if b, err := d.Model().Bound(Work{Flops: 1e12, Launches: 1}); err != nil || math.Abs(b.Seconds-0.02001) > 1e-12 {
		t.Errorf("the bound is %+v, %v", b, err)
	}
	if seconds, err := d.TransferBound(2e9, 1e9); err != nil || math.Abs(seconds-0.4) > 1e-12 {
		t.Errorf("the transfers take %g s, %v", seconds, err)
	}
	d.Download = nil
	if _, err := d.TransferBound(1, 1); err == nil || d.Validate() == nil {
		t.Error("an empty table passes")
	}
}
