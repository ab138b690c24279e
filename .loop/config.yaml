# yaml-language-server: $schema=../internal/config/config.schema.json
level: L2
engine: claude

setup: [go mod download]
verify:
  format: gofmt -d .
  vet: go vet ./...
  test: go test -timeout 15m ./...

pull_requests: {max_open: 2}
dashboard: false # so that a copy of this repository gets no issue that it did not ask for
