#!/usr/bin/env bash
# Builds loopbeat into the file $1, with the runner's Go.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! command -v go >/dev/null; then
	echo "::error title=loopbeat::go is not on PATH, and loopbeat has to be built; add actions/setup-go before this step"
	exit 2
fi

# The step's environment holds the workflow's secrets, and Go settings meant for another project.
kept=()
for name in PATH HOME TMPDIR GOCACHE GOMODCACHE GOPROXY GOSUMDB SSL_CERT_FILE SSL_CERT_DIR \
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy; do
	[ -z "${!name:-}" ] || kept+=("$name=${!name}")
done

# With GOTOOLCHAIN=auto, a Go that is too old fetches the one that go.mod names.
exec env -i "${kept[@]}" GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 \
	go build -trimpath -buildvcs=false -ldflags='-s -w' -o "$1" ./cmd/loopbeat
