package spine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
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

// statement is a bullet, paragraph, row or fenced line of a rules file, unwrapped.
type statement struct {
	place
	text  string
	kind  markdown.Kind
	topic topic
}

var (
	topicWords = []*regexp.Regexp{
		regexp.MustCompile(`^(?:allow|permitted|safe|exceptions?\b|auto merge)|^[a-z]+ allow ?list`),
		regexp.MustCompile(`\b(?:deny ?list(?:ed)?|block ?list|off limits|(?:denied|forbidden|protected|restricted|blocked|prohibited) (?:paths?|files?|directories|folders|areas)|` +
			`(?:do not|don t|never) (?:touch|edit|modify)|no touch)\b|^deny$|禁止(?:修改|路径|编辑)|黑名单|禁区|編集禁止|sperrliste`),
		regexp.MustCompile(`\b(?:forbidden|banned|prohibited|disallowed) (?:code |diff )?(?:patterns?|text|strings?|content)\b`),
		regexp.MustCompile(`\b(?:required|mandatory) (?:checks?|commands?|verification|gates?)\b|^must pass$`),
	}
	neverEdit = regexp.MustCompile(`(?i)\b(?:never|do not|don['’]t|must not|may not|cannot|no)\W{1,3}(?:(?:auto|hand)-|automatically |directly |ever |(?:read|open|create|disable)(?:,| or|, or) )*` +
		`(?:edit|edits to|modify|touch|change|changes to|write to|overwrite|commit|delete|weaken)\b(?:(?:,| or|, or| and) (?:edit|modify|commit|delete|read|print|create|expose)\b)*|` +
		`(?:禁止|不得|不要|不允许|严禁|永不|绝不)(?:自动)?(?:修改|编辑|改动|触碰|提交)`)
	exception = regexp.MustCompile(`(?i)\b(?:except|unless|outside|other than|but|instead|see|without|blocks? in|into)\b| [—–] |;|\.\s+[A-Z]|除`)
)

func topicOf(text string) topic {
	words := markdown.Words(text)
	if i := slices.IndexFunc(topicWords, func(p *regexp.Regexp) bool { return p.MatchString(words) }); i >= 0 {
		return []topic{allowed, deniedPaths, forbiddenText, requiredChecks}[i]
	}
	return anyTopic
}

// scope is a topic that holds until a heading of its level, or a bullet of its indent.
type scope struct {
	topic topic
	depth int
}

