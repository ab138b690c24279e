ARG BUILD_IMAGE=golang:1.26-bookworm
ARG RUN_IMAGE=node:22-bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
ARG VERSION=
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags="-s -w -X main.release=$VERSION" -o /loopbeat ./cmd/loopbeat

# No agent CLI: most beats are idle, so loopbeat installs one only when there is work.
FROM ${RUN_IMAGE}
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git git-lfs \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /loopbeat /usr/local/bin/loopbeat

# It is PID 1, so that it gets the runner's signals, and root, so that it can run the agent as nobody.
ENTRYPOINT ["/usr/local/bin/loopbeat"]
CMD ["action"]
