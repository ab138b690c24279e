// Package rules cuts a constraints file into statements, and reads what code can enforce of each.
package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

// topic is what a heading, a label or an introduction says that a list holds.
type topic int

const (
	anyTopic topic = iota
	deniedPaths
	forbiddenText
	requiredChecks
	allowed
)

// Statement is a bullet, paragraph, row or fenced line of a rules file, unwrapped.
type Statement struct {
	diag.Place
	Text  string
	kind  markdown.Kind
	topic topic
}

var (
	topicWords = []lazy.Pattern{
		lazy.Regexp(`^(?:allow|permitted|safe|exceptions?\b|auto merge)|^[a-z]+ allow ?list`),
		lazy.Regexp(`\b(?:deny ?list(?:ed)?|block ?list|off limits|` +
			`(?:denied|forbidden|protected|restricted|blocked|prohibited) (?:paths?|files?|directories|` +
			`folders|areas)|` +
			`(?:do not|don t|never) (?:touch|edit|modify)|no touch)\b|^deny$|禁止(?:修改|路径|编辑)|黑名单|禁区|編集禁止|sperrliste`),
		lazy.Regexp(`\b(?:forbidden|banned|prohibited|disallowed) (?:code |diff )?(?:patterns?|text|` +
			`strings?|content)\b`),
		lazy.Regexp(`\b(?:required|mandatory) (?:checks?|commands?|verification|gates?)\b|^must pass$`),
	}
)

func topicOf(text string) topic {
	words := markdown.Words(text)
	if i := slices.IndexFunc(topicWords, func(p lazy.Pattern) bool { return p().MatchString(words) }); i >= 0 {
		return []topic{allowed, deniedPaths, forbiddenText, requiredChecks}[i]
	}
	return anyTopic
}

// scope is a topic that holds until a heading of its level, or a bullet of its indent.
type scope struct {
	topic topic
	depth int
}

// Statements gives the statements of a file, in order.
func Statements(file string, lines []markdown.Line) (all []Statement) {
	var heading, intro scope
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		switch line.Kind {
		case markdown.Heading:
			named := topicOf(line.Content())
			if named != anyTopic || line.Level <= heading.depth || heading.depth == 1 {
				heading = scope{named, line.Level}
			}
			intro = scope{}
		case markdown.Text, markdown.Bullet, markdown.Row, markdown.Code, markdown.Quote:
			s := Statement{Place: diag.At(file, line.Number), kind: line.Kind}
			s.Text, i = unwrap(lines, i)
			if line.Kind == markdown.Text || line.Kind == markdown.Bullet && line.Indent <= intro.depth {
				intro = scope{}
			}
			label, _ := line.Field()
			s.topic = cmp.Or(labelTopic(label), intro.topic, heading.topic)
			if opened := s.introduces(); opened != anyTopic {
				intro = scope{opened, -1}
				if line.Kind == markdown.Bullet {
					intro.depth = line.Indent
				}
			}
			all = append(all, s)
		}
	}
	return all
}

func labelTopic(label string) topic {
	if strings.Count(label, " ") > 3 {
		return anyTopic
	}
	return topicOf(label)
}

func unwrap(lines []markdown.Line, i int) (text string, last int) {
	parts := []string{lines[i].Content()}
	wraps := lines[i].Kind == markdown.Text || lines[i].Kind == markdown.Bullet
	for ; wraps && i+1 < len(lines); i++ {
		if lines[i+1].Kind != markdown.Text || startsStatement(lines[i+1]) {
			break
		}
		parts = append(parts, lines[i+1].Content())
	}
	return strings.Join(parts, " "), i
}

func (s Statement) isIntro() bool {
	text := strings.TrimRight(s.Text, "*_")
	return strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")
}

func (s Statement) introduces() topic {
	if !s.isIntro() || s.kind == markdown.Code {
		return anyTopic
	}
	if neverEdit().MatchString(s.Text) && !plaintext.ContainsAny(s.Text, "except", "outside", "other than") {
		return deniedPaths
	}
	return topicOf(s.Text)
}

var demanding = lazy.Regexp(`(?i)\b(?:must|never|always|do not|don't|only)\b|不得|禁止|必须`)

// IsRule reports whether the statement asks something of the agent.
func (s Statement) IsRule() bool {
	isDemand := s.kind == markdown.Text && !s.isIntro() && demanding().MatchString(s.Text)
	return s.Text != "" && (s.kind == markdown.Bullet || isDemand)
}

// literals gives a fenced line, or the code spans that come before any explanation.
func (s Statement) literals() []string {
	if s.kind == markdown.Code {
		if s.Text == "" || strings.HasPrefix(s.Text, "# ") {
			return nil
		}
		return []string{s.Text}
	}
	var literals []string
	for i, part := range strings.Split(s.Text, "`") {
		if i%2 == 1 && strings.TrimSpace(part) != "" {
			literals = append(literals, strings.TrimSpace(part))
		} else if isExplanation(i, part) {
			break
		}
	}
	return literals
}

var literalLead = lazy.Regexp(`(?i)(?:^\W*|[:：|]\W*|\b(?:no|run|add|use|introduce)\s+)$`)

func leadsLiterals(text string) bool { return literalLead().MatchString(text) }

// Forbidden gives the texts that may not be added.
func (s Statement) Forbidden() []string {
	if s.topic != forbiddenText || s.kind == markdown.Quote {
		return nil
	}
	if literals := slices.DeleteFunc(s.literals(), isGlob); len(literals) > 0 {
		return literals
	}
	return nil
}

var alwaysRun = lazy.Regexp("(?i)^(?:(?:always|must) )?run (?:`[^`]+`(?:,| and|, and)? )+before (?:proposing|opening|committing|pushing|every|each|any|a PR)\\b|" +
	"^(?:`[^`]+`(?:,| and|, and)? )+must (?:pass|be green|succeed)\\b")

// Checks gives the commands that must pass.
func (s Statement) Checks() []string {
	if (s.topic != requiredChecks || s.kind == markdown.Quote) && !alwaysRun().MatchString(s.Text) {
		return nil
	}
	return s.literals()
}

const (
	atMost = `\b(?:max(?:imum)?(?: of)?|at most|no more than|` +
		`(?:never|not|don't) (?:change|touch|edit|modify) more than)`
	countOfFiles  = ` (\d+) (?:changed )?files(?: changed| touched)?(?: per| in| a|\W*$)`
	maxFilesLabel = `\bmax(?:imum)? (?:changed (?:tracked )?files|` +
		`files(?: changed| touched| modified)?(?: per| ?/|\W*:))`
)

var fileLimit = lazy.Regexp(`(?i)` + atMost + countOfFiles + `|` + maxFilesLabel + `[^:\d]*:?\W*(\d+)\W*$`)

// MaxFiles gives the most files that one change may touch, or 0.
func (s Statement) MaxFiles() int {
	found := fileLimit().FindStringSubmatch(s.Text)
	if found != nil && !plaintext.ContainsAny(strings.ToLower(s.Text), "read", "open", "inspect") {
		return plaintext.Number(cmp.Or(found[1:]...))
	}
	return 0
}

// startsStatement reports whether a line of a paragraph is a rule of its own.
func startsStatement(line markdown.Line) bool {
	label, _ := line.Field()
	return labelTopic(label) != anyTopic || line.Indent == 0 && neverEdit().MatchString(line.Shown)
}

// isExplanation reports whether the i-th part of a text that is split at backticks ends its list of literals.
func isExplanation(i int, part string) bool {
	if i == 0 {
		return !leadsLiterals(part)
	}
	return !filler().MatchString(markdown.Words(part))
}
