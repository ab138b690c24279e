package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

const (
	never    = `\b(?:never|do not|don['’]t|must not|may not|cannot|no)\W{1,3}`
	inAnyWay = `(?:(?:auto|hand)-|automatically |directly |manually |ever )*`
	// "Write" means editing only beside another verb, as in "read or write".
	verbsThatEdit = `(?:(?:` + otherVerb + verbJoin + `)*` + editVerb + `|` +
		`(?:` + otherVerb + verbJoin + `)+write|` +
		`write` + verbJoin + otherVerb + `)\b`
	furtherVerbs    = `(?:` + verbJoin + `(?:` + editVerb + `|` + otherVerb + `)\b)*`
	neverEditAbroad = `\bne (?:jamais|pas) (?:modifier|éditer|toucher)|` +
		`\b(?:nunca|no) (?:edit|modifi|to)(?:es|ar|ques|car)\b|` +
		`\b(?:ändere|bearbeite) (?:nie|niemals)\b|` +
		`(?:禁止|不得|不要|不允许|严禁|永不|绝不)(?:自动|读取或)?(?:修改|编辑|改动|触碰|提交)`

	mustNotBeEdited = `(?:must|may|should) (?:not|never) be (?:edited|modified|changed|touched)`
	editInGerman    = `(?:ändern|bearbeiten|anfassen)`
)

var (
	neverEdit = lazy.Regexp(`(?i)` + never + inAnyWay + verbsThatEdit + furtherVerbs + `|` + neverEditAbroad)
	// Here the paths come before the verb.
	neverEdited = lazy.Regexp(`(?i)^(.+?) (?:` + mustNotBeEdited + `|(?:is|are) off[- ]limits)|` +
		`^(?:nie|niemals) (.+) ` + editInGerman + `|` +
		`^(.+) (?:nie|niemals|nicht) ` + editInGerman + `|` +
		`^(.+?)[はを](?:絶対に)?(?:編集|変更)(?:しない|禁止|してはい)`)
	exception = lazy.Regexp(`(?i)\b(?:except|unless|outside|other than|but|instead|see|without|blocks? in|into|` +
		`because|(?:generated|built) (?:by|from))\b|` +
		`(?:[,:]| -) (?:and |just |please )?` + adviceVerb + ` | [—–] |;|\.\s+[A-Z]|除|，(?:请|改用)|` +
		`\b(?:sauf|excepto|außer)\b`)
	bracketed = lazy.Regexp(`[(（][^()（）]*[)）]`)
	advice    = lazy.Regexp(`(?i)[\s(（](?:` + adviceVerb + `|edit|change|update|modify|only|not|they|it|from|` +
		`via|with)\s|请|改用|代わりに`)
	permitted = lazy.Regexp(`(?i)\b(?:is|are) (?:fine|ok|okay|allowed|editable|safe)\b`)
	codeSpan  = lazy.Regexp("`[^`]*`")
)

const (
	editVerb   = `(?:edit|edits to|modify|touch|change|changes to|alter|write to|overwrite|commit|delete|weaken)`
	otherVerb  = `(?:read|open|create|disable|write|print|expose|access|log|move|rename|remove)`
	verbJoin   = `(?:, or |, | or | and |/)`
	adviceVerb = `(?:run|rerun|use|prefer|try|ask|copy|regenerate|utilisez?r?|usa|nutze|verwende)`
)

// withoutAdvice cuts what a rule allows or recommends from what it forbids. In brackets, that ends with them.
func withoutAdvice(text string) string {
	// Words in a code span are a path's, and must not be taken for the sentence's.
	masked := codeSpan().ReplaceAllStringFunc(text, func(span string) string { return strings.Repeat("0", len(span)) })
	masked = strings.NewReplacer("e.g.", "e g ", "i.e.", "i e ").Replace(masked)
	kept := []byte(text)
	shape := []byte(masked)
	for _, at := range bracketed().FindAllStringIndex(masked, -1) {
		from := at[1]
		inside := masked[at[0]:at[1]]
		for _, words := range []lazy.Pattern{advice, exception} {
			if found := words().FindStringIndex(inside); found != nil {
				from = min(from, at[0]+found[0])
			}
		}
		if permitted().MatchString(inside) {
			from = at[0]
		}
		for i := from; i < at[1]; i++ {
			kept[i] = ' '
			shape[i] = ' '
		}
	}
	if at := exception().FindIndex(shape); at != nil {
		kept = kept[:at[0]]
	}
	return string(kept)
}

