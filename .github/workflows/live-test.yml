# See docs/development/live-test.md.
name: live-test

on:
  workflow_dispatch:
    inputs:
      scratch:
        description: The scratch repository's name, without its owner, who must be this one's
        type: string
        required: true
      merge-to-default:
        description: Also merge one empty commit to its default branch, to see GitHub close an issue
        type: boolean
        default: false

permissions: {}

concurrency: live-test-${{ inputs.scratch }}

jobs:
  test:
    name: Test against GitHub
    runs-on: ubuntu-latest
    timeout-minutes: 50 # the App's token lasts an hour
    permissions:
      contents: read
    env:
      LIVE_TEST_REPOSITORY: ${{ github.repository_owner }}/${{ inputs.scratch }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", cache: false}
      - name: Build
        env: {CGO_ENABLED: "0"}
        run: |
          bash action/host/install.sh "$RUNNER_TEMP/loopbeat"
          go build -trimpath -buildvcs=false -o "$RUNNER_TEMP/live" ./internal/testrig/live
          go test -trimpath -vet=off -c -o "$RUNNER_TEMP/attempts" ./internal/proc
      - id: app
        uses: actions/create-github-app-token@v2
        with:
          app-id: ${{ vars.LIVE_TEST_APP_ID }}
          private-key: ${{ secrets.LIVE_TEST_APP_KEY }} # zizmor: ignore[secrets-outside-env] it opens only the scratch repository
          owner: ${{ github.repository_owner }}
          repositories: ${{ inputs.scratch }}
          permission-contents: write
          permission-pull-requests: write
          permission-issues: write
          permission-statuses: write
          permission-checks: read
          permission-actions: read
      - name: Test
        timeout-minutes: 30 # which leaves time to clean up
        env:
          LIVE_TEST_APP_TOKEN: ${{ steps.app.outputs.token }}
          LIVE_TEST_PERSONAL_TOKEN: ${{ secrets.LIVE_TEST_PERSONAL_TOKEN }} # zizmor: ignore[secrets-outside-env] likewise
          LIVE_TEST_JOB_TOKEN: ${{ github.token }}
          MERGE_TO_DEFAULT: ${{ inputs.merge-to-default }}
        # exec, so that a cancelled job's signal reaches the beat.
        run: >-
          exec "$RUNNER_TEMP/live" -loopbeat "$RUNNER_TEMP/loopbeat" -attempts "$RUNNER_TEMP/attempts"
          -engine /var/run/docker.sock -merge-to-default="$MERGE_TO_DEFAULT"
      - name: Clean up
        if: always() && steps.app.outcome == 'success'
        env:
          LIVE_TEST_APP_TOKEN: ${{ steps.app.outputs.token }}
          LIVE_TEST_PERSONAL_TOKEN: ${{ secrets.LIVE_TEST_PERSONAL_TOKEN }} # zizmor: ignore[secrets-outside-env] likewise
          LIVE_TEST_JOB_TOKEN: ${{ github.token }}
        run: exec "$RUNNER_TEMP/live" -clean
