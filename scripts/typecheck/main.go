// Typecheck checks the module's source as it is built for each OS/ARCH among its arguments. That takes seconds, where compiling
// the generic code takes a minute.
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	for _, target := range os.Args[1:] {
		system, arch, _ := strings.Cut(target, "/")
		env := append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0")
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: env}, "./...")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("the source does not build for %s", target)
		}
	}
}
