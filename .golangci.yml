version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, revive, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      # avo is made for dot imports, which let a generator read like assembly.
      - text: dot-imports
        source: mmcloughlin/avo
      # These comparisons are in the pointer checks that cgo generates.
      - text: dupSubExpr
        source: \bC\.
      # Whether there is a device depends on the build tag.
      - text: SA4023
        path: nmt/internal/testbed/
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
