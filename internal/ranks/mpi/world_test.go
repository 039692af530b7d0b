//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package mpi

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tacho-solver/tacho/internal/ranks/mpi/mpitest"
	"github.com/tacho-solver/tacho/internal/sys/message"
)

func pattern(rank int) []byte {
	data := make([]byte, 300_001)
	for i := range data {
		data[i] = byte(i%251 + rank)
	}
	return data
}

// passAround sends a message in pieces round the ring of ranks.
func passAround(w World) error {
	w.(*world).piece = 70_000
	link, previous := &message.Link{Network: w}, (w.Rank()+w.Size()-1)%w.Size()
	got := make([]byte, len(pattern(0)))
	if err := link.Exchange(message.To((w.Rank()+1)%w.Size(), pattern(w.Rank())), message.From(previous, got)); err != nil {
		return err
	}
	if !bytes.Equal(got, pattern(previous)) {
		return errors.New("wrong bytes arrived")
	}
	w.Start(message.From(w.Rank(), got[:1]), 0)
	if testing.AllocsPerRun(100, func() { _, _ = w.Poll(nil); w.Yield() }) >= 1 {
		return errors.New("a rank that waits makes garbage")
	}
	w.Start(message.To(w.Rank(), got[1:2]), 0)
	for ended := []int32(nil); len(ended) < 2; {
		var err error
		if ended, err = w.Poll(ended); err != nil {
			return err
		}
	}
	return errors.Join(syscall.Kill(os.Getpid(), syscall.SIGUSR1), syscall.Kill(os.Getpid(), syscall.SIGURG))
}

func TestRanksPassLongMessagesAndSurviveSignals(t *testing.T) {
	if mpitest.Role() != "" {
		if err := Run(passAround); err != nil {
			t.Fatal(err)
		}
		if _, refused := errors.AsType[*StartError](Run(passAround)); !refused {
			t.Fatal("MPI starts twice")
		}
		return
	}
	libraries := []string{""}
	for _, folder := range folders() {
		standard, _ := filepath.Glob(filepath.Join(folder, "libmpi_abi.so.1"))
		libraries = append(libraries, standard...)
	}
	for _, library := range libraries {
		job := mpitest.Command(t, 3, t.Name(), "ring")
		job.Env = append(job.Env, "TACHO_MPI_LIB="+library)
		if out, err := job.CombinedOutput(); err != nil || strings.Count(string(out), "PASS") != 3 || strings.Contains(string(out), "unused env") {
			t.Errorf("library %q: %v\n%s", library, err, out)
		}
	}
}

func TestAMissingLibraryIsNamed(t *testing.T) {
	for _, path := range []string{filepath.Join(t.TempDir(), "none.so"), "libm.so.6"} {
		t.Setenv("TACHO_MPI_LIB", path)
		if err := Run(passAround); err == nil || !strings.Contains(err.Error(), "libmpi from TACHO_MPI_LIB="+path) {
			t.Errorf("got %v", err)
		}
	}
}

func TestALibraryThatGrantsNoThreadsIsRefused(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("the stand-in for libmpi needs gcc")
	}
	for flags, works := range map[string]bool{
		"-DGRANTED=0": false, "-DGRANTED=1": true, "-DGRANTED=3": true, "-DSTANDARD -DGRANTED=0": false, "-DSTANDARD -DGRANTED=1024": true,
	} {
		path := filepath.Join(t.TempDir(), "fake.so")
		if out, err := exec.Command("gcc", append(strings.Fields(flags), "-shared", "-fPIC", "-o", path, "testdata/fake.c")...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		t.Setenv("TACHO_MPI_LIB", path)
		t.Setenv(startedMark, "")
		ran := false
		err := Run(func(World) error { ran = true; return nil })
		refusal, refused := errors.AsType[*StartError](err)
		if ran != works || refused == works || refused && !strings.Contains(refusal.Reason, "MPI_THREAD_FUNNELED") {
			t.Errorf("%s: got %v", flags, err)
		}
	}
}

func TestUCXsCachesAreOffUnlessTheUserSaysOtherwise(t *testing.T) {
	for name := range defaults {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	t.Setenv("UCX_RCACHE_ENABLE", "y")
	if err := setDefaults(); err != nil || os.Getenv("UCX_RCACHE_ENABLE") != "y" || os.Getenv("UCX_IB_REG_METHODS") != "direct" {
		t.Errorf("got %q and %q, %v", os.Getenv("UCX_RCACHE_ENABLE"), os.Getenv("UCX_IB_REG_METHODS"), err)
	}
}

func TestALibraryThatSeesOneOfSeveralRanksIsRefused(t *testing.T) {
	t.Setenv("PMI_SIZE", "4")
	t.Setenv("MPI_LOCALRANKID", "2")
	if err := checkLaunch(1, "some MPI"); err == nil || !strings.Contains(err.Error(), "PMI_SIZE is 4") {
		t.Errorf("got %v", err)
	}
	if checkLaunch(4, "some MPI") != nil || FirstOnMachine() {
		t.Error("the launcher's variables are misread")
	}
}
