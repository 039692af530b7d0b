package tacho_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tacho-solver/tacho"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/factor"
	"github.com/tacho-solver/tacho/internal/testmatrix"
)

// scratchFile finds the one open file in a directory, and opens it again.
func scratchFile(t *testing.T, dir string) (descriptor int, again *os.File) {
	t.Helper()
	for _, link := range must(filepath.Glob("/proc/self/fd/*")) {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, must(filepath.EvalSymlinks(dir))+"/") {
			again = must(os.OpenFile(link, os.O_RDWR, 0))
			t.Cleanup(func() { again.Close() })
			return must(strconv.Atoi(filepath.Base(link))), again
		}
	}
	t.Fatal("no scratch file is open")
	return 0, nil
}

func TestADiskThatFailsGivesAnErrorAndNeverAnAnswer(t *testing.T) {
	n, edges := testmatrix.Grid(20, 20, 20)
	a, b := testmatrix.Definite[float64](seeded(1), n, edges), testmatrix.Dense[float64](seeded(2), n, 1)
	for _, o := range []tacho.Options{{Method: tacho.Cholesky}, {Method: tacho.LDL}, {Method: tacho.LU}, {Method: tacho.Cholesky, Mixed: true}} {
		method := o.Method
		f := outOfCore(t, a, &o, 1.1)
		descriptor, file := scratchFile(t, o.ScratchDir)
		want, info := solutionOf(t, f, b, false), must(file.Stat())
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("the file has the mode %v", info.Mode())
		}
		says := func(err error, cause string) {
			t.Helper()
			if fails[*factor.ScratchError](t, err); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: the error is %v, and should say %q", method, err, cause)
			}
		}
		mends := func() {
			t.Helper()
			if check(t, f.Refactorize(t.Context(), a)); !slices.Equal(solutionOf(t, f, b, false), want) {
				t.Errorf("%s: the solution has changed", method)
			}
		}
		x, one := crs.NewDense[float64](n, 1), make([]byte, 1)

		for at := int64(5); at < info.Size(); at += info.Size() / 16 { // a page that stays in memory is not read
			must(file.ReadAt(one, at))
			must(file.WriteAt([]byte{one[0] ^ 1}, at))
		}
		says(f.SolveMany(t.Context(), x, b), "is damaged")
		says(f.Save(t.Context(), new(strings.Builder)), "is damaged")
		mends()

		check(t, file.Truncate(info.Size()/4+100))
		says(f.SolveMany(t.Context(), x, b), "cut short")
		mends()

		full := must(os.OpenFile("/dev/full", os.O_RDWR, 0))
		check(t, errors.Join(unix.Dup3(int(full.Fd()), descriptor, unix.O_CLOEXEC), full.Close()))
		says(f.Refactorize(t.Context(), a), "no space left")
		wraps(t, f.SolveMany(t.Context(), x, b), factor.ErrNotFactored)
	}
}
