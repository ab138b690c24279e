name: loopbeat

on:
  schedule: [{cron: "17 5 * * *"}] # daily, since every copy of this repository runs it too
  workflow_dispatch:
  issues: {types: [labeled]}
  issue_comment: {types: [created]}

permissions: {}

jobs:
  beat:
    name: Run a beat
    if: >- # other labels, ordinary comments and bots get no runner
      (!github.event.issue || github.event.sender.type != 'Bot' && (startsWith(github.event.comment.body, '/loop')
      || github.event.label.name == 'loop' || startsWith(github.event.label.name, 'loop:')))
    concurrency: loopbeat${{ github.event.comment.id || github.event.workflow_run.id }} # a command never waits, so /loop pause can stop a beat
    runs-on: ubuntu-latest
    timeout-minutes: 75 # keep this above per_run.max_duration_seconds
    permissions:
      contents: write # the spine and the work branches
      pull-requests: write # draft pull requests
      issues: write # the High Priority mirror, the dashboard and replies
      statuses: write # loopbeat/verify
      checks: read # failed checks and their annotations
      actions: read # logs of red jobs, and whether a run that holds a claim has ended
    steps:
      - uses: actions/checkout@v6 # the action, from the default branch
        with: {ref: "${{ github.event.repository.default_branch }}", persist-credentials: false}
      - uses: actions/setup-go@v6
        with: {go-version: "1.26", cache: false}
      - uses: ./action/host
        with:
          vars: ${{ toJSON(vars) }} # the caps and the kill switch
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env] an environment would list each beat as a deployment
