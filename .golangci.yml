version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test's table may be a sample, except where it ties the mock's faults to record.Reply.
      - linters: [exhaustive]
        path: '^(bench|cmd|features|internal|reports|steps|targets)/.*_test\.go$'
  settings:
    exhaustive:
      # A new value, such as a new record.Reply, must be thought about wherever the others are told apart.
      check: [switch, mapliteral]
      default-signifies-exhaustive: false
      # The standard library's and YAML's are not ours to extend. A Verdict other than passed or failed is inconclusive.
      ignore-types: '^[^.]+\.\w+$|^go\.yaml\.in/|/record\.Verdict$'
    staticcheck:
      # Errors here are sentences for people, and often start with a proper name.
      checks: ["all", "-ST1005"]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
