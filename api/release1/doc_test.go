// Package release1 holds every later release to what release 1 (commit 6593917) promised: the names and the behaviour
// of its packages, the flags, exit codes and JSON keys of its command, and the files that it wrote.
//
// The folder is frozen. It imports only public packages, and the factors, the model, the results and the expected values
// in testdata all come from that release's binary, on the Go kernels. When a test here fails, mend the product.
// The one exception is testdata/hashes.tsv, which is no promise: see hashes_amd64_test.go.
//
// The names_*_test.go files only have to compile. They convert a struct to its bare list of fields, which is what a
// literal without keys relies on, except in package cholesky, whose manual says that its structs may gain fields.
package release1
