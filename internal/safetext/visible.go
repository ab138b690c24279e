package safetext

import (
	"html"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	codeSpan = lazy.Regexp("(?ms)^ {0,3}```[^`\n]*\n.*?(?:^ {0,3}```|\\z)|`[^`\n]+`")
	hidden   = lazy.Regexp(`(?ims)<!--.*?(?:-->|\z)|<\?.*?\?>|<!\[CDATA\[.*?\]\]>` + // comments and their kin
		`|<(?:script|style|template)\b.*?(?:</(?:script|style|template)>|\z)` +
		`|</?[a-z][a-z0-9-]*(?:\s[^>]*)?/?>` + // tags, whose attributes are not shown
		`|^ {0,3}\[[^\]\n]+\]:[^\n]*$`) // link definitions
	imageText = lazy.Regexp(`!\[[^\]]*\]\(`)
	linkTitle = lazy.Regexp(`(\]\(\S*)\s+(?:"[^"]*"|'[^']*')\s*\)`)
)

// Visible gives what a person saw of a text on GitHub. Whoever labels an issue vouches for no more than that.
func Visible(markdown string) string {
	rest := Printable(strings.ReplaceAll(markdown, "\r\n", "\n"))
	var shown strings.Builder
	// Whichever starts first wins: a comment inside code is shown, and code inside a comment is not.
	for rest != "" {
		code := append(codeSpan().FindStringIndex(rest), len(rest), len(rest))
		hide := append(hidden().FindStringIndex(rest), len(rest), len(rest))
		next := min(code[0], hide[0])
		prose := imageText().ReplaceAllString(rest[:next], "![](")
		prose = linkTitle().ReplaceAllString(prose, "$1)")
		shown.WriteString(html.UnescapeString(prose))
		if code[0] < hide[0] {
			shown.WriteString(rest[code[0]:code[1]])
			rest = rest[code[1]:]
		} else {
			rest = rest[hide[1]:]
		}
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, Printable(shown.String())))
}
