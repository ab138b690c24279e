// Package switches finds the kill switch, and the pauses of single loops, in the prose of state and budget files.
package switches

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// FileKind says which kind of file is searched for flags: a budget mostly documents them.
type FileKind bool

// The kinds of file.
const (
	InState  FileKind = true
	InBudget FileKind = false
)

// flagReader goes through one file for pause flags.
type flagReader struct {
	*limits.Set
	file        string
	kind        FileKind
	headings    outline.Outline
	heading     string         // as markdown.Words gives it
	underSwitch bool           // the heading names the switch
	opener      *markdown.Line // names the switch, and leaves its value to the lines under it
	inBody      bool           // below the first heading that is not the title
	intro       string         // the line that introduces what follows, if it ends in a colon
}

// Read adds to a set the switches that the lines set.
func Read(set *limits.Set, file string, lines []markdown.Line, kind FileKind) {
	r := flagReader{Set: set, file: file, kind: kind}
	lines = withWholeFlags(lines)
	for i, line := range lines {
		if _, isHeading := r.headings.Enter(line); isHeading {
			r.heading = markdown.Words(line.Content())
			r.intro = ""
			r.inBody = r.inBody || line.Level > 1
			r.underSwitch = namesSwitch(r.heading)
		}
		if r.opener != nil && !StandsUnder(line, *r.opener) {
			r.opener = nil
		}
		r.line(lines, i)
	}
}

// StandsUnder reports whether a line belongs to the list or value that another opens.
func StandsUnder(line, opener markdown.Line) bool {
	switch {
	case line.Content() == "" || line.Indent > opener.Indent:
		return true
	case opener.Kind != markdown.Text:
		return false
	}
	return line.Kind == markdown.Bullet || line.Number == opener.Number+1 && isLoneOn(line.Content())
}

func isLoneOn(text string) bool { return len(text) < 12 && onValue().MatchString(markdown.Words(text)) }

func (r *flagReader) line(lines []markdown.Line, i int) {
	line := lines[i]
	f, found := r.flagInParagraph(lines, i)
	content := strings.TrimRight(line.Content(), "*_")
	switch {
	case found && flagLabel().MatchString(f.label) && opensFields(f.value):
		r.opener = &line
		if !strings.HasPrefix(f.value, "#") {
			r.fields(line, strings.Split(strings.Trim(f.value, "{}` "), ","))
		}
	case found:
		r.take(f, line)
	case strings.HasSuffix(content, ":") || strings.HasSuffix(content, "："):
		r.intro = sentenceEndingAt(lines, i)
	case line.Kind == markdown.Text || line.Kind == markdown.Bullet:
		r.intro = ""
	}
	mayHoldFields := r.inHeader() && line.Kind != markdown.Row && line.Box == 0
	if mayHoldFields && plaintext.ContainsAny(content, " | ", " · ") {
		r.fields(line, strings.Split(strings.ReplaceAll(content, " · ", " | "), " | ")[1:])
	}
}

// fields reads the flags among several fields that share a line.
func (r *flagReader) fields(line markdown.Line, fields []string) {
	for _, field := range fields {
		line.Shown = strings.TrimSpace(field)
		line.Start = 0
		if f, found := r.flagIn(line); found {
			r.take(f, line)
		}
	}
}

// inHeader reports whether the lines here are about the loop itself, and not about some piece of its work.
func (r *flagReader) inHeader() bool {
	return r.kind == InState && r.headings.Section == "" && (!r.inBody || statusLabel().MatchString(r.heading))
}

func (r *flagReader) aboutSwitch() bool { return r.underSwitch || r.opener != nil }

const (
	shoutedPause = `(?:LOOPS? )?PAUSED\b`
	theLoopIs    = `(?:(?:the |this |all )?loops? (?:is |are )?(?:now |currently )?)?`
	// The statement ends, or goes on with its circumstances.
	afterPaused = `(?:$|[.!]| [—–(-]| (?:by|until|since|while|for|because)\b)`
)

var (
	pausedBanner = lazy.Regexp(`^[^\pL\pN“~]*(?:` + shoutedPause + `|` +
		`(?i:` + theLoopIs + `paused[*_]*` + afterPaused + `))`)
	pausedStatus = lazy.Regexp(`^(?:paused|pausiert|en paus[ae]|pausad[oa]|一時停止)|暂停中?$`)
	leadingUntil = lazy.Regexp(`(?i)^\W*(?:until|till)\b`)
)

