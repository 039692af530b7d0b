// Package release2 holds every later release to what release 2 added to release 1's promises.
//
//   - baseline.apidiff.gz has the Go API, for scripts/check-api.
//   - testdata/program.c and test_python.py have the C library and the Python package, for scripts/check-bindings.
//   - The tests here have the command's flags, exit codes and JSON keys, and the files that the release wrote.
//
// The folder is frozen. The factors, the pickles, the model, the results and the expected values in testdata all come from
// that release, the command's on the Go kernels. When a test here fails, mend the product.
package release2
