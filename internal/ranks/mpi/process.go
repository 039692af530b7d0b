//go:build (linux || darwin) && !android && !ios && (amd64 || arm64)

package mpi

import (
	"os"
	"unsafe"

	"github.com/ebitengine/purego"
)

// defaults go into the environment, unless the user has set them.
var defaults = map[string]string{
	// UCX's handlers do not run on the alternate stack, which the Go runtime rejects.
	"UCX_DEBUG_SIGNO":   "0",
	"UCX_ERROR_SIGNALS": "",
	// Caches of registered memory learn of released pages by hooking libc, which Go's heap bypasses.
	// A stale entry would have the network card move the wrong bytes.
	"UCX_RCACHE_ENABLE":         "n",
	"FI_MR_CACHE_MAX_COUNT":     "0",
	"OMPI_MCA_mpi_leave_pinned": "0",
	// Through UCX 1.15, the InfiniBand layer has a cache of its own. Later versions, and those on a machine without such
	// a card, would warn on standard output that the variable is unused.
	"UCX_IB_REG_METHODS":       "direct",
	"UCX_WARN_UNUSED_ENV_VARS": "n",
}

func setDefaults() error {
	for name, value := range defaults {
		if _, set := os.LookupEnv(name); !set {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func libc(name string) uintptr {
	address, _ := purego.Dlsym(purego.RTLD_DEFAULT, name)
	return address
}

// saveSignals returns a function that puts the Go runtime's handlers back, such as that of SIGUSR1, which MPICH takes.
func saveSignals() (restore func()) {
	const standardSignals, actionWords = 32, 32 // a struct sigaction has 152 bytes on Linux and 16 on macOS
	sigaction, actions := libc("sigaction"), new([standardSignals][actionWords]uint64)
	for signal := 1; signal < standardSignals; signal++ {
		purego.SyscallN(sigaction, uintptr(signal), 0, uintptr(unsafe.Pointer(&actions[signal])))
	}
	return func() {
		for signal := 1; signal < standardSignals; signal++ {
			purego.SyscallN(sigaction, uintptr(signal), uintptr(unsafe.Pointer(&actions[signal])), 0)
		}
	}
}
