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
    concurrency: loopbeat-${{ github.event.label && format('{0}-{1}', github.event.sender.id, github.event.label.name) || github.event.schedule || github.run_id }} # GitHub keeps one waiting run a group, so only runs that would do the same share one
    runs-on: ubuntu-latest
    timeout-minutes: 150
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
          beats: all
          timeout-minutes: 150 # the same as the job's, so that the last beat ends in time
          vars: ${{ toJSON(vars) }} # the caps and the kill switch
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env] an environment would list each beat as a deployment
