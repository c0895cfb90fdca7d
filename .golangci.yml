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
      # These names are deprecated for users, and not for us.
      - linters: [staticcheck]
        text: 'SA1019: .* only breakertest itself needs this'
  settings:
    exhaustive:
      # A new fault must be thought about wherever the others are told apart.
      only-types: ['/record\.Reply$']
      check: [switch, mapliteral]
      default-signifies-exhaustive: false
    staticcheck:
      # Errors here are sentences for people, and often start with a proper name.
      checks: ["all", "-ST1005"]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
