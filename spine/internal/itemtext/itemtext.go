// Package itemtext reads what the words of an item say: its id, its issue, and whether it is done or a placeholder.
package itemtext

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

const (
	ticketID  = `[A-Z][A-Z0-9]*(?:[-_][A-Z][A-Z0-9]*)*-\d+(?:\.\d+)*[a-z]?`
	shortID   = `[A-Z]{1,2}\d+(?:\.\d+)*[a-z]?`
	boldID    = `[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*[-_]\d+(?:\.\d+)*[a-z]?|(?:[A-Z]+|[a-z])\d+(?:\.\d+)*[a-z]?`
	separator = `\s*(?:[—–:：]|--?\s|$)\s*`
)

const (
	issueNumber = `#([1-9]\d{0,8})`
	// In brackets it may be a link, but only to an issue.
	bracketedIssue = `\[(?:[Ii]ssue )?` + issueNumber + `\](?:\([^)]*/issues/\d+\)|[^(]|$)`
)

var (
	leadingID = lazy.Regexp(`^(?:~~)?(?:` + strings.Join([]string{
		`(?:\*\*|__)(` + boldID + `)(?::(?:\*\*|__)\s*|(?:\*\*|__)` + separator + `)`,
		"(?:\\*\\*|__|`|\\[)(" + ticketID + ")(?:\\*\\*|__|`|\\](?:\\([^)]*\\))?)(?:" + separator + `|\s+)`,
		`(?:\*\*)?(` + ticketID + `)(?:` + separator + `|\s+)`,
		`(?:\*\*|\[)?(` + shortID + `)(?:\]\s+|\s*[—–:：]\s*|\s+-\s+)`,
	}, "|") + `)`)
	// These are shaped like ids, but name standards and products.
	notAnID      = lazy.Regexp(`^(?:UTF|SHA|ISO|RFC|GPT|AES|CVE|PEP|HTTP|TLS|COVID)-`)
	leadingIssue = lazy.Regexp(`^(?:~~)?(?:\*\*)?(?:[Ii]ssue )?(?:` + issueNumber + `\b|` + bracketedIssue + `)`)
)

// SplitID parts the id that a text leads with, if any, from the rest.
func SplitID(text string) (id, rest string) {
	head := text[:min(len(text), 200)]
	if !strings.ContainsAny(head, "0123456789") {
		return "", text
	}
	found := leadingID().FindStringSubmatch(head)
	if found == nil || notAnID().MatchString(cmp.Or(found[2], found[3])) {
		return "", text
	}
	rest = text[len(found[0]):]
	for _, emphasis := range []string{"**", "~~"} {
		if strings.Count(found[0], emphasis) == 1 {
			rest = emphasis + rest
		}
	}
	return cmp.Or(found[1:]...), rest
}

// IssueOf gives the number of the issue that a text leads with, or 0.
func IssueOf(text string) int {
	if !strings.Contains(text, "#") {
		return 0
	}
	if found := leadingIssue().FindStringSubmatch(text); found != nil {
		return plaintext.Number(cmp.Or(found[1:]...))
	}
	return 0
}

const doneWords = `(?:DONE|CLOSED|RESOLVED|FIXED|COMPLETED?|MERGED|Done|Closed|Resolved|Completed|` +
	`ERLEDIGT|HECHO|已完成|已解决|完了)`

var (
	doneWord = lazy.Regexp(`^[*_\[(]*` + doneWords + `(?:[*_\])]|\s*[:：—–(]| - | \d{4}-|\.?$)|` +
		`(?:[—–:：→]| -) ?[*_]*(?:DONE|CLOSED|RESOLVED|COMPLETED?)\b|\*\*(?:DONE|CLOSED|RESOLVED)\b|` +
		`[\[(](?:DONE|CLOSED|RESOLVED)\b`)
	doneSign  = lazy.Regexp(`^[*_]*[✅✔✓]|(?:[—–:：→]| -) ?[*_]*✅|✅[*_\x{fe0f}]*$`)
	stillOpen = lazy.Regexp(`(?i)\b(?:still|but|pending|remaining|remains|a?waiting|needs?|to ?do|next|` +
		`blocked)\b|待|未`)
)

// SaysDone reads the ways of writing "done" without a tick. Beside an empty box, ✅ is not one of them.
func SaysDone(title string, boxed bool) bool {
	switch {
	case IsQuoted(title):
		return false
	case strings.HasPrefix(strings.TrimLeft(title, "*_"), "~~") && strings.Count(title, "~~") > 1:
		return true
	case ClosesEmptyBox(title):
		return true
	case mayHoldDoneWord(title) && doneWord().MatchString(title):
		return true
	}
	hasSign := plaintext.ContainsAny(title, "✅", "✔", "✓") && doneSign().MatchString(title)
	return hasSign && !boxed && !stillOpen().MatchString(title)
}

const (
	markWords = `(?:DONE|CLOSED|RESOLVED|FIXED|COMPLETED?|MERGED|ERLEDIGT|HECHO|已完成|已解决|完了)`
	markDate  = `,? \(?\d{4}-\d\d-\d\d\)?`
	mark      = markWords + `(?:` + markDate + `)?`
	bracketed = `[*_]*[\[(]` + mark + `[\])][*_]*`
)

