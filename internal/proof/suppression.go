package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// In each of these patterns the first group that matches is the marker, and the next one holds the rules that it names.
var (
	suppressingComment = anyOf(
		`#\s*((?i:(?:ruff: *|flake8: *)?noqa))\b(?:: *([A-Z]+\d+(?:[, ]+[A-Z]+\d+)*))?`,
		`#\s*((?:type|pyright|ty|pyrefly): *ignore)\b(?:\[([^\]\n]*)\])?`,
		`#\s*(pylint: *(?:disable(?:-next)?|skip-file))(?: *= *([\w, -]+))?`,
		`#\s*(mypy: *(?:ignore-errors|disable-error-code))(?: *= *"?([\w, -]+))?`,
		`(# ?nosec|\bnosemgrep|\bNOSONAR|\bNOPMD|\bCHECKSTYLE:OFF)\b((?: [BG]\d+)*)`,
		`// ?(nolint)\b(?::([\w,-]+))?`,
		`// ?(lint:(?:file-)?ignore|revive:disable[\w-]*|biome-ignore(?:-all)?|deno-lint-ignore[\w-]*) *([\w/,:-]*)`,
		`/[/*]\s*((?:es|ox|ts)lint[-:]disable[\w-]*)((?:[ ,]+[@\w][\w@/-]*)*)`,
		`#\s*((?:rubocop|standard):(?:disable|todo))((?:[ ,]+[\w/]+)*)`,
		`(?://|/?\*)\s*(@phpstan-ignore[\w-]*|@psalm-suppress|phpcs:(?:ignore|disable)\w*)()`,
		`/[/*]\s*(NOLINT\w*|swiftlint:disable)()`,
		`/[/*]\s*(@ts-(?:ignore|nocheck|expect-error)|\$FlowFixMe)()`,
	)
	suppressingCode = anyOf(
		`(#!?\[(?:allow|expect))\(([^)]*)`,
		`(#!?\[cfg_attr)\([^\]]*\b(?:allow|expect)\(([^)]*)`,
		`(@Suppress(?:(?:FB)?Warnings)?)\(([^)]*)`,
		`(#pragma (?:warning[ (]+disable|\w+ diagnostic ignored))(.*)`,
		`(\$VERBOSE *= *nil|\berror_reporting\(0)\b()`,
		`\b((?:filterwarnings|simplefilter)\(\s*(?:action *= *)?["']ignore)()`,
		`\b(catch_warnings\(action *= *["']ignore|disable_warnings|no_type_check)\b()`,
		`\b((?:seterr|errstate))\([^)]*["']ignore()`,
		`\b(environ\[["']PYTHONWARNINGS|process\.env\.NODE_NO_WARNINGS)["'\]]* *=[^=]()`,
		`\b(process\.(?:noDeprecation|emitWarning)|console\.warn|warnings\.(?:show)?warn(?:ing)?) *=[^=]()`,
		`\b(process\.removeAllListeners\(["']warning)()`,
	)
	markerWord = lazy.Regexp(`[\w@.-]+:?`)
	ruleName   = lazy.Regexp(`[\w@/:-]+`)
	reason     = lazy.Regexp(`(?s)\b(?:reason|justification) *=.*`)
)

// suppression silences one rule, or all if rule is empty.
type suppression struct {
	marker, rule string
	line         int
}

// suppressions finds new ways of silencing a linter, a type checker or the runtime.
// Each one that the change removes excuses one like it, which merely moved or was narrowed.
func suppressions(edits []codeEdit) (found []Warning) {
	var removed []suppression
	for _, e := range edits {
		removed = append(removed, e.before.linesNotIn(e.after).suppressions()...)
	}
	for _, e := range edits {
		if len(e.after.linesNotIn(e.before).suppressions()) == 0 {
			continue
		}
		var added []suppression
		added, removed = unexcused(e.withoutNewTests().linesNotIn(e.before).suppressions(), removed)
		if len(added) == 0 {
			continue
		}
		first := slices.MinFunc(added, func(a, b suppression) int { return a.line - b.line })
		what := verify.Clip(strings.TrimSpace(first.marker+" "+first.rule), longestMarker)
		message := fmt.Sprintf("line %d suppresses a warning (%s)", first.line, what)
		if len(added) > 1 {
			message += fmt.Sprintf(", and the file suppresses %d more", len(added)-1)
		}
		found = append(found, Warning{Kind: WarningSuppressed, Path: e.after.path, Detail: what, Message: message})
	}
	return found
}

// unexcused cancels suppressions against old ones, and returns what is left of both.
func unexcused(now, old []suppression) (added, left []suppression) {
	excuse := func(covers func(old, now suppression) bool) {
		now = slices.DeleteFunc(now, func(s suppression) bool {
			i := slices.IndexFunc(old, func(o suppression) bool { return o.marker == s.marker && covers(o, s) })
			if i >= 0 {
				old = slices.Delete(old, i, i+1)
			}
			return i >= 0
		})
	}
	excuse(func(o, s suppression) bool { return o.rule == s.rule })
	excuse(func(o, _ suppression) bool { return o.rule == "" })
	return now, old
}

// withoutNewTests gives the changed file less the tests and helpers that it gains.
// These often misuse the code on purpose, and no check had found fault with them.
func (e codeEdit) withoutNewTests() codeFile {
	if RoleOf(e.after.path) == Test && languageOf(e.after.path) == nil {
		return codeFile{} // Its new tests cannot be told from the old. An edit to those has its own warning.
	}
	old := suite{}.with(e.before.path, []byte(e.before.text)).units()
	var ranges [][]int
	for _, u := range (suite{}).with(e.after.path, []byte(e.after.text)).units() {
		if u != u.file.rest && !slices.ContainsFunc(old, func(o *unit) bool { return o.name == u.name }) {
			ranges = append(ranges, []int{u.at, u.at + len(u.text.bare)})
		}
	}
	return e.after.without(ranges)
}

func (f codeFile) suppressions() (all []suppression) {
	for _, m := range suppressingComment().FindAllStringSubmatchIndex(f.text, -1) {
		if f.code[m[0]] == ' ' {
			all = append(all, f.suppressionsAt(m)...)
		}
	}
	for _, m := range suppressingCode().FindAllStringSubmatchIndex(f.code, -1) {
		if f.bare[m[0]] == f.code[m[0]] {
			all = append(all, f.suppressionsAt(m)...)
		}
	}
	return all
}

func (f codeFile) suppressionsAt(match []int) (all []suppression) {
	group := 2 + slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })
	s := suppression{
		marker: strings.Join(markerWord().FindAllString(f.text[match[group]:match[group+1]], -1), " "),
		line:   f.lineAt(match[0]),
	}
	rules := f.text[max(0, match[group+2]):max(0, match[group+3])]
	for _, rule := range ruleName().FindAllString(reason().ReplaceAllString(rules, ""), -1) {
		s.rule = rule
		all = append(all, s)
	}
	if len(all) == 0 {
		return []suppression{s}
	}
	return all
}
