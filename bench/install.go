package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed peer/peer.c
var peerSource string

// packages come from conda-forge. Later versions of MKL keep their fastest kernels from AMD processors.
var packages = []string{"mkl=2024.2", "mkl-include=2024.2", "suitesparse=7.10"}

// install builds tacho and the peers' driver in a folder, and returns their paths. The peers are downloaded once.
func install(folder string) (tacho, peer string, err error) {
	prefix, tacho, peer := filepath.Join(folder, "peers"), filepath.Join(folder, "tacho"), filepath.Join(folder, "peer")
	compile := exec.Command("gcc", "-O2", "-x", "c", "-", "-o", peer, "-rdynamic", "-isystem", prefix+"/include", "-L"+prefix+"/lib",
		// MKL comes first, so that CHOLMOD's calls find it before the BLAS that CHOLMOD was linked with.
		"-Wl,--no-as-needed,--disable-new-dtags,-rpath,"+prefix+"/lib", "-lmkl_gf_lp64", "-lmkl_intel_thread", "-lmkl_core", "-liomp5", "-lcholmod", "-lm")
	compile.Stdin = strings.NewReader(peerSource)
	steps := []*exec.Cmd{compile, exec.Command("go", "build", "-o", tacho, "github.com/tacho-solver/tacho/cmd/tacho")}
	if _, err := os.Stat(peer); err != nil {
		fmt.Fprintln(os.Stderr, "bench: installing the peers in", prefix)
		create := exec.Command("micromamba", append([]string{"create", "-q", "-y", "-p", prefix, "-c", "conda-forge"}, packages...)...)
		steps = append([]*exec.Cmd{create}, steps...)
	}
	for _, step := range steps {
		if _, err := output(step); err != nil {
			return "", "", err
		}
	}
	return tacho, peer, nil
}

// output runs a command, whose errors go to ours.
func output(command *exec.Cmd) ([]byte, error) {
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(command.Path), err)
	}
	return text, nil
}
