package probe

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// CachePath returns the file in the user's cache folder for one version of the model of a CPU, kernel set and thread count.
func CachePath(version int, cpu, kernel string, threads int) (string, error) {
	dir, err := os.UserCacheDir()
	digest := sha256.Sum256([]byte(cpu))
	return filepath.Join(dir, "tacho", fmt.Sprintf("model-v%d-%x-%s-%d.json", version, digest[:6], kernel, threads)), err
}

// Build names the compiler, the version of this module and the build's tags, as far as the program knows them.
func Build() string {
	const module = "github.com/tacho-solver/tacho"
	parts := []string{runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module {
				parts = append(parts, m.Version)
			}
		}
		for _, s := range info.Settings {
			if slices.Contains([]string{"-tags", "-race", "-gcflags", "-cover"}, s.Key) {
				parts = append(parts, s.Key+"="+s.Value)
			}
		}
	}
	return strings.Join(parts, " ")
}

// Release is [Build] without what tells apart the commits between two releases.
func Release() string {
	return regexp.MustCompile(`[-.]\d{14}-[0-9a-f]+|\+dirty`).ReplaceAllString(Build(), "")
}
