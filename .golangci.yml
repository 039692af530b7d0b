version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, source: '^\s*fails\[', linters: [errcheck]} # it returns the error that it has required
  settings:
    depguard:
      # One rule for each layer of docs/design.md. A layer may import itself and those below it.
      rules:
        loaders:
          files: [$all, "!**/internal/gpu/**", "!**/internal/ranks/**"]
          deny: [{pkg: github.com/ebitengine/purego, desc: only the GPU and MPI packages load libraries}]
        terminal:
          files: [$all, "!**/cmd/**"]
          deny:
            - {pkg: github.com/spf13, desc: only the command parses flags}
            - {pkg: golang.org/x/term, desc: only the command knows of terminals}
        below command:
          files: ["**/report/**", "**/internal/measure/**", "**/cholesky/cuda/**", "**/cholesky/cluster/**", "**/internal/gpu/**", "**/internal/ranks/**", "${config-path}/*.go", "**/cholesky/*.go", "**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/cmd
        below measure:
          files: ["**/cholesky/cuda/**", "**/cholesky/cluster/**", "**/internal/gpu/**", "**/internal/ranks/**", "${config-path}/*.go", "**/cholesky/*.go", "**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/report
            - pkg: github.com/tacho-solver/tacho/internal/measure
        below back ends:
          files: ["**/internal/gpu/**", "**/internal/ranks/**", "${config-path}/*.go", "**/cholesky/*.go", "**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/cholesky/cuda
            - pkg: github.com/tacho-solver/tacho/cholesky/cluster
        below devices:
          files: ["${config-path}/*.go", "**/cholesky/*.go", "**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/gpu
            - pkg: github.com/tacho-solver/tacho/internal/ranks
        below root:
          files: ["**/cholesky/*.go", "**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho$
        below cholesky:
          files: ["**/trisolve/**", "**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/cholesky$
        below trisolve:
          files: ["**/internal/method/**", "**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/trisolve
        below method:
          files: ["**/internal/engine/**", "**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/method
        below engine:
          files: ["**/internal/store/**", "**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/engine
        below store:
          files: ["**/ordering/**", "**/internal/order/**", "**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/store
        below ordering:
          files: ["**/internal/symbolic/**", "**/internal/graph/**", "**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/ordering
            - pkg: github.com/tacho-solver/tacho/internal/order/
        below symbolic:
          files: ["**/factor/**", "**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/symbolic
            - pkg: github.com/tacho-solver/tacho/internal/graph
        below factor:
          files: ["**/matrixmarket/**", "**/gemm/**", "**/perf/**", "**/crs/**", "**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/factor
        below basics:
          files: ["**/internal/dense/**", "**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/matrixmarket
            - pkg: github.com/tacho-solver/tacho/gemm
            - pkg: github.com/tacho-solver/tacho/perf
            - pkg: github.com/tacho-solver/tacho/crs
        below dense:
          files: ["**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/tacho-solver/tacho/internal/dense
formatters:
  enable: [gofmt]
