package main

import (
	"encoding/json"
	"strings"
	"testing"
)

type jsonObject map[string]json.RawMessage

func (o jsonObject) require(t *testing.T, where, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		if value, ok := o[key]; !ok || string(value) == "null" {
			t.Errorf("%s has no %q", where, key)
		}
	}
}

// The keys are spelled out, because the other tests decode with the types that encode, and would miss a renaming.
func TestJSONKeepsItsPromisedKeys(t *testing.T) {
	const (
		ordered = "schema matrix n nnz_a nnz_l flops ordering threads peak_rss_bytes phases advice "
		solved  = ordered + "kernel method warnings backward_error componentwise_error solution_sha256 "
		sweep   = "schema m n k threads gflops serial_gflops peak_gflops"
	)
	for line, keys := range map[string]string{
		"chol FILE --cond":       solved + "logdet condition",
		"ldl FILE":               solved + "logdet inertia",
		"ichol FILE":             solved + "iterations",
		"order FILE":             ordered,
		"symbolic FILE":          ordered + "predicted_factor_seconds predicted_peak_bytes",
		"info FILE":              "schema matrix rows cols nnz",
		"gemm --mmin 8 --mmax 8": sweep,
		"trsm --mmin 8 --mmax 8": sweep,
		"perf symmetrize FILE":   "name size seconds model_seconds efficiency",
	} {
		args := strings.Fields(strings.Replace(line, "FILE", "gallery:poisson2d:6", 1) + " --json")
		result := jsonLines[jsonObject](invoke(t, args...).succeeds())[0]
		result.require(t, line, keys)
		var phases []jsonObject
		if json.Unmarshal(result["phases"], &phases) == nil {
			for _, phase := range phases {
				phase.require(t, "a phase of "+line, "name seconds flops bytes model_seconds bound efficiency expected_seconds samples")
			}
		}
		var inertia jsonObject
		if json.Unmarshal(result["inertia"], &inertia) == nil {
			inertia.require(t, "the inertia", "positive negative zero")
		}
	}
}
