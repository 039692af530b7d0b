// Package mpi passes messages through the MPI library that the user has, which it loads at run time, without cgo.
package mpi

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/internal/sys/message"
)

// A World is this process's side of a communicator. Only a thread that may call MPI uses it: under [Run], that of its body.
type World interface {
	message.Network
	// Library describes the library in one line.
	Library() string
	// CUDAAware reports whether the library takes device memory.
	CUDAAware() bool
}

// A StartError says why MPI could not start. Every rank on a machine meets the same one.
type StartError struct{ Reason string }

func (e *StartError) Error() string { return e.Reason }

func startErrorf(format string, args ...any) error { return &StartError{fmt.Sprintf(format, args...)} }

// setting returns the first of the variables that holds a number.
func setting(names ...string) (name string, value int) {
	for _, name := range names {
		if value, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return name, value
		}
	}
	return "", 0
}

// FirstOnMachine reports whether no rank on this machine comes before this one, as far as the launcher tells.
func FirstOnMachine() bool {
	_, rank := setting("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID")
	return rank == 0
}

const mismatchAdvice = "set TACHO_MPI_LIB to the library of your mpiexec"

// checkLaunch fails if the launcher started other ranks that the library does not see: each would solve alone.
func checkLaunch(size int, library string) error {
	name, launched := setting("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
	if size > 1 || launched <= 1 {
		return nil
	}
	return startErrorf("libmpi does not match the launcher: %s is %d, but %s sees one rank; %s", name, launched, library, mismatchAdvice)
}

func firstLine(text []byte) string {
	line, _, _ := strings.Cut(string(text), "\x00")
	line, _, _ = strings.Cut(line, "\n")
	line, _, _ = strings.Cut(line, ",")
	return strings.Join(strings.Fields(line), " ")
}