func statements(file string, lines []markdown.Line) (all []statement) {
	var heading, intro scope
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		switch line.Kind {
		case markdown.Heading:
			if named := topicOf(line.Content()); named != anyTopic || line.Level <= heading.depth || heading.depth == 1 {
				heading = scope{named, line.Level}
			}
			intro = scope{}
		case markdown.Text, markdown.Bullet, markdown.Row, markdown.Code, markdown.Quote:
			s := statement{place: place{file, line.Number}, kind: line.Kind}
			s.text, i = unwrap(lines, i)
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
	for wraps := lines[i].Kind == markdown.Text || lines[i].Kind == markdown.Bullet; wraps && i+1 < len(lines) && lines[i+1].Kind == markdown.Text; i++ {
		if label, _ := lines[i+1].Field(); labelTopic(label) != anyTopic || lines[i+1].Indent == 0 && neverEdit.MatchString(lines[i+1].Shown) {
			break
		}
		parts = append(parts, lines[i+1].Content())
	}
	return strings.Join(parts, " "), i
}

func (s statement) isIntro() bool {
	text := strings.TrimRight(s.text, "*_")
	return strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")
}

func (s statement) introduces() topic {
	if !s.isIntro() || s.kind == markdown.Code {
		return anyTopic
	}
	if neverEdit.MatchString(s.text) && !containsAny(s.text, "except", "outside", "other than") {
		return deniedPaths
	}
	return topicOf(s.text)
}

var demanding = regexp.MustCompile(`(?i)\b(?:must|never|always|do not|don't|only)\b|不得|禁止|必须`)

func (s statement) isRule() bool {
	return s.text != "" && (s.kind == markdown.Bullet || s.kind == markdown.Text && !s.isIntro() && demanding.MatchString(s.text))
}

var (
	pathSeparator = regexp.MustCompile(`[\s,;、，；。：()（）|"“”]+`)
	pathShape     = regexp.MustCompile(`^[\pL\pN_.*?/\[\]{},@+!-]+$`)
	barePath      = regexp.MustCompile(`^\.[\w*]|\*|[\w]/$|^/\w|\w\w\.[a-z]{1,6}$|^[a-z_.-]+(?:/[\w.-]+){2,}$`)
	wellKnownFile = regexp.MustCompile(`^(?:[A-Z][a-z]+file|LICENSE|CODEOWNERS|id_rsa)$`)
	emphasised    = regexp.MustCompile(`^\*\*([^*/]+|[^*/].*[^*]/?)\*\*$`)
	filler        = regexp.MustCompile(`^(?:|and|or|the|any|anything|files?|in|under|paths?|these|directory|directories|folders?|denylist|deny|protected|forbidden|和|或)$`)
)

// denied gives the paths that a statement forbids, and whether it forbids nothing else.
func (s statement) denied() (paths []string, whole bool) {
	text := s.text
	if at := neverEdit.FindStringIndex(text); at != nil && s.kind != markdown.Row {
		text = text[at[1]:]
	} else if s.topic == forbiddenText {
		return slices.DeleteFunc(s.literals(), func(literal string) bool { return !isGlob(literal) }), false
	} else if s.topic != deniedPaths || s.kind == markdown.Quote || s.kind == markdown.Text && !s.isList() {
		return nil, false
	}
	if s.kind == markdown.Code {
		text, _, _ = strings.Cut(" "+text, " #")
		text = strings.TrimPrefix(strings.TrimSpace(text), "- ")
	}
	if s.kind == markdown.Row && containsAny(strings.ToLower(text), "| allowed", "| yes") {
		return nil, false
	}
	if at := exception.FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	paths, whole = pathsIn(text)
	if word := strings.Trim(text, "`\"' "); paths == nil && s.topic == deniedPaths && pathShape.MatchString(word) && (s.kind == markdown.Code || word != s.text && s.text[0] == '`') {
		return []string{word}, true
	}
	return paths, whole && paths != nil
}

// isList tells a paragraph that lists paths from one that talks about the list.
func (s statement) isList() bool {
	label, _, _ := strings.Cut(s.text, ":")
	_, whole := pathsIn(s.text)
	return whole || labelTopic(markdown.Words(label)) != anyTopic
}

func isGlob(text string) bool {
	return pathShape.MatchString(text) && (strings.HasPrefix(text, "*") || strings.Contains(text, "/*") || strings.HasPrefix(text, ".env"))
}

func pathsIn(text string) (paths []string, whole bool) {
	spans, rest := markdown.CodeSpans(text)
	whole = true
	for _, span := range spans {
		if span = strings.ReplaceAll(span, `\*`, "*"); pathShape.MatchString(span) && strings.ContainsAny(span, "./*") || wellKnownFile.MatchString(span) {
			paths = append(paths, strings.TrimPrefix(span, "./"))
		} else {
			whole = false
		}
	}
	for _, word := range pathSeparator.Split(rest, -1) {
		word = strings.Trim(strings.TrimRight(strings.NewReplacer(`\*`, "*", `\_`, "_").Replace(word), ".:"), "'")
		if found := emphasised.FindStringSubmatch(word); found != nil {
			word = found[1]
		} else if strings.Contains(word, "**") && !strings.Contains(word, "/") {
			word = strings.Trim(word, "*:")
		}
		if pathShape.MatchString(word) && barePath.MatchString(word) && strings.ContainsFunc(word, isWordRune) || wellKnownFile.MatchString(word) {
			paths = append(paths, strings.TrimPrefix(word, "./"))
		} else if !filler.MatchString(markdown.Words(word)) {
			whole = false
		}
	}
	return paths, whole
}

// literals gives a fenced line, or the code spans that come before any explanation.
func (s statement) literals() []string {
	if s.kind == markdown.Code {
		if s.text == "" || strings.HasPrefix(s.text, "# ") {
			return nil
		}
		return []string{s.text}
	}
	var literals []string
	for i, part := range strings.Split(s.text, "`") {
		if i%2 == 1 && strings.TrimSpace(part) != "" {
			literals = append(literals, strings.TrimSpace(part))
		} else if i > 0 && !filler.MatchString(markdown.Words(part)) || i == 0 && !leadsLiterals(part) {
			break
		}
	}
	return literals
}

var literalLead = regexp.MustCompile(`(?i)(?:^\W*|[:：|]\W*|\b(?:no|run|add|use|introduce)\s+)$`)

func leadsLiterals(text string) bool { return literalLead.MatchString(text) }

func (s statement) forbidden() []string {
	if s.topic != forbiddenText || s.kind == markdown.Quote {
		return nil
	}
	if literals := slices.DeleteFunc(s.literals(), isGlob); len(literals) > 0 {
		return literals
	}
	return nil
}

var alwaysRun = regexp.MustCompile("(?i)^(?:(?:always|must) )?run (?:`[^`]+`(?:,| and|, and)? )+before (?:proposing|opening|committing|pushing|every|each|any|a PR)\\b|" +
	"^(?:`[^`]+`(?:,| and|, and)? )+must (?:pass|be green|succeed)\\b")

func (s statement) checks() []string {
	if (s.topic != requiredChecks || s.kind == markdown.Quote) && !alwaysRun.MatchString(s.text) {
		return nil
	}
	return s.literals()
}

var fileLimit = regexp.MustCompile(`(?i)\b(?:max(?:imum)?(?: of)?|at most|no more than|(?:never|not|don't) (?:change|touch|edit|modify) more than) (\d+) (?:changed )?files(?: changed| touched)?(?: per| in| a|\W*$)|` +
	`\bmax(?:imum)? (?:changed (?:tracked )?files|files(?: changed| touched| modified)?(?: per| ?/|\W*:))[^:\d]*:?\W*(\d+)\W*$`)

func (s statement) maxFiles() int {
	if found := fileLimit.FindStringSubmatch(s.text); found != nil && !containsAny(strings.ToLower(s.text), "read", "open", "inspect") {
		return number(cmp.Or(found[1:]...))
	}
	return 0
}

// readDenylist takes the denied paths, and any limit on files, that a budget states in prose.
func (c *Constraints) readDenylist(file string, lines []markdown.Line) {
	for _, s := range statements(file, lines) {
		paths, _ := s.denied()
		c.Deny = appendRules(c.Deny, paths, s.place)
		c.limitFiles(s.maxFiles())
	}
}
