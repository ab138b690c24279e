name: loopbeat check

on: [pull_request, merge_group]

permissions: {}

jobs:
  check:
    name: Check the spine
    concurrency: loopbeat-check-${{ github.ref }} # so that an older run cannot overwrite the comment
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      statuses: write # loopbeat/spine
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@v6 # the action, from the default branch, so that a pull request is not judged by its own code
        with: {ref: "${{ github.event.repository.default_branch }}", persist-credentials: false}
      - uses: ./
