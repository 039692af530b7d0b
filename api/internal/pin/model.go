package pin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/tacho-solver/tacho/perf"
)

// Model reads model.json, and requires that writing it again loses nothing.
func Model(t *testing.T) *perf.Model {
	m, err := perf.ReadFile("testdata/model.json")
	Check(t, err)
	path := filepath.Join(t.TempDir(), "model.json")
	Check(t, m.WriteFile(t.Context(), path))
	var old, rewritten map[string]any
	Check(t, json.Unmarshal([]byte(Lines(t, "model.json")[0]), &old))
	data, err := os.ReadFile(path)
	Check(t, err)
	Check(t, json.Unmarshal(data, &rewritten))
	for key, want := range old {
		if !reflect.DeepEqual(rewritten[key], want) {
			t.Errorf("%s is now %v, want %v", key, rewritten[key], want)
		}
	}
	return m
}
