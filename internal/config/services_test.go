package config

import (
	"slices"
	"strings"
	"testing"
)

func TestServicesKeepTheirOrderAndAreReplacedWhole(t *testing.T) {
	const text = "services: {z: {run: db, ready: ping}, a: {run: web, wait_seconds: 5}}\n" +
		"loops: {docs: {services: {}}, deps: {level: L1}}"
	want := Services{{"z", "db", "ping", 30}, {"a", "web", "", 5}}
	if got := mustLoop(t, text, "deps").Services; !slices.Equal(got, want) {
		t.Errorf("deps has %+v", got)
	}
	if got := mustLoop(t, text, "docs").Services; len(got) > 0 {
		t.Errorf("docs has %+v", got)
	}
}

func TestVariablesAndServicesAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"level: L2\nenv: [ANTHROPIC_API_KEY]\nloops: {a: {}}": ":2: env cannot list ANTHROPIC_API_KEY",
		"secrets: [CLAUDE_CODE_OAUTH_TOKEN]":                  ":1: secrets cannot list CLAUDE_CODE_OAUTH_TOKEN",
		"secrets: [A]\nloops:\n  a:\n    secrets: [GH_TOKEN]": ":4: secrets cannot list GH_TOKEN",
		"env: [HOME]":            ":1: env cannot list HOME",
		"env: [A]\nsecrets: [A]": ":2: secrets cannot list A, which an env key",
		"secrets: [A]\nloops: {a: {engine: {name: codex, env: [A]}}}": ":1: secrets cannot list A, which an env key",
		"env: [A=1]":                  `:1: env.0 cannot be "A=1"; write the name of an environment variable`,
		"services: {db: {ready: up}}": ":1: services.db is incomplete; write it like {run:",
		"services: {db: ./start}":     `:1: services.db cannot be "./start"; write it like {run:`,
	} {
		_, problems := load(text)
		if err := problems.Err(); err == nil || len(problems) != 1 || !strings.HasPrefix(err.Error(), Path+want) {
			t.Errorf("%q gives %v\nwant %s", text, problems, want)
		}
	}
}
