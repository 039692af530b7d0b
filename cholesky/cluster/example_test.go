package cluster_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/tacho-solver/tacho/cholesky"
	"github.com/tacho-solver/tacho/cholesky/cluster"
	"github.com/tacho-solver/tacho/crs"
	"github.com/tacho-solver/tacho/internal/ranks/mpi"
	"github.com/tacho-solver/tacho/internal/ranks/mpi/mpitest"
)

func matrix() *crs.Matrix[float64] {
	a, err := crs.FromTriplets(2, 2, []int{0, 0, 1, 1}, []int{0, 1, 0, 1}, []float64{4, 1, 1, 3})
	if err != nil {
		log.Fatal(err)
	}
	return a
}

// Start this program with mpiexec -n 4. Only rank 0 runs the function.
func Example() {
	ctx := context.Background()
	err := cluster.Run(ctx, func(w *cluster.World) error {
		f, err := cluster.Factorize(ctx, w, matrix())
		if err != nil {
			return err
		}
		x := make([]float64, 2)
		if err := f.Solve(x, []float64{6, 7}); err != nil {
			return err
		}
		fmt.Printf("%.1f on %d ranks\n", x, w.Size())
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}

func TestTheExampleRunsUnderMPI(t *testing.T) {
	if mpitest.Role() != "" {
		Example()
		return
	}
	if out, err := mpitest.Command(t, 2, t.Name(), "example").CombinedOutput(); err != nil || strings.Count(string(out), "[1.0 2.0] on 2 ranks") != 1 {
		t.Errorf("%v\n%s", err, out)
	}
}

// solveRows is called on each of two ranks, by a program that has started MPI.
func solveRows(communicator, rank int) {
	ctx := context.Background()
	values := [][]float64{{4, 1}, {2, 3}}[rank]
	row, err := crs.New(1, 2, []int{0, 2}, []int{0, 1}, values)
	if err != nil {
		log.Fatal(err)
	}
	f, err := cluster.Join(ctx, communicator, row, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	x, b := crs.NewDense[float64](1, 1), crs.NewDense[float64](1, 1)
	b.Data[0] = values[0] + 2*values[1]
	if err := f.Solve(ctx, x, b, crs.Plain); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("rank %d has %.1f\n", rank, x.Data)
}

func TestARunningProgramIsJoinedAndGoesOn(t *testing.T) {
	if mpitest.Role() == "" {
		out, err := mpitest.Command(t, 2, t.Name(), "join").CombinedOutput()
		if err != nil || strings.Count(string(out), "rank 0 has [1.0]") != 2 || strings.Count(string(out), "rank 1 has [2.0]") != 2 {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	if err := mpi.Run(func(w mpi.World) error {
		world, null := 0x44000000, 0x04000000 // as MPI_Comm_c2f gives them
		if strings.HasPrefix(w.Library(), "Open MPI") {
			world, null = 0, 2
		}
		if _, err := cluster.Join(t.Context(), null, matrix(), nil); err == nil {
			t.Error("a null communicator is joined")
		}
		solveRows(world, w.Rank())
		solveRows(world, w.Rank())
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

// A job can be sized without MPI.
func ExamplePredict() {
	analysis, err := cholesky.Analyze(context.Background(), matrix().Pattern())
	if err != nil {
		log.Fatal(err)
	}
	prediction, err := cluster.Predict[float64](analysis, 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(prediction.Shares), prediction.Shares[0].Bytes < 1<<20)
	// Output: 4 true
}
