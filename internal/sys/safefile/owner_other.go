//go:build !unix

package safefile

import (
	"io/fs"
	"os"
)

// takeOwner has nothing to do: a new file takes its access rights from its folder.
func takeOwner(*os.File, fs.FileInfo) {}
