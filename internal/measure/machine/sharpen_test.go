package machine

import (
	"testing"

	"github.com/tacho-solver/tacho/internal/perftest"
	"github.com/tacho-solver/tacho/perf"
)

func TestATableThatIsBeatenIsTimedAgainUnlessItIsTheUsers(t *testing.T) {
	for _, name := range perftest.CacheVariables {
		t.Setenv(name, t.TempDir())
	}
	for _, given := range []bool{false, true} {
		s := &Source{Model: perftest.Model("go", 1), Given: given}
		s.Model.Read = perf.Table{{Size: 1 << 16, Seconds: 100}}
		s.Model.PeakDouble = 1
		var efficiency float64
		err := s.Sharpen(t.Context(), func(m *perf.Model) (float64, error) {
			efficiency = max(m.Read[0].Seconds/10, 10/m.PeakDouble)
			return efficiency, nil
		})
		if err != nil || (efficiency > 1) != given || (s.Model.Read[0].Seconds == 100) != given {
			t.Errorf("given: %t. The efficiency is %g, %v", given, efficiency, err)
		}
	}
}
