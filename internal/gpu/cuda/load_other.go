//go:build !linux || !(amd64 || arm64)

package cuda

import (
	"errors"
	"runtime"
)

const supported = false

var errPlatform = errors.New("it is loaded only on linux/amd64 and linux/arm64, and this is " + runtime.GOOS + "/" + runtime.GOARCH)

func dlopen(string) (uintptr, error)         { return 0, errPlatform }
func dlsym(uintptr, string) (uintptr, error) { return 0, errPlatform }
func callC(uintptr, ...uintptr) uintptr      { panic(errPlatform) }
