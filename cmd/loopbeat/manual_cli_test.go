package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/yuin/goldmark/ast"
)

// commandTree is the root with what cobra adds when it runs.
func commandTree() *cobra.Command {
	root := (&cli{}).root()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

// flagsOf spells a command's own flags, long and short, each after the command's name.
func flagsOf(name string, flags *pflag.FlagSet) (spelt []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		spelt = append(spelt, name+" --"+flag.Name)
		if flag.Shorthand != "" {
			spelt = append(spelt, name+" -"+flag.Shorthand)
		}
	})
	return spelt
}

func TestManualListsCommandsAndFlags(t *testing.T) {
	root := commandTree()
	manual := readPage(t, "docs/cli.md")
	var commands, listedFlags []string
	flags := slices.Concat(flagsOf("", root.PersistentFlags()), flagsOf("loopbeat", root.LocalNonPersistentFlags()))
	for _, command := range root.Commands() {
		commands = append(append(commands, command.Use), command.Aliases...)
		flags = append(flags, flagsOf(command.Name(), command.LocalFlags())...)
	}
	for _, row := range manual.rows("Flag") {
		if len(row[1]) == 0 {
			row[1] = []string{""} // every command
		}
		for _, command := range row[1] {
			for _, flag := range row[0] {
				listedFlags = append(listedFlags, command+" "+strings.Fields(flag)[0])
			}
		}
	}
	agree(t, "docs/cli.md, commands", manual.names("Command"), commands)
	agree(t, "docs/cli.md, flags", listedFlags, flags)
}

// commandLines lists the arguments of each use of loopbeat that a page shows, in backticks or in a shell block.
func (p page) commandLines() (lines [][]string) {
	texts := p.code(p.Node)
	for _, block := range nodesIn[*ast.FencedCodeBlock](p.Node) {
		if language := string(block.Language(p.source)); language == "sh" || language == "console" {
			texts = append(texts, string(block.Lines().Value(p.source)))
		}
	}
	use := regexp.MustCompile(`(?m)(?:^|\$ |&& |<\(|go run \./cmd/)loopbeat ([^#|&>;)\n]*)`)
	for _, found := range use.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		lines = append(lines, strings.Fields(found[1]))
	}
	return lines
}

func TestManualShowsOnlyRealCommandLines(t *testing.T) {
	shown := 0
	for _, p := range readManual(t) {
		for _, line := range p.commandLines() {
			command, args, err := commandTree().Find(line)
			shown++
			if err == nil {
				command.InitDefaultHelpFlag()
				// Values are left unread, since many are placeholders.
				err = command.Flags().ParseAll(args, func(*pflag.Flag, string) error { return nil })
			}
			if err != nil {
				t.Errorf("%s shows loopbeat %s: %v", p.name, strings.Join(line, " "), err)
			}
		}
	}
	if shown == 0 {
		t.Error("no command line was found")
	}
}