var (
	leadingMark = lazy.Regexp(`^(?:(?:` + bracketed + `|\*\*` + mark + `\*\*)(?:\s|$)|` +
		`[*_]*` + markWords + markDate + `)`)
	trailingMark = lazy.Regexp(`(?:\s` + bracketed + `|(?:[—–]| -) ?[*_]*` + mark + `[*_]*)` +
		`(?:` + markDate + `)?(?: \([^()]*\))?\.?$`)
	onlyMark  = lazy.Regexp(`(?i)^` + markWords + `(?: \d+)*$`)
	struckOut = lazy.Regexp(`~~.+?~~`)
)

// ClosesEmptyBox reports whether a task is done although its box is empty: all its words are struck out,
// or it starts or ends with a mark that cannot be part of a task's wording.
func ClosesEmptyBox(title string) bool {
	if IsQuoted(title) {
		return false
	}
	if strings.Count(title, "~~") > 1 {
		left := markdown.Words(struckOut().ReplaceAllString(title, " "))
		if left == "" || onlyMark().MatchString(left) {
			return true
		}
	}
	return mayHoldDoneWord(title) && (leadingMark().MatchString(title) || trailingMark().MatchString(title))
}

// IsNoTask recognises a placeholder beside a box in the queue, where "No items: show a hint" is a task.
func IsNoTask(text string) bool {
	empty, bare := Placeholder(text)
	if !empty || bare || hint().MatchString(text) {
		return empty
	}
	_, afterBracket, _ := strings.Cut(text, "(")
	onlyRemark := afterBracket != "" && strings.HasSuffix(strings.TrimRight(text, "._*"), ")")
	return onlyRemark && !strings.ContainsAny(text, ":：—–")
}

var (
	noneWords = lazy.Regexp(`^(?:none|nothing|no (?:(?:active|open|current|new|pending|outstanding|urgent|high|` +
		`priority|watch|list|work) )*` +
		`(?:items?|tasks?|work|blockers?|issues|escalations|entries|lessons|findings)|(?:currently )?none|keine|` +
		`aucune?|rien|ningun[oa]|nada|(?:暂|当前|目前)?无|暂無|無し?|(?:特に|現在)?なし|없음)` +
		`(?: (?:yet|currently|open|active|pending|outstanding|here|today|identified|found|right now|for now|` +
		`so far|at present|at the moment|at this time|this run|to (?:do|report|watch)))*$`)
	emptyWords  = lazy.Regexp(`^(?:|n a|nil|empty|tbd|leer|vide)$`)
	remarkStart = lazy.Regexp(`[.。—–:：;；(（)）]| - `)
	hint        = lazy.Regexp(`^[_*]\(.*\)[_*]$|^<[^<>]* [^<>]*>$`)
)

// Placeholder recognises the ways of writing that a section is empty. One that is bare says nothing else.
func Placeholder(text string) (is, bare bool) {
	if IsQuoted(text) {
		return false, false
	}
	head := strings.TrimLeft(text, "_*(（ ")
	remark := ""
	if at := strings.IndexAny(head, ".。—–:：;；(（)）-"); at >= 0 {
		if cut := remarkStart().FindStringIndex(head[:min(len(head), 80)]); cut != nil {
			remark = head[cut[0]:]
			head = head[:cut[0]]
		}
	}
	words := markdown.Words(head[:min(len(head), 80)])
	bare = !strings.ContainsFunc(remark, plaintext.IsWordRune)
	isShortAndBare := bare && len(head) < 80
	if noneWords().MatchString(words) || isShortAndBare && emptyWords().MatchString(words) {
		return true, bare
	}
	return hint().MatchString(text), false
}

var detailLabel = lazy.Regexp(`^(?:evidence|resolution(?: date)?|(?:suggested )?loop action|human decision|` +
	`blocked (?:on|by)|last touched|` +
	`reason|next (?:planned )?(?:action|step)|owner|status|why|impact|effort)$`)

// IsDetail recognises a line that tells more about the item above it, even if it has lost its indent.
func IsDetail(line markdown.Line) bool {
	label, _ := line.Field()
	return label != "" && !IsQuoted(line.Content()) && detailLabel().MatchString(label)
}

// IsQuoted reports whether a text is in curly quotation marks, inside which nothing has a meaning.
func IsQuoted(text string) bool {
	return strings.HasPrefix(text, "“") && strings.HasSuffix(text, "”")
}

// Quoted puts a text in curly quotation marks, unless it is in them.
func Quoted(text string) string {
	if IsQuoted(text) {
		return text
	}
	return "“" + text + "”"
}

// ListMarker matches the indent and the bullet or number that a line starts with.
var ListMarker = lazy.Regexp(`^(\s*)(?:([-*+•])|(\d+)([.)]))`)

var idCell = lazy.Regexp("^[*_`]*(" + ticketID + "|" + shortID + ")[*_`]*$")

// IDInCell gives the id that is all that a table's cell holds, or "".
func IDInCell(text string) string {
	found := idCell().FindStringSubmatch(text)
	if found == nil {
		return ""
	}
	return found[1]
}

// mayHoldDoneWord is a cheap test that spares most titles the regular expression.
func mayHoldDoneWord(title string) bool {
	return plaintext.ContainsAny(title,
		"ONE", "SED", "VED", "XED", "ETE", "GED", "Done", "Closed", "Resolved", "Completed", "IGT", "CHO", "已", "完")
}
