package safetext

import (
	"cmp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Unverified leads the message of a commit that is kept, but not proved.
const Unverified = "[unverified] "

// ItemTrailer starts the line that names a commit's item.
const ItemTrailer = "Loopbeat-Item: "

const (
	longestSubject    = 100
	longestCommitBody = 4000
)

// Subject is the first line of a commit's message, and the title of its pull request.
func Subject(title string) string { return commitText(textfile.Cut(OneLine(title), longestSubject)) }

// CommitMessage is the message of an item's commit. It ends with its trailers.
func CommitMessage(id, title, summary string) string {
	message := cmp.Or(Subject(title), Subject(id)) + "\n\n"
	if summary != "" {
		message += commitText(textfile.Cut(strings.TrimSpace(summary), longestCommitBody)) + "\n\n"
	}
	return message + ItemTrailer + Title(id, 100)
}

// Each of these has two groups, between which a space ends its effect.
var (
	mention = lazy.Regexp(`((?:^|[^a-zA-Z0-9@])@+)([a-zA-Z0-9])`)
	closing = lazy.Regexp(`(?i)((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)\W+?(?:\S*#|gh-|\S*/(?:issues|pull)/))(\d)`)
	skipCI  = lazy.Regexp(`(?i)(\[|\*\*\*)((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)`)
	trailer = lazy.Regexp(`(?im)(skip-checks|^\s*(?:[a-z-]+-by|loopbeat-item))(:)`)
)

// commitText makes Markdown inert where it is not rendered. GitHub acts on a commit's code as on its prose.
// So code stays as it is unless it would have an effect, and then gets a space, which a reader can see.
func commitText(markdown string) string {
	source := []byte(Printable(markdown))
	var out strings.Builder
	done := 0
	for _, code := range codeSegments(source) {
		out.WriteString(Inert(string(source[done:code.Start])))
		out.WriteString(strings.Map(dropUnseenInCode, string(source[code.Start:code.Stop])))
		done = code.Stop
	}
	out.WriteString(Inert(string(source[done:])))

	message := out.String()
	// Matches can overlap, so one pass may not find them all.
	for before := ""; message != before; {
		before = message
		message = mention().ReplaceAllString(message, "$1 $2")
		message = WithoutClosing(message)
		message = skipCI().ReplaceAllString(message, "$1 $2")
		message = trailer().ReplaceAllString(message, "$1 $2")
	}
	return message
}

// WithoutClosing keeps a text from closing issues, and leaves the rest of it alone.
func WithoutClosing(text string) string { return closing().ReplaceAllString(text, "$1 $2") }

// codeSegments gives the parts of an agent's Markdown that are code, in order.
func codeSegments(source []byte) (segments []text.Segment) {
	document := agentParser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if words, isText := node.(*ast.Text); isText && node.Parent().Kind() == ast.KindCodeSpan {
			segments = append(segments, words.Segment)
		} else if node.Type() == ast.TypeBlock && node.IsRaw() {
			segments = append(segments, node.Lines().Sliced(0, node.Lines().Len())...)
		}
		return ast.WalkContinue, nil
	})
	return segments
}