// flagIn passes over what an archive lists, and takes a lone word under the switch's name as its value.
func (r *flagReader) flagIn(line markdown.Line) (pauseFlag, bool) {
	content := line.Content()
	listed := line.Kind == markdown.Bullet || line.Kind == markdown.Row
	switch {
	case content == "", line.Kind == markdown.Header, listed && r.headings.Section == outline.Archive:
		return pauseFlag{}, false
	case r.headings.Section == outline.Queue && line.Box > 0 && !line.Ticked(): // a task
		return pauseFlag{}, false
	case r.aboutSwitch() && line.Kind != markdown.Heading && isLoneOn(content):
		listsChoice := line.Kind == markdown.Bullet && strings.HasPrefix(content, "`")
		return pauseFlag{label: "kill switch", value: content}, !listsChoice
	case r.aboutSwitch() && leadingUntil().MatchString(content):
		label, value := line.Field()
		return pauseFlag{label: "paused until", value: value.Text}, label == "until"
	}
	f, found := flagIn(line)
	mayBeBanner := !found && r.inHeader() && !listed
	if mayBeBanner && pausedBanner().MatchString(content) {
		if _, until, found := strings.Cut(content, " until "); found {
			return pauseFlag{label: "paused until", value: until}, true
		}
		return pauseFlag{label: "paused", value: "on"}, true
	}
	return f, found
}

func (r *flagReader) take(f pauseFlag, line markdown.Line) {
	source := diag.At(r.file, line.Number)
	if untilLabel().MatchString(f.label) || flagLabel().MatchString(f.label) && leadingUntil().MatchString(f.value) {
		r.pauseUntil(f, source)
		return
	}
	state := r.settingOf(f, line)
	loop := loopFlagLabel().FindStringSubmatch(strings.TrimLeft(line.Content(), "`*"))
	switch {
	case state == off:
	case loop != nil && !flagLabel().MatchString(f.label):
		r.CapLoop(plaintext.LoopName(loop[1]), budget.DailyRuns, limits.StatedAt(0, source))
	case state == on:
		reason := plaintext.OneLine(line.Content())
		r.Switches = append(r.Switches, budget.Switch{On: true, Source: source.String(), Reason: reason})
	default:
		r.UnclearSwitch(source, f.value, "write true or false")
	}
}

func (r *flagReader) settingOf(f pauseFlag, line markdown.Line) setting {
	shown := line.Kind == markdown.Code || strings.HasPrefix(line.Content(), "`")
	switch {
	case shown && instruction().MatchString(r.intro):
		return off
	case f.general && !r.aboutSwitch():
		return r.statusOf(f)
	case f.label == "flag" && !slices.Contains([]string{"true", "on"}, markdown.Words(f.value)):
		return off // it names the flag
	case line.Box > 0 && line.Ticked() == (r.headings.Section == outline.Inbox):
		return off // in the inbox a tick means done, and elsewhere on
	case f.bare && r.documentsFlag(line, shown):
		return off
	case r.headings.Section != "" && !r.aboutSwitch() && itemtext.SaysDone(line.Content(), false):
		return off
	}
	state := f.setting(r.kind)
	pausedField := r.inHeader() && strings.HasSuffix(f.label, "paused")
	if state == off && pausedField && f.givesReason() {
		return unclear // "Paused: waiting for the audit" gives a reason in place of a yes
	}
	return state
}

// statusOf reads a label such as "Status", which pauses only where it is the loop's own.
func (r *flagReader) statusOf(f pauseFlag) setting {
	ofLoop := !r.inBody || strings.HasPrefix(f.label, "loop ") || statusLabel().MatchString(r.heading)
	if r.kind != InState || !ofLoop {
		return off
	}
	if plaintext.ContainsAny(f.label, "stat", "estado", "状") && pausedStatus().MatchString(markdown.Words(f.value)) {
		return on
	}
	return off
}

func (r *flagReader) pauseUntil(f pauseFlag, source diag.Place) {
	found, dated := timetext.Find(f.value)
	switch {
	case dated:
		r.Switches = append(r.Switches, budget.Switch{Until: found.At, Source: source.String()})
	case f.setting(r.kind) != off, f.mayMeanDate(r.kind):
		r.UnclearSwitch(source, f.value, "write a date such as 2027-01-15, or none")
	}
}

func namesSwitch(heading string) bool {
	mentions := plaintext.ContainsAny(heading, "kill switch", "killswitch", "loop pause all")
	return mentions || flagLabel().MatchString(heading)
}

// opensFields reports whether a flag leaves its value to fields in braces, or to the lines under it.
func opensFields(value string) bool { return value == "" || value[0] == '{' || value[0] == '#' }

// documentsFlag reports whether a line of a budget only shows or lists the flag's name.
func (r *flagReader) documentsFlag(line markdown.Line, shown bool) bool {
	if r.kind != InBudget || line.Box > 0 {
		return false
	}
	return shown || line.Kind == markdown.Bullet || r.intro != ""
}

func (f pauseFlag) givesReason() bool { return !f.saysOff() && !onlyDescribes(f.value) }

// mayMeanDate reports whether a value that holds no date may still be meant as the end of a pause.
func (f pauseFlag) mayMeanDate(kind FileKind) bool {
	describes := describing().MatchString(f.value) || pointer().MatchString(f.value)
	return !f.saysOff() && (kind == InState || !describes)
}
