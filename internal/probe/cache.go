package probe

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// CachePath returns the file in the user's cache folder for one version of the model of a CPU, kernel set and thread count.
func CachePath(version int, cpu, kernel string, threads int) (string, error) {
	dir, err := os.UserCacheDir()
	digest := sha256.Sum256([]byte(cpu))
	return filepath.Join(dir, "tacho", fmt.Sprintf("model-v%d-%x-%s-%d.json", version, digest[:6], kernel, threads)), err
}
