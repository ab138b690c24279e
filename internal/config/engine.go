package config

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/catalog"

	"gopkg.in/yaml.v3"
)

// noReviewer is the reviewer of a loop that has no review.
const noReviewer = "none"

// Engines lists the engines' names.
func Engines() []string { return catalog.Names() }

// Engine is an agent and how to start it.
type Engine struct {
	Name    string            `yaml:"name"`
	Model   string            `yaml:"model"`
	Models  map[string]string `yaml:"models"` // by role, over Model
	Effort  string            `yaml:"effort"` // how hard the model thinks; unset leaves it to the CLI
	Version string            `yaml:"version"`
	Env     []string          `yaml:"env"` // names of variables to pass on
	Run     string            `yaml:"run"` // for the command engine
}

// UnmarshalYAML reads a bare name or the long form. Either replaces an inherited engine whole.
func (e *Engine) UnmarshalYAML(node *yaml.Node) error {
	*e = Engine{}
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&e.Name)
	}
	type longForm Engine
	return node.Decode((*longForm)(e))
}

// With lays an engine and a model that were given for one run over the configured ones.
func (e Engine) With(name, model string) (Engine, error) {
	switch {
	case name == "" || name == e.Name:
	case name == catalog.Command:
		return e, fmt.Errorf("the command engine needs a command; "+
			"set engine: {name: command, run: ./agent.sh} in %s", ownPath)
	case slices.Contains(Engines(), name):
		e = Engine{Name: name}
	default:
		return e, fmt.Errorf("unknown engine %q; %s", name, suggest(name, Engines()))
	}
	if model != "" {
		e.Model = model
		e.Models = nil
	}
	return e, nil
}

// Server is an MCP server: a program to start, or an address.
type Server struct {
	Command  string   `yaml:"command"`
	Args     []string `yaml:"args"`
	Env      []string `yaml:"env"` // names of the variables that it gets
	URL      string   `yaml:"url"`
	TokenEnv string   `yaml:"token_env"` // names the variable with the bearer token for URL
}
