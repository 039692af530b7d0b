package memory

import (
	"math"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAvailableRespectsTheAddressSpaceLimit(t *testing.T) {
	var old unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	const room = 256 << 20
	used, _ := procBytes("/proc/self/status", "VmSize")
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: uint64(used + room), Max: old.Max}); err != nil {
		t.Skip(err)
	}
	got := Available()
	_, _, fits := Fits(2 * room)
	if err := unix.Setrlimit(unix.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	if got <= 0 || got > room || fits {
		t.Errorf("%d bytes are available under a limit that leaves %d", got, room)
	}
}

func TestFitsDoesNotWrapRound(t *testing.T) {
	if needed, _, ok := Fits(1e30); ok || needed != math.MaxInt64 {
		t.Errorf("1e30 bytes: %d, %v", needed, ok)
	}
	if _, _, ok := Fits(100); !ok {
		t.Error("100 bytes do not fit")
	}
}

func TestPeakRSSCountsTouchedMemory(t *testing.T) {
	block := make([]byte, 32<<20)
	for k := 0; k < len(block); k += 4096 {
		block[k] = 1
	}
	if peak := PeakRSS(); peak < int64(len(block)) {
		t.Errorf("the peak is %d bytes", peak)
	}
}
