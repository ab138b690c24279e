name: loopbeat
description: Run a coding agent in a loop, within a budget, and prove its work.
branding: {icon: repeat, color: purple}

inputs:
  github-token:
    description: The token that pushes, and that opens pull requests and issues.
    default: ${{ github.token }}
  vars:
    description: The repository variables as JSON, for the caps and the kill switch. Pass toJSON(vars).
  loop:
    description: The loop to run, where the config has several.
  engine:
    description: The agent, in place of the configured one. Any CLI in docs/engines.md.
  model:
    description: The model, in place of the configured one.
  beats:
    description: The most beats to run, or all.
    default: "1"
  timeout-minutes:
    description: The job's own timeout-minutes. No beat starts that might not end and settle before it.
  dry-run:
    description: Show what a beat would do, and change nothing.
    default: "false"
  step:
    description: One part of a beat, claim, work or settle. Without it, the whole beat.
  handoff:
    description: With step, the folder through which the parts pass the ticket and the result.
  ticket-digest:
    description: With the work or settle step, that output of the claim step. A ticket that differs is refused.

outputs:
  outcome:
    description: One of proposed, reported, idle, paused, over-budget, waiting, failed and unsafe. With step, also claimed and worked.
  reason:
    description: Why the beat ended as it did.
  item:
    description: The id of the item that was worked on.
  branch:
    description: The branch that holds the work.
  pull-request:
    description: The number of the pull request, or 0.
  proof:
    description: With a proposal, tested if a check fails without the change's code and passes with it, and otherwise untested.
  tokens:
    description: The tokens that all beats of the step used.
  cost-usd:
    description: What all beats of the step cost, in US dollars.
  transcripts:
    description: The folder that holds the transcripts, or nothing if there are none.
  ticket-digest:
    description: The SHA-256 of the ticket that a claim step left, or nothing.

runs:
  using: docker
  image: Dockerfile
  args: [action]
