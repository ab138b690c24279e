package project

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Toolchain is a language's compiler or runtime. Its texts hold nothing that a shell or YAML would act on.
type Toolchain struct {
	Language string   // go, node, python, rust, java, ruby, dotnet or php
	Versions []string // those that the project works with, oldest first; none where it does not say
	Source   string   // where the versions were read
	Parts    []string // Rust's components, or PHP's extensions
	Action   string   // the action that CI sets it up with, where that is named by its commit
}

// Newest gives the last of the versions, or "".
func (t Toolchain) Newest() string {
	if len(t.Versions) == 0 {
		return ""
	}
	return t.Versions[len(t.Versions)-1]
}

var (
	releaseNumber = lazy.Regexp(`^\d+(\.\d+){0,2}(\.x)?$`)
	pinnedAction  = lazy.Regexp(`^[\w-]+/[\w-]+@[0-9a-f]{40}$`)
)

// orFrom gives a toolchain that has no versions yet those among the texts that are release numbers.
func (t Toolchain) orFrom(source string, texts ...string) Toolchain {
	if t.Versions != nil {
		return t
	}
	for _, text := range texts {
		for version := range strings.FieldsSeq(text) {
			version = strings.TrimPrefix(strings.TrimPrefix(version, t.Language+"-"), "v")
			if releaseNumber().MatchString(version) {
				t.Versions = appendNew(t.Versions, version)
				t.Source = source
			}
		}
	}
	slices.SortFunc(t.Versions, compareVersions)
	return t
}

func compareVersions(a, b string) int { return slices.Compare(versionNumbers(a), versionNumbers(b)) }

func versionNumbers(version string) (numbers []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part)
		numbers = append(numbers, number)
	}
	return numbers
}

// toolchain reads a language's versions from the action that CI sets it up with, or else from the files that pin one.
// CI goes first, since the tests are known to pass there, while a file that it does not read may be out of date.
func (p project) toolchain(language, action string, files ...string) Toolchain {
	t := Toolchain{Language: language}.orFrom("CI", p.ci.inputs(action, language+"-version")...)
	for _, in := range []folder{p.folder, p.root} {
		for _, file := range files {
			firstLine, _, _ := strings.Cut(in.text(file), "\n")
			t = t.orFrom(file, firstLine)
		}
		t = t.orFrom(".tool-versions", toolVersion(in.text(".tool-versions"), language))
	}
	if uses := p.ci.step(action).Uses; pinnedAction().MatchString(uses) {
		t.Action = uses
	}
	return t
}

// toolVersion reads the file of asdf and mise.
func toolVersion(text, language string) string {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) > 1 && slices.Contains([]string{language, language + "js", language + "lang"}, words[0]) {
			return words[1]
		}
	}
	return ""
}

// submatches gives the first group of each match of a pattern.
func submatches(matches [][]string) (groups []string) {
	for _, match := range matches {
		groups = append(groups, match[1])
	}
	return groups
}
