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
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
