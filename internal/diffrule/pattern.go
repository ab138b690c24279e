package diffrule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// pattern is one line of a gitignore file. It ignores letter case and Unicode
// normalisation, as the file systems of macOS and Windows do.
type pattern struct {
	spine.Rule
	negated, folderOnly bool
	stem                string // what every match starts with, in lower case, if it is anchored
	path                *regexp.Regexp
}

type patterns []pattern

func compilePatterns(rules []spine.Rule) (list patterns, err error) {
	for _, rule := range rules {
		if strings.TrimSpace(rule.Text) == "" || rule.Text[0] == '#' {
			continue
		}
		p, problem := compilePattern(rule)
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("%s: the path pattern %q %w", rule.Source, rule.Text, problem))
		}
		list = append(list, p)
	}
	return list, err
}

func compilePattern(rule spine.Rule) (pattern, error) {
	p := pattern{Rule: rule}
	glob := norm.NFC.String(rule.Text)
	for strings.HasSuffix(glob, " ") && !strings.HasSuffix(glob, `\ `) {
		glob = glob[:len(glob)-1]
	}
	glob, p.negated = strings.CutPrefix(glob, "!")
	glob, p.folderOnly = strings.CutSuffix(glob, "/")
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	// Git would never match "./a". Whoever writes that in a denylist means "/a".
	glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
	if glob == "" || glob == "**/" || strings.Contains("/"+glob+"/", "/../") {
		return p, errors.New("matches nothing; write a path from the repository's root")
	}
	p.stem = strings.ToLower(glob[:strings.IndexAny(glob+"*", `*?[\`)])
	source, err := translate(glob)
	if err != nil {
		return p, err
	}
	p.path, err = regexp.Compile("(?is)^" + source + "$")
	if err != nil {
		return p, errors.New("has a class that cannot be read; write it like [a-z]")
	}
	return p, nil
}

var globToken = lazy.Regexp(`(?s)\\.|\[[!^]?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|.`)

// translate turns a glob into a regular expression.
func translate(glob string) (source string, err error) {
	segments := strings.Split(glob, "/")
	for i, segment := range segments {
		deep := len(segment) > 1 && strings.Trim(segment, "*") == ""
		last := i == len(segments)-1
		switch {
		case deep && last:
			source += ".+"
		case deep:
			source += "(?:.+/)?"
		default:
			source += globToken().ReplaceAllStringFunc(segment, func(token string) string {
				if token == "[" || token == `\` {
					err = fmt.Errorf(`has an unfinished %s; finish it, or write \%[1]s for the character`, token)
				}
				return translateToken(token)
			})
			if !last {
				source += "/"
			}
		}
	}
	return source, err
}

var escaped = lazy.Regexp(`\\.`)

func translateToken(token string) string {
	switch {
	case token == "*":
		return "[^/]*"
	case token == "?":
		return "[^/]"
	case token[0] != '[' || len(token) < 3:
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	}
	class := escaped().ReplaceAllStringFunc(token, func(e string) string { return fmt.Sprintf(`\x{%x}`, []rune(e)[1]) })
	if class[1] != '!' && class[1] != '^' {
		return class
	}
	if class[2] == ']' || class[2] == '-' {
		return `[^/\` + class[2:]
	}
	return "[^/" + class[2:]
}

// match returns the pattern that covers a file, if any. As in git, the last one to match
// decides, and nothing can be excepted from a folder that is covered.
func (list patterns) match(path string) (pattern, bool) {
	path = norm.NFC.String(path)
	for end, c := range path + "/" {
		if c != '/' {
			continue
		}
		if p, ok := list.last(path[:end], end < len(path)); ok && !p.negated {
			return p, true
		}
	}
	return pattern{}, false
}

func (list patterns) last(path string, folder bool) (pattern, bool) {
	for i := len(list) - 1; i >= 0; i-- {
		if p := list[i]; (folder || !p.folderOnly) && p.path.MatchString(path) {
			return p, true
		}
	}
	return pattern{}, false
}

// below returns a pattern, negated or not as asked, that names something in folder.
func (list patterns) below(folder string, negated bool) (pattern, bool) {
	for _, p := range list {
		if p.negated == negated && strings.HasPrefix(p.stem, strings.ToLower(folder)+"/") {
			return p, true
		}
	}
	return pattern{}, false
}
