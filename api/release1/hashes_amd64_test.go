//go:build !amd64.v3

package release1

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/api/internal/pin"
)

// The hashes are no promise: they show that a change which should keep every bit has done so. After one that means to
// alter an ordering, the pivots or the order of a sum, write them again with TACHO_UPDATE_HASHES=1.
// They hold where the compiler fuses no multiplication with an addition.
func TestSolutionsKeepTheirBits(t *testing.T) {
	update, today := os.Getenv("TACHO_UPDATE_HASHES") != "", ""
	for _, line := range pin.Lines(t, "hashes.tsv") {
		hash, args, _ := strings.Cut(line, "\t")
		t.Run(args, func(t *testing.T) {
			o := pin.Replay(t, args)
			results, _ := pin.Decode(t, o.Stdout)
			if o.Exit != 0 || len(results) == 0 {
				t.Fatalf("exits %d\n%s", o.Exit, o.Stderr)
			}
			got := fmt.Sprint(results[0]["solution_sha256"])
			if got != hash && !update {
				t.Errorf("the solution's hash is %s, want %s", got, hash)
			}
			hash = got
		})
		today += hash + "\t" + args + "\n"
	}
	if update {
		check(t, os.WriteFile("testdata/hashes.tsv", []byte(today), 0o644))
	}
}
