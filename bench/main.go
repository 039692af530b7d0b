// Bench runs tacho beside MKL PARDISO and CHOLMOD, and prints their times, GFLOP/s and memory side by side.
//
//	go run ./bench [flags] [FILE...]
//
// A FILE is any real positive definite matrix that tacho reads. With none, it takes three built-in problems.
// It needs x86-64 Linux, gcc and micromamba, and installs the peers in the user's cache folder.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/tacho-solver/tacho/internal/report"
)

var solvers = []string{"tacho", "pardiso", "cholmod"}

type race struct {
	tacho, peer, scratch          string
	threads, rounds, repeat, nrhs int
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	var r race
	flag.IntVar(&r.threads, "threads", runtime.GOMAXPROCS(0), "threads of each solver")
	flag.IntVar(&r.rounds, "rounds", 3, "runs of each solver; they take turns, and the best counts")
	flag.IntVar(&r.repeat, "repeat", 2, "refactorizations and further solves in each run")
	flag.IntVar(&r.nrhs, "nrhs", 1, "right-hand sides")
	flag.Parse()
	files := flag.Args()
	if len(files) == 0 {
		files = []string{"gallery:poisson2d:700", "gallery:poisson3d:48", "gallery:elasticity3d:24"}
	}
	if min(r.threads, r.rounds, r.repeat, r.nrhs) < 1 {
		log.Fatal("each flag takes 1 or more")
	}
	if err := r.run(files); err != nil {
		log.Fatal(err)
	}
}

func (r *race) run(files []string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	if r.tacho, r.peer, err = install(filepath.Join(cache, "tacho-bench")); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp("", "tacho-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	var comparisons []comparison
	for _, file := range files {
		log.Printf("running %q", file)
		c, err := r.compare(file)
		if err != nil {
			return fmt.Errorf("%q: %w", file, err)
		}
		comparisons = append(comparisons, c)
	}
	return printTable(os.Stdout, comparisons)
}

func (r *race) compare(file string) (comparison, error) {
	c, plain := comparison{matrix: filepath.Base(file)}, filepath.Join(r.scratch, "matrix.mtx")
	if _, err := output(exec.Command(r.tacho, "convert", "--symmetrize", "--", file, plain)); err != nil {
		return c, err
	}
	runs := make([][]figures, len(solvers))
	for turn := range r.rounds * len(solvers) {
		s := (turn + turn/len(solvers)) % len(solvers)
		text, err := output(r.command(solvers[s], plain))
		if err != nil {
			return c, err
		}
		var result report.Result
		if err := json.Unmarshal(text, &result); err != nil {
			return c, err
		}
		if runs[s] = append(runs[s], figuresOf(&result)); result.Flops != nil {
			c.flops = float64(*result.Flops)
		}
	}
	for _, own := range runs {
		c.solvers = append(c.solvers, best(own...))
	}
	return c, nil
}

func (r *race) command(solver, file string) *exec.Cmd {
	threads, repeat, nrhs := strconv.Itoa(r.threads), strconv.Itoa(r.repeat), strconv.Itoa(r.nrhs)
	if solver == "tacho" {
		return exec.Command(r.tacho, "chol", file, "--json", "--refine", "0", "--threads", threads, "--repeat", repeat, "--nrhs", nrhs)
	}
	command := exec.Command(r.peer, solver, file, repeat, nrhs)
	command.Env = append(os.Environ(), "OMP_NUM_THREADS="+threads, "OMP_THREAD_LIMIT="+threads, "MKL_NUM_THREADS="+threads)
	return command
}
