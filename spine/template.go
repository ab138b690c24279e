package spine

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

const budgetTemplate = "# Loop budget\n\n" +
	"Only people change this file. A cap of 0 pauses the loop. Days are UTC days.\n\n" +
	"```yaml\n" + `daily:
  max_tokens: 2500000
  max_cost_usd: 5.00
  max_runs: 20
weekly:
  max_tokens: 12500000
  max_cost_usd: 25.00
per_run:
  max_tokens: 1500000
  max_cost_usd: 3.00
  max_duration_seconds: 1800
kill_switch:
  enabled: false
  reason: ""
  paused_until: "" # a date or time at which the loop resumes by itself
denylist_paths:
  - .env
  - .env.*
  - "!.env*.example" # a leading ! lets a path through
  - "!.env*.sample"
  - "!.env*.template"
  - "!.env*.dist"
  - "!.env.defaults"
  - "!.env.schema"
  - secrets/
  - infra/production/
` + "```\n"

const stateBody = `
Last run: never
Last status: none
Last readiness level: none

## Queue

<!-- Write each task as an unticked checkbox. The loop takes them from the top. -->

## High Priority (waiting on human)

## Watch List

## Lessons
`

func stateTemplate(project string, c Conventions) string {
	var text strings.Builder
	text.WriteString(strings.TrimSuffix("# Loop state — "+plaintext.OneLine(project), " — ") + "\n" + stateBody)
	if c.ProjectType+c.taskRunner == "" && len(c.Verify) == 0 {
		return text.String()
	}
	text.WriteString("\n## Conventions snapshot\n\n")
	for _, field := range [][2]string{{"project_type", c.ProjectType}, {"task_runner", c.taskRunner}} {
		if field[1] != "" {
			fmt.Fprintf(&text, "- %s: %s\n", field[0], plaintext.OneLine(field[1]))
		}
	}
	if len(c.Verify) > 0 {
		text.WriteString("- verification:\n")
	}
	for _, command := range c.Verify {
		fmt.Fprintf(&text, "    %s: %s\n", plaintext.OneLine(command.Name), plaintext.OneLine(command.Run))
	}
	return text.String()
}

const dotLogTemplate = "# Run log\n\nOne entry a beat, oldest first. Entries are never edited.\n"

// The tools around the root layout look for this exact comment.
const rootLogTemplate = "# Loop run log\n\nOne line of JSON a run, oldest first.\n\n" +
	"<!-- Loop appends below this line -->\n"
