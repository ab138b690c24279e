package main

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"
)

var released = flag.String("released", "", "a folder with a released commit's files and program; .ci/compat makes it")

// releasedPath gives the path of a file of the released commit. It skips the test if no release was named.
func releasedPath(t *testing.T, name string) string {
	if *released == "" {
		t.Skip("needs a released commit; run .ci/compat")
	}
	return filepath.Join(*released, name)
}

func releasedFile(t *testing.T, name string) []byte {
	content, err := os.ReadFile(releasedPath(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func releasedOutput(t *testing.T, args ...string) string {
	command := exec.Command(releasedPath(t, "loopbeat"), args...)
	command.Env = []string{}
	out, err := command.Output()
	if err != nil {
		t.Fatalf("the released loopbeat %s: %v", strings.Join(args, " "), err)
	}
	return string(out)
}

// noneGone reports each released name that is not among the present ones.
func noneGone(t *testing.T, before, now []string) {
	t.Helper()
	if len(before) == 0 {
		t.Fatal("nothing was found in the release, so nothing was compared")
	}
	for _, name := range before {
		if !slices.Contains(now, name) {
			t.Errorf("%s was released and has gone; keep it working", name)
		}
	}
}

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	noneGone(t, releasedCommandLines(t, nil), presentCommandLines("loopbeat", commandTree()))
}

var (
	aliasesInHelp   = regexp.MustCompile(`(?m)^Aliases:\n +(.*)$`)
	flagInHelp      = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S)?`)
	completedInList = regexp.MustCompile(`(?m)^([\w-]+)\t`)
)

// releasedCommandLines asks the released program for a command's aliases and flags, and those of its subcommands.
func releasedCommandLines(t *testing.T, path []string) []string {
	name := strings.Join(slices.Concat([]string{"loopbeat"}, path), " ")
	help := releasedOutput(t, slices.Concat(path, []string{"--help"})...)
	lines := []string{name}
	if aliases := aliasesInHelp.FindStringSubmatch(help); aliases != nil {
		for _, alias := range strings.Split(aliases[1], ", ")[1:] {
			lines = append(lines, spellAlias(name, alias))
		}
	}
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, found := range flagInHelp.FindAllStringSubmatch(flags, -1) {
		lines = append(lines, spellFlag(name, found[2], found[1], found[3] != "")...)
	}
	// What help completes are its arguments.
	if !strings.Contains(help, name+" [command]") || name == "loopbeat help" {
		return lines
	}
	subcommands := releasedOutput(t, slices.Concat([]string{cobra.ShellCompRequestCmd}, path, []string{""})...)
	for _, found := range completedInList.FindAllStringSubmatch(subcommands, -1) {
		lines = append(lines, releasedCommandLines(t, slices.Concat(path, found[1:]))...)
	}
	return lines
}

// presentCommandLines reads the tree and not the help, since a hidden command or flag still works.
func presentCommandLines(name string, command *cobra.Command) []string {
	lines := []string{name}
	for _, alias := range command.Aliases {
		lines = append(lines, spellAlias(name, alias))
	}
	command.InitDefaultHelpFlag()
	command.Flags().VisitAll(func(f *pflag.Flag) {
		short := ""
		if f.Shorthand != "" {
			short = "-" + f.Shorthand
		}
		lines = append(lines, spellFlag(name, "--"+f.Name, short, f.NoOptDefVal == "")...)
	})
	for _, subcommand := range command.Commands() {
		lines = append(lines, presentCommandLines(name+" "+subcommand.Name(), subcommand)...)
	}
	return lines
}

func spellAlias(command, alias string) string { return command + " as " + alias }

// spellFlag names a flag with what a caller relies on: whether it takes a value, and what its shorthand stands for.
func spellFlag(command, long, short string, takesValue bool) []string {
	name := command + " " + long
	if takesValue {
		name += " VALUE"
	}
	if short == "" {
		return []string{name}
	}
	return []string{name, spellAlias(name, short)}
}

func TestReleasedConfigKeysRemain(t *testing.T) {
	var before *rule
	if err := json.Unmarshal(releasedFile(t, "internal/config/config.schema.json"), &before); err != nil {
		t.Fatal(err)
	}
	noneGone(t, configNames(before), configNames(readSchema(t)))
}

// configNames lists the keys that a schema accepts, those that have an effect, and the values that it names.
func configNames(schema *rule) []string {
	var names []string
	for path, key := range acceptedKeys(schema) {
		name := "the config key " + path
		names = append(names, name)
		if !key.Deprecated {
			names = append(names, "the effect of "+name)
		}
		for _, part := range []*rule{key, key.Then, key.Items} {
			if part == nil {
				continue
			}
			for _, value := range part.Enum {
				names = append(names, "the value "+value+" of "+name)
			}
		}
	}
	slices.Sort(names)
	return names
}

func TestReleasedInputsAndOutputsRemain(t *testing.T) {
	for _, name := range []string{"action.yml", "action/host/action.yml"} {
		t.Run(name, func(t *testing.T) {
			noneGone(t, actionNames(t, releasedFile(t, name)), actionNames(t, projectFile(t, name)))
		})
	}
}

func actionNames(t *testing.T, content []byte) []string {
	var action struct{ Inputs, Outputs map[string]any }
	if err := yaml.Unmarshal(content, &action); err != nil {
		t.Fatal(err)
	}
	var names []string
	for name := range action.Inputs {
		names = append(names, "the input "+name)
	}
	for name := range action.Outputs {
		names = append(names, "the output "+name)
	}
	slices.Sort(names)
	return names
}
