name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: Lint and test
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        # .ci/compat builds the released commits.
        with: {persist-credentials: false, fetch-depth: 0}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - run: .ci/run

  stress:
    name: Crashes and crowds
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26"}
      - run: .ci/stress
