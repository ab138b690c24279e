package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"

	"github.com/loopbeat/loopbeat/budget"
)

var variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(_[A-Z0-9]+)+\b`)

// notRead matches what only looks like a variable that the program reads: words of git and of APIs, and settings for children.
var notRead = regexp.MustCompile(`^(GIT_\w+|\w+_HEAD|LC_ALL|MAVEN_OPTS|CHANGES_REQUESTED|INVALID_ARGUMENT|MAX_TOKENS|RATE_LIMITED)$`)

// sourceStrings lists the string literals of the program, without its tests and their fakes.
func sourceStrings(t *testing.T) (literals []string) {
	err := fs.WalkDir(os.DirFS(projectRoot), ".", func(name string, entry fs.DirEntry, err error) error {
		isForTests := strings.HasPrefix(name, "internal/fake") || name == "internal/testrig"
		if err == nil && entry.IsDir() && (name == ".git" || entry.Name() == "testdata" || isForTests) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			literals = append(literals, stringsIn(projectFile(t, name))...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return literals
}

func stringsIn(source []byte) (literals []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if literal, err := strconv.Unquote(text); kind == token.STRING && err == nil {
			literals = append(literals, literal)
		}
	}
	return literals
}

// repositoryVariables gives the switch's variables, which the source spells out, and that of each cap.
func repositoryVariables(t *testing.T) []string {
	source := strings.Join(stringsIn(projectFile(t, "budget/vars.go")), " ")
	names := regexp.MustCompile(`\bLOOP_\w+`).FindAllString(source, -1)
	for _, key := range budget.Keys() {
		names = append(names, "LOOP_"+strings.ToUpper(string(key)))
	}
	return names
}

func TestManualListsRepositoryVariables(t *testing.T) {
	agree(t, "docs/budget.md, variables", readPage(t, "docs/budget.md").names("Variable"), repositoryVariables(t))
}

func TestManualListsWhatACommandIsGiven(t *testing.T) {
	given := regexp.MustCompile(`\bLOOPBEAT_\w+`).FindAllString
	listed := given(strings.Join(readPage(t, "docs/engines.md").names("Variable"), " "), -1)
	source := slices.Concat(stringsIn(projectFile(t, "internal/engine/command.go")), stringsIn(projectFile(t, "internal/engine/run.go")))
	agree(t, "docs/engines.md, variables", listed, given(strings.Join(source, " "), -1))
}

// A variable that the program reads is a string of its own in the source. One that it only passes on is in a list, or has a value.
func TestManualNamesEveryVariableThatIsRead(t *testing.T) {
	var named []string
	for _, p := range readManual(t) {
		named = append(named, variableName.FindAllString(strings.Join(p.code(p.Node), " "), -1)...)
	}
	for _, literal := range slices.Compact(slices.Sorted(slices.Values(sourceStrings(t)))) {
		if literal != "" && variableName.FindString(literal) == literal && !notRead.MatchString(literal) && !slices.Contains(named, literal) {
			t.Errorf("the manual does not name %s; add it to the environment in docs/cli.md, or to notRead", literal)
		}
	}
}

func TestManualNamesOnlyRealVariables(t *testing.T) {
	source := strings.Join(slices.Concat(sourceStrings(t), repositoryVariables(t)), " ")
	scripts, _ := os.ReadDir(projectRoot + "/.ci")
	for _, script := range scripts {
		source += " " + string(projectFile(t, ".ci/"+script.Name()))
	}
	known := variableName.FindAllString(source, -1)
	for _, p := range readManual(t) {
		var chosen []string // by a config in the page's examples
		for _, block := range nodesIn[*ast.FencedCodeBlock](p.Node) {
			if string(block.Language(p.source)) == "yaml" {
				chosen = append(chosen, variableName.FindAllString(string(block.Lines().Value(p.source)), -1)...)
			}
		}
		for _, name := range variableName.FindAllString(strings.Join(p.code(p.Node), " "), -1) {
			if !slices.Contains(known, name) && !slices.Contains(chosen, name) {
				t.Errorf("%s names %s, which neither the code nor an example on that page has", p.name, name)
			}
		}
	}
}
