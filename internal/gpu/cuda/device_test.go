package cuda

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fake builds testdata/fake.c under a file name, and returns its path and a way to call it.
func fake(t *testing.T, file string) (string, func(name string, argument int) int) {
	if _, err := exec.LookPath("gcc"); err != nil || !supported {
		t.Skip("the stand-in for the driver needs gcc, on a platform that loads the driver")
	}
	path := filepath.Join(t.TempDir(), file)
	if out, err := exec.Command("gcc", "-shared", "-fPIC", "-o", path, "testdata/fake.c").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	l, err := openLibrary("fake", path)
	if err != nil {
		t.Fatal(err)
	}
	return path, func(name string, argument int) int {
		result, err := l.call(name, uintptr(argument))
		if err != nil {
			t.Fatal(err)
		}
		return int(result)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	path, call := fake(t, "fake.so")
	expect := func(library, phrase string, driver, blas string) {
		t.Helper()
		_, err := open(driver, blas)
		if e, ok := errors.AsType[*UnavailableError](err); !ok || e.Library != library || !strings.Contains(e.Error(), phrase) {
			t.Errorf("got %v, want %s and %q", err, library, phrase)
		}
	}
	expect("libcuda", "NVIDIA's driver", path+".absent", path)
	expect("libcublas", "LD_LIBRARY_PATH", path, path+".absent")
	expect("libcublas", "too old", path, "libm.so.6")
	call("fakeFailAfter", 0)
	expect("libcuda", "cuInit", path, path)
	call("fakeCapability", 60)
	expect("libcuda", "capability 6.0", path, path)
}

func TestTheNewestCuBLASThatWorksIsChosen(t *testing.T) {
	const notInitialized, allocationFailed = 1, 3
	driver, call := fake(t, "fake.so")
	newer, callNewer := fake(t, "libcublas.so.13")
	older, callOlder := fake(t, "libcublas.so.12")
	for _, c := range []struct {
		capability, version, refusal int
		files                        []string
		want                         string
	}{
		{75, 13000, 0, []string{newer, older}, "13 in use"},
		{70, 13000, 0, []string{newer, older}, "12 in use"},
		{90, 12080, 0, []string{newer, older}, "12 in use"},
		{90, 13000, notInitialized, []string{newer, older}, "12 in use"},
		{90, 13000, 0, []string{"libm.so.6", newer + ".absent", older}, "12 in use"},
		{70, 13000, 0, []string{newer}, "needs compute capability 7.5, and Fake has 7.0"},
		{90, 11080, 0, []string{newer, older}, "needs a driver for CUDA 12, and this one is for 11.8"},
		{90, 13000, notInitialized, []string{newer, older + ".absent"}, "cublasCreate_v2 failed with status 1; " + older},
		{90, 13000, allocationFailed, []string{newer, older}, "the GPU failed in cublasCreate_v2: status 3"},
	} {
		call("fakeCapability", c.capability)
		call("fakeVersion", c.version)
		callNewer("fakeRefusal", c.refusal)
		d, err := open(driver, c.files...)
		got := fmt.Sprint(err)
		if err == nil {
			got = map[[2]int]string{{Streams, 0}: "13 in use", {0, Streams}: "12 in use"}[[2]int{callNewer("fakeAlive", 0), callOlder("fakeAlive", 0)}]
			if err := d.Close(); err != nil {
				t.Error(err)
			}
		}
		if alive := call("fakeAlive", 0) + callNewer("fakeAlive", 0) + callOlder("fakeAlive", 0); alive != 0 || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %q, and %d objects are left", c, got, alive)
		}
	}
}

// exercise makes every kind of call, and returns what came back from the device.
func exercise(path string) (back []int16, err error) {
	d, err := open(path, path)
	if err != nil {
		return nil, err
	}
	back = make([]int16, 3)
	err = d.Do(func() {
		o, main := d.NewOwner(), d.Streams[0]
		p := o.Allocate(6)
		Upload(d, p, []int16{1, 2, 3})
		main.Replay(o.Capture(func() {
			main.Set(At[int16](p, 1), 0xff, 2)
			Launch(main, d.Module("m", func() string { return "" }).Kernel("k"), Grid{Blocks: 3, Threads: 100}, [2]int64{5, 7})
			d.Streams[1].After(main)
			Gemm[float64](main, 1, 1, 1, 1, Matrix{}, Matrix{Transposed: true}, 1, Matrix{})
			Syrk[float32](main, 1, 1, 1, Matrix{}, 1, Matrix{})
			TrsmRight[float64](main, 1, 1, Matrix{}, Matrix{})
		}))
		d.Fail(nil)
		d.FreeMemory()
		Download(d, back, p)
	})
	if t := d.Transfers(); err == nil && (t.Uploaded != 6 || t.Downloaded != 6) {
		return nil, errors.New("the bytes are miscounted")
	}
	err = errors.Join(err, d.Close(), d.Close())
	if !errors.Is(d.Do(func() {}), ErrClosed) {
		return nil, errors.New("a closed device works")
	}
	return back, err
}

func TestAnyCallThatFailsIsReportedAndNothingLeaks(t *testing.T) {
	path, call := fake(t, "fake.so")
	for calls := 0; ; calls++ {
		call("fakeFailAfter", calls)
		back, err := exercise(path)
		failed := call("fakeFailAfter", -1) < 0
		if alive := call("fakeAlive", 0); alive != 0 || failed != (err != nil) {
			t.Fatalf("a failure after %d calls gives %v, and leaves %d objects", calls, err, alive)
		}
		if !failed {
			if launched := call("fakeLaunched", 0); !slices.Equal(back, []int16{1, -1, 3}) || launched != 307 {
				t.Errorf("got %v and the launch %d", back, launched)
			}
			return
		}
	}
}
