package spine

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

const (
	ticketID  = `[A-Z][A-Z0-9]*(?:[-_][A-Z][A-Z0-9]*)*-\d+(?:\.\d+)*[a-z]?`
	shortID   = `[A-Z]{1,2}\d+(?:\.\d+)*[a-z]?`
	boldID    = `[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z0-9]+)*[-_]\d+(?:\.\d+)*[a-z]?|(?:[A-Z]+|[a-z])\d+(?:\.\d+)*[a-z]?`
	separator = `\s*(?:[—–:：]|--?\s|$)\s*`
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
	leadingIssue = lazy.Regexp(`^(?:~~)?(?:\*\*)?(?:[Ii]ssue )?(?:#([1-9]\d{0,8})\b|\[(?:[Ii]ssue )?#([1-9]\d{0,8})\](?:\([^)]*/issues/\d+\)|[^(]|$))`)
)

// LeadingID gives the id that a text leads with, as in "**T1** — text" or "HP-001 text", or "". A bold title is no id.
func LeadingID(text string) string {
	id, _ := splitID(text)
	return id
}

func splitID(text string) (id, rest string) {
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

func issueOf(text string) int {
	if !strings.Contains(text, "#") {
		return 0
	}
	if found := leadingIssue().FindStringSubmatch(text); found != nil {
		return number(cmp.Or(found[1:]...))
	}
	return 0
}

const doneWords = `(?:DONE|CLOSED|RESOLVED|FIXED|COMPLETED?|MERGED|Done|Closed|Resolved|Completed|ERLEDIGT|HECHO|已完成|已解决|完了)`

var (
	doneWord = lazy.Regexp(`^[*_\[(]*` + doneWords + `(?:[*_\])]|\s*[:：—–(]| - | \d{4}-|\.?$)|` +
		`(?:[—–:：→]| -) ?[*_]*(?:DONE|CLOSED|RESOLVED|COMPLETED?)\b|\*\*(?:DONE|CLOSED|RESOLVED)\b|[\[(](?:DONE|CLOSED|RESOLVED)\b`)
	doneSign  = lazy.Regexp(`^[*_]*[✅✔✓]|(?:[—–:：→]| -) ?[*_]*✅|✅[*_\x{fe0f}]*$`)
	stillOpen = lazy.Regexp(`(?i)\b(?:still|but|pending|remaining|remains|a?waiting|needs?|to ?do|next|blocked)\b|待|未`)
)

// saysDone reads the ways of writing "done" without a tick. Beside an empty box, ✅ is not one of them.
func saysDone(title string, boxed bool) bool {
	switch {
	case isQuoted(title):
		return false
	case strings.HasPrefix(strings.TrimLeft(title, "*_"), "~~") && strings.Count(title, "~~") > 1:
		return true
	case containsAny(title, "ONE", "SED", "VED", "XED", "ETE", "GED", "Done", "Closed", "Resolved", "Completed", "IGT", "CHO", "已", "完") && doneWord().MatchString(title):
		return true
	}
	return !boxed && containsAny(title, "✅", "✔", "✓") && doneSign().MatchString(title) && !stillOpen().MatchString(title)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

var (
	noneWords = lazy.Regexp(`^(?:none|nothing|no (?:(?:active|open|current|new|pending|outstanding|urgent|high|priority|watch|list|work) )*` +
		`(?:items?|tasks?|work|blockers?|issues|escalations|entries|lessons|findings)|(?:currently )?none|keine|aucune?|rien|ningun[oa]|nada|(?:暂|当前|目前)?无|暂無|無し?|(?:特に|現在)?なし|없음)` +
		`(?: (?:yet|currently|open|active|pending|outstanding|here|today|identified|found|right now|for now|so far|at present|at the moment|at this time|this run|to (?:do|report|watch)))*$`)
	emptyWords  = lazy.Regexp(`^(?:|n a|nil|empty|tbd|leer|vide)$`)
	remarkStart = lazy.Regexp(`[.。—–:：;；(（)）]| - `)
	hint        = lazy.Regexp(`^[_*]\(.*\)[_*]$|^<[^<>]* [^<>]*>$`)
)

// placeholder recognises the ways of writing that a section is empty. One that is bare says nothing else.
func placeholder(text string) (is, bare bool) {
	if isQuoted(text) {
		return false, false
	}
	head := strings.TrimLeft(text, "_*(（ ")
	remark := ""
	if at := strings.IndexAny(head, ".。—–:：;；(（)）-"); at >= 0 {
		if cut := remarkStart().FindStringIndex(head[:min(len(head), 80)]); cut != nil {
			head, remark = head[:cut[0]], head[cut[0]:]
		}
	}
	words := markdown.Words(head[:min(len(head), 80)])
	bare = !strings.ContainsFunc(remark, isWordRune)
	if noneWords().MatchString(words) || bare && len(head) < 80 && emptyWords().MatchString(words) {
		return true, bare
	}
	return hint().MatchString(text), false
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

var detailLabel = lazy.Regexp(`^(?:evidence|resolution(?: date)?|(?:suggested )?loop action|human decision|blocked (?:on|by)|last touched|` +
	`reason|next (?:planned )?(?:action|step)|owner|status|why|impact|effort)$`)

// isDetail recognises a line that tells more about the item above it, even if it has lost its indent.
func isDetail(line markdown.Line) bool {
	label, _ := line.Field()
	return label != "" && !isQuoted(line.Content()) && detailLabel().MatchString(label)
}

var pauseToken = lazy.Regexp(`(?i)(loop|pause)[-_](pause|all)(?:[-_](all))?`)

// Plain makes an agent's text one line that can only be read as text. What would be taken
// for an id, an issue's number, a done mark, a pause flag or markup is put in quotation marks.
func Plain(text string) string {
	// Prompts of other tools stop at any mention of the flag.
	text = pauseToken().ReplaceAllStringFunc(oneLine(text), strings.NewReplacer("-", " ", "_", " ").Replace)
	if LeadingID(text) != "" || issueOf(text) != 0 || strings.HasPrefix(text, "{") {
		return quoted(text)
	}
	if _, dated := leadingTime(text); dated {
		return quoted(text)
	}
	return asItem(text)
}

// asItem quotes a line unless it would be read back as an open item with that very text.
func asItem(text string) string {
	if text == "" {
		return ""
	}
	line := markdown.Scan(text)[0]
	_, title := splitID(text)
	empty, _ := placeholder(text)
	_, isFlag := flagIn(line)
	box, _ := markdown.Checkbox(text)
	fenced := strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
	if line.Kind != markdown.Text || box > 0 || fenced || empty || isFlag || saysDone(title, false) || isDetail(line) || endsItems(line) {
		return quoted(text)
	}
	return text
}

// isQuoted reports whether a text is in curly quotation marks, inside which nothing has a meaning.
func isQuoted(text string) bool {
	return strings.HasPrefix(text, "“") && strings.HasSuffix(text, "”")
}

func quoted(text string) string {
	if isQuoted(text) {
		return text
	}
	return "“" + text + "”"
}

// oneLine drops line breaks, control characters and marks that reorder or hide text, and escapes comments.
func oneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\ufeff', r == '\u200b':
			return -1
		}
		return r
	}, text)
	return markdown.Uncommented(strings.Join(strings.Fields(text), " "))
}
