version: "2"

run:
  tests: true
  build-tags: [browser, engines, image, runners]

formatters:
  enable: [gofmt, goimports]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path: ^(cmd|action|internal/testrig)/|_test\.go$
      - linters: [depguard, gocognit]
        path: _test\.go$
  settings:
    gocognit:
      min-complexity: 20
    forbidigo:
      forbid:
        - pattern: ^(os\.(Getenv|LookupEnv|Environ|Exit|Stdout|Stderr)|fmt\.Print.*)$
          msg: only cmd and action read the environment, print or exit
    # The layers are those of docs/development/architecture.md. No package imports from a layer above its own.
    depguard:
      rules:
        # The beat knows nothing of its entries.
        beat:
          list-mode: lax
          files:
            - "**/internal/beat/**"
            - "**/internal/observe/**"
            - "**/internal/overview/**"
            - "**/internal/policy/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/action$
            - pkg: github.com/loopbeat/loopbeat/internal/starter$
            - pkg: github.com/loopbeat/loopbeat/internal/app$
        # Services are called by the beat, and never call back.
        services:
          list-mode: lax
          files:
            - "**/internal/forge/**"
            - "**/internal/notify/**"
            - "**/internal/render/**"
            - "**/internal/audit/**"
            - "**/internal/trial/**"
            - "**/internal/instructions/**"
            - "**/internal/store/**"
            - "**/internal/work/**"
            - "**/internal/workspace/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/action$
            - pkg: github.com/loopbeat/loopbeat/internal/starter$
            - pkg: github.com/loopbeat/loopbeat/internal/app$
            - pkg: github.com/loopbeat/loopbeat/internal/beat$
            - pkg: github.com/loopbeat/loopbeat/internal/observe$
            - pkg: github.com/loopbeat/loopbeat/internal/overview$
            - pkg: github.com/loopbeat/loopbeat/internal/policy$
        # Work has only its ticket: no spine, no GitHub and no pages.
        work:
          list-mode: lax
          files:
            - "**/internal/work/**"
            - "**/internal/workspace/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/internal/forge$
            - pkg: github.com/loopbeat/loopbeat/internal/render$
            - pkg: github.com/loopbeat/loopbeat/internal/store$
            - pkg: github.com/loopbeat/loopbeat/ghclient$
            - pkg: github.com/loopbeat/loopbeat/internal/decide$
            - pkg: github.com/loopbeat/loopbeat/internal/turn$
        # The forge never changes the spine.
        forge:
          list-mode: lax
          files:
            - "**/internal/forge/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/internal/store$
        # Rules edit a spine in memory and do nothing else.
        rules:
          list-mode: lax
          files:
            - "**/internal/steer/**"
            - "**/internal/decide/**"
            - "**/internal/outbox/**"
            - "**/internal/queue/**"
            - "**/internal/inbox/**"
            - "**/internal/item/**"
            - "**/internal/turn/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/
            - pkg: os
            - pkg: net
          allow:
            - github.com/loopbeat/loopbeat/internal/steer
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/outbox
            - github.com/loopbeat/loopbeat/internal/queue
            - github.com/loopbeat/loopbeat/internal/inbox
            - github.com/loopbeat/loopbeat/internal/item
            - github.com/loopbeat/loopbeat/internal/turn
            - github.com/loopbeat/loopbeat/internal/handoff
            - github.com/loopbeat/loopbeat/internal/safetext
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/tasks
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
        # Parts know nothing of a beat.
        parts:
          list-mode: lax
          files:
            - "**/internal/handoff/**"
            - "**/internal/engine/**"
            - "**/internal/meter/**"
            - "**/internal/egress/**"
            - "**/internal/transcript/**"
            - "**/internal/verify/**"
            - "**/internal/testresult/**"
            - "**/internal/proof/**"
            - "**/internal/diffrule/**"
            - "**/internal/config/**"
            - "**/internal/contract/**"
            - "**/internal/tasks/**"
            - "**/internal/evidence/**"
            - "**/internal/gitrepo/**"
            - "**/internal/signing/**"
            - "**/internal/proc/**"
            - "**/internal/cache/**"
            - "**/ghclient/**"
            - "**/spine/**"
            - "**/internal/project/**"
            - "**/internal/fault/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/action$
            - pkg: github.com/loopbeat/loopbeat/internal/starter$
            - pkg: github.com/loopbeat/loopbeat/internal/app$
            - pkg: github.com/loopbeat/loopbeat/internal/beat$
            - pkg: github.com/loopbeat/loopbeat/internal/observe$
            - pkg: github.com/loopbeat/loopbeat/internal/overview$
            - pkg: github.com/loopbeat/loopbeat/internal/policy$
            - pkg: github.com/loopbeat/loopbeat/internal/forge$
            - pkg: github.com/loopbeat/loopbeat/internal/notify$
            - pkg: github.com/loopbeat/loopbeat/internal/render$
            - pkg: github.com/loopbeat/loopbeat/internal/audit$
            - pkg: github.com/loopbeat/loopbeat/internal/trial$
            - pkg: github.com/loopbeat/loopbeat/internal/instructions$
            - pkg: github.com/loopbeat/loopbeat/internal/store$
            - pkg: github.com/loopbeat/loopbeat/internal/work$
            - pkg: github.com/loopbeat/loopbeat/internal/workspace$
            - pkg: github.com/loopbeat/loopbeat/internal/steer$
            - pkg: github.com/loopbeat/loopbeat/internal/decide$
            - pkg: github.com/loopbeat/loopbeat/internal/outbox$
            - pkg: github.com/loopbeat/loopbeat/internal/queue$
            - pkg: github.com/loopbeat/loopbeat/internal/inbox$
            - pkg: github.com/loopbeat/loopbeat/internal/item$
            - pkg: github.com/loopbeat/loopbeat/internal/turn$
        # The lowest layer.
        text:
          list-mode: lax
          files:
            - "**/budget/**"
            - "**/internal/catalog/**"
            - "**/internal/secret/**"
            - "**/internal/safetext/**"
            - "**/internal/textfile/**"
            - "**/internal/markdown/**"
            - "**/internal/shell/**"
            - "**/internal/units/**"
            - "**/internal/lazy/**"
          deny:
            - pkg: github.com/loopbeat/loopbeat/
          allow:
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/catalog
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/safetext
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/markdown
            - github.com/loopbeat/loopbeat/internal/shell
            - github.com/loopbeat/loopbeat/internal/units
            - github.com/loopbeat/loopbeat/internal/lazy
