package release2

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/api/internal/pin"
)

func TestMain(m *testing.M) { pin.Main(m) }

func TestEveryFlagKeepsItsShorthandItsDefaultAndItsValues(t *testing.T) { pin.CheckFlags(t) }

func TestCommandsKeepTheirExitCodesKeysAndAnswers(t *testing.T) { pin.CheckRuns(t) }

func TestTodaysResultsCompareWithTheReleases(t *testing.T) {
	pin.CheckResults(t, "solve definite.mtx saddle.mtx waves.mtx circuit.mtx circuit-complex.mtx tall.mtx --runs 3",
		"chol floating.mtx --semidefinite", "chol hermitian.mtx --repeat 2 --threads 1,2")
}

// These keys take a GPU, several ranks, a large factor or a busy machine, so only their declarations are held.
func TestKeysThatNoSmallRunPrintsAreDeclared(t *testing.T) {
	var source []byte
	pin.Check(t, filepath.WalkDir("../../internal/measure", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		source = append(source, text...)
		return err
	}))
	for key := range strings.FieldsSeq("device host_bytes buffers reorder reference_seconds system_seconds waiting_seconds") {
		if !bytes.Contains(source, []byte(`json:"`+key+`,`)) {
			t.Errorf("the key %s is gone", key)
		}
	}
}
