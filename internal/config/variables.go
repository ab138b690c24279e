package config

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// checkVariables refuses the names in env and secrets that would undo the sandbox or give a secret to an agent.
func checkVariables(config Config, root *yaml.Node) (problems spine.Problems) {
	for _, loop := range config.Loops() {
		refuse := func(key, variable, why string) {
			message := fmt.Sprintf("%s cannot list %s, %s", key, variable, why)
			found := problem(config.Path, lineOfKey(root, loop.Name, key), "invalid_value", message)
			if !slices.Contains(problems, found) { // named loops inherit the top level's
				problems = append(problems, found)
			}
		}
		for _, variable := range loop.Env {
			if why := whyReserved(variable); why != "" {
				refuse("env", variable, why)
			}
		}
		forAgents := slices.Concat(loop.Env, loop.Engine.Env, loop.Reviewer.Env)
		for _, variable := range loop.Secrets {
			if why := whyReserved(variable); why != "" {
				refuse("secrets", variable, why)
			} else if slices.Contains(forAgents, variable) {
				refuse("secrets", variable, "which an env key gives to an agent; keep it in only one of them")
			}
		}
	}
	return problems
}

// whyReserved gives "" for a variable that a project's commands may have.
func whyReserved(variable string) string {
	switch {
	case slices.Contains(catalog.ModelCredentials(), variable):
		return "with which an agent's code could spend past the cap; remove it"
	case slices.Contains(secret.GitHubVariables(), variable):
		return "with which an agent's code could write to GitHub; " +
			"remove it, or name a variable that holds a token of its own that only reads"
	case slices.Contains([]string{"HOME", "PATH", "PWD", "TMPDIR"}, variable):
		return "which every workspace sets for itself; remove it"
	}
	return ""
}

// lineOfKey gives the line on which a loop sets a key, or else that on which the top level does.
func lineOfKey(root *yaml.Node, loop, key string) int {
	for _, path := range [][]string{{"loops", loop, key}, {key}} {
		if line := lineAt(root, path); line > 0 {
			return line
		}
	}
	return root.Line
}

// lineAt gives 0 if no key is at the path.
func lineAt(node *yaml.Node, path []string) int {
	for key, value := range pairs(node) {
		if key.Value != path[0] {
			continue
		}
		if len(path) == 1 {
			return key.Line
		}
		return lineAt(value, path[1:])
	}
	return 0
}
