package matrixmarket

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// checkScan requires the fast path to agree with strconv on whatever it takes, and reports whether it took the token.
func checkScan(t *testing.T, token string) bool {
	got, end, ok := powersOfTen().scanFloat([]byte(token+"\n12345678"), 0)
	if !ok {
		return false
	}
	want, err := strconv.ParseFloat(token[:end], 64)
	if err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v; %v", token, got, want, err)
	}
	if single, _ := strconv.ParseFloat(token[:end], 32); roundsOnce(got) && float64(float32(got)) != single {
		t.Fatalf("%q: got %v in single precision, want %v", token, float32(got), single)
	}
	return true
}

func TestFastPathRoundsAsStrconvDoes(t *testing.T) {
	const trials = 30000
	rng := rand.New(rand.NewPCG(3, 4))
	taken := 0
	for range trials {
		v := math.Float64frombits(rng.Uint64N(0x7fe << 52))
		if checkScan(t, strconv.FormatFloat(-v, 'e', rng.IntN(20)-1, 64)) {
			taken++
		}
		checkScan(t, strconv.FormatFloat(rng.ExpFloat64()/100, 'f', rng.IntN(24), 64))
		tie := new(big.Float).SetPrec(60).SetFloat64(v)
		tie.Add(tie, big.NewFloat((math.Nextafter(v, math.Inf(1))-v)/2))
		if rng.IntN(10) == 0 {
			checkScan(t, tie.Text('e', 18))
		}
		checkScan(t, strconv.FormatUint(rng.Uint64()>>rng.IntN(12), 10))
	}
	if taken < trials*9/10 {
		t.Errorf("the fast path took only %d of %d", taken, trials)
	}
}

func TestHardValuesAreCorrectlyRounded(t *testing.T) {
	for token, want := range map[string]float64{
		"9007199254740993":                         1 << 53,
		"9007199254740993.00000000000000000000001": 1<<53 + 2,
		"4.9e-324":               math.SmallestNonzeroFloat64,
		"1e-400":                 0,
		"1.7976931348623157e308": math.MaxFloat64,
	} {
		if d, err := ReadDense[float64](strings.NewReader(market("array real general", "1 1|"+token))); err != nil || d.Data[0] != want {
			t.Errorf("%s: got %v, %v", token, d.Data, err)
		}
	}
	// Rounded to double first, this would be a tie and go down.
	if d, err := ReadDense[float32](strings.NewReader(market("array real general", "1 1|16777217.000000001"))); err != nil || d.Data[0] != 16777218 {
		t.Errorf("got %v, %v", d.Data, err)
	}
}
