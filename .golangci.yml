version: "2"

run:
  tests: true
  build-tags: [browser, engines, image]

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
    # A package imports only from the rows below its own in docs/architecture.md.
    depguard:
      rules:
        starter:
          list-mode: lax
          files: ["**/internal/starter/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/beat
            - github.com/loopbeat/loopbeat/internal/work
            - github.com/loopbeat/loopbeat/internal/forge
            - github.com/loopbeat/loopbeat/internal/notify
            - github.com/loopbeat/loopbeat/internal/render
            - github.com/loopbeat/loopbeat/internal/audit
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/store
            - github.com/loopbeat/loopbeat/internal/engine
            - github.com/loopbeat/loopbeat/internal/verify
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        beat:
          list-mode: lax
          files: ["**/internal/beat/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/work
            - github.com/loopbeat/loopbeat/internal/forge
            - github.com/loopbeat/loopbeat/internal/notify
            - github.com/loopbeat/loopbeat/internal/render
            - github.com/loopbeat/loopbeat/internal/audit
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/store
            - github.com/loopbeat/loopbeat/internal/engine
            - github.com/loopbeat/loopbeat/internal/verify
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        work:
          list-mode: lax
          files: ["**/internal/work/*", "**/internal/forge/*", "**/internal/notify/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/render
            - github.com/loopbeat/loopbeat/internal/audit
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/store
            - github.com/loopbeat/loopbeat/internal/engine
            - github.com/loopbeat/loopbeat/internal/verify
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        render:
          list-mode: lax
          files: ["**/internal/render/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/audit
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/store
            - github.com/loopbeat/loopbeat/internal/engine
            - github.com/loopbeat/loopbeat/internal/verify
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        audit:
          list-mode: lax
          files: ["**/internal/audit/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/decide
            - github.com/loopbeat/loopbeat/internal/store
            - github.com/loopbeat/loopbeat/internal/engine
            - github.com/loopbeat/loopbeat/internal/verify
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        decide:
          list-mode: lax
          files: ["**/internal/decide/*", "**/internal/store/*", "**/internal/engine/*", "**/internal/verify/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/config
            - github.com/loopbeat/loopbeat/internal/contract
            - github.com/loopbeat/loopbeat/internal/meter
            - github.com/loopbeat/loopbeat/ghclient
            - github.com/loopbeat/loopbeat/internal/gitrepo
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        config:
          list-mode: lax
          files: ["**/internal/config/*", "**/internal/contract/*", "**/internal/meter/*", "**/ghclient/*", "**/internal/gitrepo/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/spine
            - github.com/loopbeat/loopbeat/internal/proc
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        spine:
          list-mode: lax
          files: ["**/spine/*", "**/spine/internal/*/*", "**/internal/project/*", "**/internal/proc/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/spine/internal
            - github.com/loopbeat/loopbeat/internal/project
            - github.com/loopbeat/loopbeat/budget
            - github.com/loopbeat/loopbeat/internal/secret
            - github.com/loopbeat/loopbeat/internal/textfile
            - github.com/loopbeat/loopbeat/internal/lazy
            - github.com/loopbeat/loopbeat/internal/markdown
        budget:
          list-mode: lax
          files: ["**/budget/*", "**/internal/secret/*", "**/internal/markdown/*", "**/internal/textfile/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
          allow:
            - github.com/loopbeat/loopbeat/internal/lazy
        lazy:
          list-mode: lax
          files: ["**/internal/lazy/*"]
          deny: [pkg: github.com/loopbeat/loopbeat/]
