package config

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/spine"
)

// SchemaPath is where a project keeps a copy of the schema for its editors, since no address serves one.
const SchemaPath = ".loop/loopbeat.schema.json"

// Modeline has an editor complete and check a config by the schema beside it.
const Modeline = "# yaml-language-server: $schema=./loopbeat.schema.json\n"

// Schema gives the config's JSON Schema.
func Schema() []byte { return []byte(schemaText) }

// Template gives a first config.yaml, which states the conventions that were detected.
func Template(engine string, conventions spine.Conventions) []byte {
	var text strings.Builder
	text.WriteString("# loopbeat's settings. Every key is optional. Caps and the kill switch are in the budget file.\n")
	text.WriteString("level: L2 # L0 plans, L1 reports, L2 opens draft pull requests\n")
	if engine == catalog.Command {
		engine = "{name: command, run: ./agent.sh}"
	}
	fmt.Fprintf(&text, "engine: %s\n", engine)
	if len(conventions.Setup) > 0 {
		text.WriteString("\n# Runs before the agent and before verification.\nsetup:\n")
	}
	for _, command := range conventions.Setup {
		fmt.Fprintf(&text, "  - %s\n", scalar(command))
	}
	text.WriteString("\n# Work is done only when all of these pass on a fresh checkout of its commit.\n")
	if len(conventions.Verify) == 0 {
		text.WriteString("# None was detected. Name one, or write `verify: none`.\n# verify:\n#   test: make test\n")
	} else {
		text.WriteString("verify:\n")
	}
	for _, command := range conventions.Verify {
		fmt.Fprintf(&text, "  %s: %s\n", scalar(command.Name), scalar(command.Run))
	}
	return []byte(text.String())
}

// scalar quotes one line of text where YAML needs it.
func scalar(text string) string {
	quoted, _ := yaml.Marshal(text)
	return strings.TrimSpace(string(quoted))
}
