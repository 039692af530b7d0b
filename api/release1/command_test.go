package release1

import (
	"errors"
	"testing"

	"github.com/tacho-solver/tacho/api/internal/pin"
)

func TestMain(m *testing.M) { pin.Main(m) }

func TestEveryFlagKeepsItsShorthandItsDefaultAndItsValues(t *testing.T) { pin.CheckFlags(t) }

func TestCommandsKeepTheirExitCodesKeysAndAnswers(t *testing.T) { pin.CheckRuns(t) }

func TestTodaysResultsCompareWithTheReleases(t *testing.T) {
	pin.CheckResults(t, "chol definite.mtx hermitian.mtx --cond --repeat 1", "ldl saddle.mtx")
}

var check, near = pin.Check, pin.Near

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