var (
	pathSeparator = lazy.Regexp(`[\s,;、，；。：()（）|"“”]+`)
	pathShape     = lazy.Regexp(`^[\pL\pN_.*?/\[\]{},@+!-]+$`)
	barePath      = lazy.Regexp(`^\.[\w*]|\*|[\w]/$|^/\w|\w\w\.[a-z]{1,6}$|^[a-z_.-]+(?:/[\w.-]+){2,}$`)
	wellKnownFile = lazy.Regexp(`^(?:[A-Z][a-z]+file|LICENSE|CODEOWNERS|id_rsa)$`)
	emphasised    = lazy.Regexp(`^\*\*([^*/]+|[^*/].*[^*]/?)\*\*$`)
	filler        = lazy.Regexp(`^(?:|and|or|the|any|anything|files?|in|under|paths?|these|directory|` +
		`directories|folders?|denylist|deny|protected|forbidden|和|或)$`)
)

// Denied gives the paths that a statement forbids, and whether it forbids nothing else.
func (s Statement) Denied() (paths []string, whole bool) {
	text := s.Text
	if at := neverEdit().FindStringIndex(text); at != nil && s.kind != markdown.Row {
		text = text[at[1]:]
	} else if subject := s.neverEditedSubject(); subject != "" {
		text = subject
	} else if s.topic == forbiddenText {
		return slices.DeleteFunc(s.literals(), func(literal string) bool { return !isGlob(literal) }), false
	} else if !s.isInDenylist() {
		return nil, false
	}
	if s.kind == markdown.Code {
		text, _, _ = strings.Cut(" "+text, " #")
		text = strings.TrimPrefix(strings.TrimSpace(text), "- ")
	}
	if s.kind == markdown.Row && plaintext.ContainsAny(strings.ToLower(text), "| allowed", "| yes") {
		return nil, false
	}
	text = withoutAdvice(text)
	paths, whole = pathsIn(text)
	word := strings.Trim(text, "`\"' ")
	if paths == nil && s.listsLiteralPath(word) {
		return []string{word}, true
	}
	return paths, whole && paths != nil
}

// isList tells a paragraph that lists paths from one that talks about the list.
func (s Statement) isList() bool {
	label, _, _ := strings.Cut(s.Text, ":")
	_, whole := pathsIn(s.Text)
	return whole || labelTopic(markdown.Words(label)) != anyTopic
}

func isGlob(text string) bool {
	hasWildcard := strings.HasPrefix(text, "*") || strings.Contains(text, "/*")
	return pathShape().MatchString(text) && (hasWildcard || strings.HasPrefix(text, ".env"))
}

func pathsIn(text string) (paths []string, whole bool) {
	spans, rest := markdown.CodeSpans(text)
	whole = true
	for _, span := range spans {
		span = strings.ReplaceAll(span, `\*`, "*")
		if pathShape().MatchString(span) && strings.ContainsAny(span, "./*") || wellKnownFile().MatchString(span) {
			paths = append(paths, strings.TrimPrefix(span, "./"))
		} else {
			whole = false
		}
	}
	for _, word := range pathSeparator().Split(rest, -1) {
		word = strings.Trim(strings.TrimRight(strings.NewReplacer(`\*`, "*", `\_`, "_").Replace(word), ".:"), "'")
		if found := emphasised().FindStringSubmatch(word); found != nil {
			word = found[1]
		} else if strings.Contains(word, "**") && !strings.Contains(word, "/") {
			word = strings.Trim(word, "*:")
		}
		if isBarePath(word) || wellKnownFile().MatchString(word) {
			paths = append(paths, strings.TrimPrefix(word, "./"))
		} else if !filler().MatchString(markdown.Words(word)) {
			whole = false
		}
	}
	return paths, whole
}

// neverEditedSubject gives the paths of a sentence such as "X must not be edited", or "".
func (s Statement) neverEditedSubject() string {
	found := neverEdited().FindStringSubmatch(s.Text)
	if found == nil || s.kind == markdown.Row || s.topic == allowed {
		return ""
	}
	return cmp.Or(found[1:]...)
}

// isInDenylist reports whether the statement is an entry of a list of denied paths, and no remark on it.
func (s Statement) isInDenylist() bool {
	if s.topic != deniedPaths || s.kind == markdown.Quote {
		return false
	}
	return s.kind != markdown.Text || s.isList()
}

// listsLiteralPath reports whether a denylist gives a word as code, which makes it a path even with no dot or slash.
func (s Statement) listsLiteralPath(word string) bool {
	isCode := s.kind == markdown.Code || word != s.Text && s.Text[0] == '`'
	return isCode && s.topic == deniedPaths && pathShape().MatchString(word)
}

func isBarePath(word string) bool {
	hasPathShape := pathShape().MatchString(word) && barePath().MatchString(word)
	return hasPathShape && strings.ContainsFunc(word, plaintext.IsWordRune)
}
