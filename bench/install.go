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

// install builds tacho in scratch and, if asked, the peers' driver in the user's cache folder. The peers are downloaded once.
func install(scratch string, peers bool) (tacho, peer string, err error) {
	cache, cacheErr := os.UserCacheDir()
	prefix, tacho, peer := filepath.Join(cache, "tacho-bench", "peers"), filepath.Join(scratch, "tacho"), filepath.Join(cache, "tacho-bench", "peer")
	if _, err = output(exec.Command("go", "build", "-o", tacho, "github.com/tacho-solver/tacho/cmd/tacho")); err != nil || !peers {
		return tacho, "", err
	} else if cacheErr != nil {
		return "", "", cacheErr
	}
	compile := exec.Command("gcc", "-O2", "-x", "c", "-", "-o", peer, "-rdynamic", "-isystem", prefix+"/include", "-L"+prefix+"/lib",
		// MKL comes first, so that CHOLMOD's calls find it before the BLAS that CHOLMOD was linked with.
		"-Wl,--no-as-needed,--disable-new-dtags,-rpath,"+prefix+"/lib", "-lmkl_gf_lp64", "-lmkl_intel_thread", "-lmkl_core", "-liomp5", "-lcholmod", "-lm")
	compile.Stdin = strings.NewReader(peerSource)
	if _, missing := os.Stat(peer); missing != nil {
		fmt.Fprintln(os.Stderr, "bench: installing the peers in", prefix)
		_, err = output(exec.Command("micromamba", append([]string{"create", "-q", "-y", "-p", prefix, "-c", "conda-forge"}, packages...)...))
	}
	if err == nil {
		_, err = output(compile)
	}
	return tacho, peer, err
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
