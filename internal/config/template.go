package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/project"
)

// SchemaPath is where a project keeps a copy of the schema for its editors, since no address serves one.
const SchemaPath = ".loop/loopbeat.schema.json"

// Modeline has an editor complete and check a config by the schema beside it.
const Modeline = "# yaml-language-server: $schema=./loopbeat.schema.json\n"

// Schema gives the config's JSON Schema.
func Schema() []byte { return []byte(schemaText) }

// ExampleCommands show what to write where nothing was detected.
const ExampleCommands = `setup: [./install-dependencies]
fix: [./format]
verify:
  lint: ./lint
  test: ./run-tests
`

// Template gives a first config.yaml, which states the conventions that were detected.
func Template(engine string, found project.Conventions) []byte {
	var text strings.Builder
	text.WriteString("# loopbeat's settings. Every key is optional. Caps and the kill switch are in the budget file.\n")
	text.WriteString("level: L2 # L0 plans, L1 reports, L2 opens draft pull requests\n")
	if engine == catalog.Command {
		engine = "{name: command, run: ./agent.sh}"
	}
	fmt.Fprintf(&text, "engine: %s\n", engine)
	if found.FullHistory {
		text.WriteString("history: full # the build reads tags or earlier commits\n")
	}
	writeList(&text, "setup", "Runs before the agent and before verification.", slices.Concat(found.Tools, found.Setup))
	writeList(&text, "fix", "Runs after the agent. What it changes joins the commit.", found.Fix)
	text.WriteString("\n# Work is done only when all of these pass on a fresh checkout of its commit.\n")
	if len(found.Verify) == 0 {
		text.WriteString("# None was detected. Name one, or write `verify: none`.\n# verify:\n#   test: make test\n")
	} else {
		text.WriteString("verify:\n")
	}
	for _, command := range found.Verify {
		fmt.Fprintf(&text, "  %s: %s\n", scalar(command.Name), scalar(command.Run))
	}
	return []byte(text.String())
}

func writeList(text *strings.Builder, key, comment string, commands []string) {
	if len(commands) > 0 {
		fmt.Fprintf(text, "\n# %s\n%s:\n", comment, key)
	}
	for _, command := range commands {
		fmt.Fprintf(text, "  - %s\n", scalar(command))
	}
}

// scalar writes text on one line, quoted where YAML needs it.
func scalar(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	quoted, _ := yaml.Marshal(text)
	return strings.TrimSpace(string(quoted))
}
