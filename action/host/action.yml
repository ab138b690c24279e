name: loopbeat on the runner
description: Run loopbeat outside a container, for checks that need the runner's toolchains.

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
    value: ${{ steps.beat.outputs.outcome }}
  reason:
    description: Why the beat ended as it did.
    value: ${{ steps.beat.outputs.reason }}
  item:
    description: The id of the item that was worked on.
    value: ${{ steps.beat.outputs.item }}
  branch:
    description: The branch that holds the work.
    value: ${{ steps.beat.outputs.branch }}
  pull-request:
    description: The number of the pull request, or 0.
    value: ${{ steps.beat.outputs.pull-request }}
  proof:
    description: With a proposal, tested if a check fails without the change's code and passes with it, and otherwise untested.
    value: ${{ steps.beat.outputs.proof }}
  tokens:
    description: The tokens that all beats of the step used.
    value: ${{ steps.beat.outputs.tokens }}
  cost-usd:
    description: What all beats of the step cost, in US dollars.
    value: ${{ steps.beat.outputs.cost-usd }}
  transcripts:
    description: The folder that holds the transcripts, or nothing if there are none.
    value: ${{ steps.beat.outputs.transcripts }}
  ticket-digest:
    description: The SHA-256 of the ticket that a claim step left, or nothing.
    value: ${{ steps.beat.outputs.ticket-digest }}

runs:
  using: composite
  steps:
    - name: Install loopbeat
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/install.sh" "$RUNNER_TEMP/loopbeat"
      env:
        RELEASE_TOKEN: ${{ inputs.github-token }}
    - name: Run loopbeat
      id: beat
      shell: bash
      # exec, so that a cancelled job's signal reaches the beat, and no shell that holds the secrets stays behind.
      run: exec "$RUNNER_TEMP/loopbeat" action --sudo
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_LOOP: ${{ inputs.loop }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_BEATS: ${{ inputs.beats }}
        INPUT_TIMEOUT_MINUTES: ${{ inputs.timeout-minutes }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_STEP: ${{ inputs.step }}
        INPUT_HANDOFF: ${{ inputs.handoff }}
        INPUT_TICKET_DIGEST: ${{ inputs.ticket-digest }}
