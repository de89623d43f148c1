version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # The layers of docs/architecture.md.
    depguard:
      rules:
        pure:
          files: ["**/internal/core/**", "**/internal/syntax/**", "**/internal/validate/**", "**/internal/model/**", "**/internal/crypto/**"]
          deny:
            - { pkg: example.com/ame/internal/store, desc: a pure package does no I/O }
            - { pkg: example.com/ame/internal/service, desc: imports run one way }
            - { pkg: github.com/jackc/pgx, desc: a pure package does no I/O }
        pages:
          files: ["**/internal/web/**"]
          deny:
            - { pkg: example.com/ame/internal/handlers, desc: the pages call the use cases }
            - { pkg: example.com/ame/internal/cli, desc: the pages call the use cases }
            - { pkg: example.com/ame/internal/store, desc: the pages call the use cases }
    forbidigo:
      forbid:
        - { pattern: ^time\.(Now|Since|Until)$, msg: a pure package is handed the time }
    gocognit:
      min-complexity: 35
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [forbidigo, unparam]
      - path-except: internal/(core|syntax|validate|model|crypto)/
        linters: [forbidigo]
      # A failed write to a terminal or a hash has nobody to be reported to.
      - linters: [errcheck]
        text: "fmt\\.Fprint"
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
