// Bench times tacho on real positive definite FILEs, by default three built-in problems. Its table is Markdown.
//
//	go run ./bench -page docs/performance.md   # tacho's methods, written into that page
//	go run ./bench [flags] [FILE...]           # beside MKL PARDISO and CHOLMOD; needs x86-64 Linux, gcc and micromamba
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/tacho-solver/tacho/internal/measure/report"
	"github.com/tacho-solver/tacho/internal/sys/safefile"
)

var (
	page    = flag.String("page", "", "time tacho's methods without the peers, and write the table into this `file`")
	threads = flag.Int("threads", runtime.GOMAXPROCS(0), "threads of each solver")
	rounds  = flag.Int("rounds", 3, "runs of each solver; they take turns, and the best counts")
	repeat  = flag.Int("repeat", 2, "refactorizations and further solves in each run")
	nrhs    = flag.Int("nrhs", 1, "right-hand sides")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	files, solvers := flag.Args(), []string{"chol --refine 0", "pardiso", "cholmod"}
	if len(files) == 0 {
		files = []string{"gallery:poisson2d:700", "gallery:poisson3d:48", "gallery:elasticity3d:24"}
	}
	if *page != "" {
		solvers = []string{"chol", "chol --threads 1", "chol --nrhs 32", "chol --precision mixed", "ldl"}
	}
	if min(*threads, *rounds, *repeat, *nrhs) < 1 {
		log.Fatal("bench: each flag takes 1 or more")
	}
	if err := run(files, solvers); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(files, solvers []string) error {
	scratch, err := os.MkdirTemp("", "tacho-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	tacho, peer, err := install(scratch, *page == "")
	runs := make([][][]report.Result, len(files))
	for m := 0; m < len(files) && err == nil; m++ {
		log.Printf("bench: running %q", files[m])
		runs[m], err = race(tacho, peer, solvers, files[m], filepath.Join(scratch, "matrix.mtx"))
	}
	if err != nil {
		return err
	}
	first := runs[0][0][0]
	text := fmt.Sprintf("%s, %s kernels, %s on %s. Each figure is the best of %d processes, which take turns, with `--threads %d --repeat %d --nrhs %d` "+
		"unless the row says otherwise.\n\n%s", first.CPU, first.Kernel, runtime.Version(), runtime.GOOS, *rounds, *threads, *repeat, *nrhs, table(files, solvers, runs, *page == ""))
	if *page == "" {
		_, err = fmt.Print(text)
		return err
	}
	old, err := os.ReadFile(*page)
	if err == nil {
		text, err = splice(string(old), text)
	}
	if err != nil {
		return err
	}
	return safefile.Write(context.Background(), *page, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

// race returns the runs of each solver on a plain copy of the file. Each round starts with another solver.
func race(tacho, peer string, solvers []string, file, plain string) ([][]report.Result, error) {
	_, err := output(exec.Command(tacho, "convert", "--symmetrize", "--", file, plain))
	runs, t, r, k := make([][]report.Result, len(solvers)), strconv.Itoa(*threads), strconv.Itoa(*repeat), strconv.Itoa(*nrhs)
	for turn := 0; turn < *rounds*len(solvers) && err == nil; turn++ {
		s := (turn + turn/len(solvers)) % len(solvers)
		words := strings.Fields(solvers[s])
		command := exec.Command(tacho, append([]string{words[0], plain, "--json", "--threads", t, "--repeat", r, "--nrhs", k}, words[1:]...)...)
		if *page == "" && s > 0 {
			command = exec.Command(peer, solvers[s], plain, r, k)
			command.Env = append(os.Environ(), "OMP_NUM_THREADS="+t, "OMP_THREAD_LIMIT="+t, "MKL_NUM_THREADS="+t)
		}
		var text []byte
		var result report.Result
		if text, err = output(command); err == nil {
			err = json.Unmarshal(text, &result)
		}
		runs[s] = append(runs[s], result)
	}
	return runs, err
}
