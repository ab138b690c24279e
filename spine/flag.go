package spine

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// setting is what a line says about the kill switch.
type setting int

const (
	off setting = iota // or only described
	on
	unclear
)

// pauseFlag is a line that names a pause flag.
type pauseFlag struct {
	label   string // as markdown.Words gives it
	value   string
	bare    bool // the flag's name stands alone, which is one way to set it
	general bool // the label, such as "Status", is about pausing only in some places
}

var (
	flagLabel = regexp.MustCompile(`^(?:(?:global )?kill ?switch(?: status| state| enabled| active| flag)?|(?:loop |global |is )?paused?(?: all)?(?: flag)?|` +
		`(?:flag )?loop pause all|emergency stop|暂停|全局暂停|已暂停|一時停止|停止フラグ|pausiert|pausado|en pause)$`)
	loopFlagLabel = regexp.MustCompile(`^([a-z][a-z0-9_-]*)[_-]paused?\W*[:=]`)
	untilLabel    = regexp.MustCompile(`^(?:loop )?paused? until$`)
	statusLabel   = regexp.MustCompile(`^(?:(?:loop )?(?:status|state)|状态|状態|enabled|active|current(?:ly| status| state| value)?|value|flag)$`)
	bareFlag      = regexp.MustCompile("(?i)^[^\\pL\\pN“~]*loop[-_]pause[-_]all[*_`]*(?:\\s*$|\\s+(?:is )?(?:now )?((?:on|off|active|set|true|false|enabled)\\b.*)|\\s*([—–(#].*|- .*))")
	onValue       = regexp.MustCompile(`^(?:true|on|yes|y|1|active|activated|enabled|engaged|set|paused|stopped|halted|tripped|triggered|loop pause all|是|开启?|已?暂停|はい|有効|ja|an|aktiv|oui|sí)$`)
	offValue      = regexp.MustCompile(`^(?:|false|off|no|n|0|none|null|nil|n a|inactive|disabled|deactivated|disengaged|unset|absent|clear|cleared|lifted|running|` +
		`not (?:set|active|engaged|paused|enabled|triggered|present)|否|无|关闭?|未(?:启用|暂停|触发)|いいえ|なし|無効|nein|aus|inaktiv|non)$`)
	valueRemark = regexp.MustCompile("[—–(（#,，;；:。`]|\\.(?:\\s|$)| - | (?:since|until|by|for|because|as of|due) ")
	describing  = regexp.MustCompile(`(?i)\b(?:if|when|whenever|means|will|would|stops|pauses|halts|exits|disables|label|to (?:stop|pause|halt|disable)|loops? (?:stop|exit|halt)|in\W+state\.md)\b|时|場合`)
	choices     = regexp.MustCompile(`(?i)^\W*(?:on|off|true|false|yes|no)\W*(?:[|/]|or)\W*(?:on|off|true|false|yes|no)\b`)
	pointer     = regexp.MustCompile(`(?i)loop[-_]pause|\.md\b|^\W*\.\w|\w=\w|^\W*see\b`)
	instruction = regexp.MustCompile(`(?i)\b(?:examples?|e\.g|add|write|put|insert|append)\b|state\.md|例`)
)

func flagIn(line markdown.Line) (pauseFlag, bool) {
	content := line.Content()
	if strings.HasPrefix(content, "“") || strings.HasPrefix(content, "~~") {
		return pauseFlag{}, false
	}
	label, value := line.Field()
	switch {
	case label == "":
	case flagLabel.MatchString(label) || untilLabel.MatchString(label):
		return pauseFlag{label: label, value: value.Text}, true
	case statusLabel.MatchString(label):
		return pauseFlag{label: label, value: value.Text, general: true}, true
	case strings.Contains(label, " pause") && loopFlagLabel.MatchString(strings.TrimLeft(content, "`*")):
		return pauseFlag{label: label, value: value.Text}, true
	}
	if !containsAny(content, "pause", "PAUSE", "Pause") {
		return pauseFlag{}, false
	}
	found := bareFlag.FindStringSubmatch(content)
	if found == nil {
		return pauseFlag{}, false
	}
	return pauseFlag{label: "loop pause all", value: cmp.Or(found[1], "on "+found[2]), bare: found[1] == ""}, true
}

// setting reads the value's first words. A sentence, or the name of a label or file, only describes the flag.
func (f pauseFlag) setting() setting {
	value, remark := strings.TrimLeft(f.value, "`*_\"'( "), ""
	if at := valueRemark.FindStringIndex(value); at != nil {
		value, remark = value[:at[0]], value[at[0]:]
	}
	words := markdown.Words(value)
	first, _, _ := strings.Cut(words, " ")
	switch {
	case words == "" && strings.ContainsFunc(value, func(r rune) bool { return unicode.Is(unicode.So, r) }):
		return unclear // a red light may mean either
	case offValue.MatchString(words), choices.MatchString(f.value):
		return off
	case words == "loop pause all" && f.label != "pause flag":
		return off
	case onValue.MatchString(words):
		// A comment beside a live value often explains it; the same words after a quoted one are documentation.
		if (f.bare || strings.HasPrefix(remark, "`")) && describing.MatchString(remark) {
			return off
		}
		return on
	case first != "set" && onValue.MatchString(first) && !describing.MatchString(f.value) && !pointer.MatchString(f.value):
		return unclear
	case pointer.MatchString(f.value), describing.MatchString(value), len(words) > 30, offValue.MatchString(first):
		return off
	case strings.Count(words, " ") >= 2, words != first && !containsAny(f.label, " all", "flag", "switch"):
		return off
	}
	return unclear
}

// flagFile says which kind of file is searched for flags: a budget mostly documents them.
type flagFile bool

const (
	inState  flagFile = true
	inBudget flagFile = false
)

// flagReader goes through one file for pause flags.
type flagReader struct {
	*limits
	file        string
	kind        flagFile
	headings    outline
	heading     string // as markdown.Words gives it
	underSwitch bool   // the heading names the switch
	inBody      bool   // below the first heading that is not the title
	intro       string // the line that introduces what follows, if it ends in a colon
}

func (l *limits) readFlags(file string, lines []markdown.Line, kind flagFile) {
	r := flagReader{limits: l, file: file, kind: kind}
	for _, line := range lines {
		if _, isHeading := r.headings.enter(line); isHeading {
			r.heading, r.intro, r.inBody = markdown.Words(line.Content()), "", r.inBody || line.Level > 1
			r.underSwitch = containsAny(r.heading, "kill switch", "killswitch", "loop pause all") || flagLabel.MatchString(r.heading)
		}
		if f, found := r.flagIn(line); found {
			r.take(f, line)
		} else if content := strings.TrimRight(line.Content(), "*_"); strings.HasSuffix(content, ":") || strings.HasSuffix(content, "：") {
			r.intro = content
		} else if line.Kind == markdown.Text || line.Kind == markdown.Bullet {
			r.intro = ""
		}
	}
}

// flagIn passes over what an archive lists, and takes a lone word under the switch's heading as its value.
func (r *flagReader) flagIn(line markdown.Line) (pauseFlag, bool) {
	listed := line.Kind == markdown.Bullet || line.Kind == markdown.Row
	switch content := line.Content(); {
	case content == "", line.Kind == markdown.Header, listed && r.headings.section == archive:
		return pauseFlag{}, false
	case r.underSwitch && line.Kind != markdown.Heading && len(content) < 12 && onValue.MatchString(markdown.Words(content)):
		return pauseFlag{label: "kill switch", value: content}, line.Kind != markdown.Bullet || !strings.HasPrefix(content, "`")
	}
	return flagIn(line)
}

func (r *flagReader) take(f pauseFlag, line markdown.Line) {
	source := place{r.file, line.Number}
	if untilLabel.MatchString(f.label) {
		r.pauseUntil(f, source)
		return
	}
	state := r.settingOf(f, line)
	loop := loopFlagLabel.FindStringSubmatch(strings.TrimLeft(line.Content(), "`*"))
	switch {
	case state == off:
	case loop != nil && !flagLabel.MatchString(f.label):
		r.capLoop(LoopName(loop[1]), budget.DailyRuns, stated{0, source})
	case state == on:
		r.switches = append(r.switches, budget.Switch{On: true, Source: source.String(), Reason: oneLine(line.Content())})
	default:
		r.cannotTell(source, f.value, "write true or false")
	}
}

func (r *flagReader) settingOf(f pauseFlag, line markdown.Line) setting {
	underSwitch := r.underSwitch || flagLabel.MatchString(markdown.Words(r.intro))
	shown := line.Kind == markdown.Code || strings.HasPrefix(line.Content(), "`")
	switch {
	case shown && instruction.MatchString(r.intro):
		return off
	case f.general && !underSwitch:
		ofLoop := r.kind == inState && (!r.inBody || strings.HasPrefix(f.label, "loop ") || statusLabel.MatchString(r.heading))
		if words := markdown.Words(f.value); ofLoop && containsAny(f.label, "stat", "状") && (strings.HasPrefix(words, "paused") || strings.HasSuffix(words, "暂停")) {
			return on
		}
		return off
	case f.label == "flag" && !slices.Contains([]string{"true", "on"}, markdown.Words(f.value)):
		return off // it names the flag
	case line.Box > 0 && line.Ticked() == (r.headings.section == Inbox):
		return off // in the inbox a tick means done, and elsewhere on
	case f.bare && r.kind == inBudget && line.Box == 0 && (shown || line.Kind == markdown.Bullet || r.intro != ""):
		return off
	case r.headings.section != "" && !underSwitch && saysDone(line.Content(), false):
		return off
	}
	return f.setting()
}

func (r *flagReader) pauseUntil(f pauseFlag, source place) {
	if found, dated := findTime(f.value); dated {
		r.switches = append(r.switches, budget.Switch{Until: found.at, Source: source.String()})
	} else if f.setting() != off || strings.Count(f.value, " ") >= 2 && r.kind == inState {
		r.cannotTell(source, f.value, "write a date such as 2027-01-15, or none")
	}
}

func (l *limits) cannotTell(source place, value, fix string) {
	message := fmt.Sprintf("cannot tell whether %q sets the kill switch, so the loop pauses; %s", value, fix)
	l.switches = append(l.switches, budget.Switch{On: true, Source: source.String(), Reason: message})
	l.problems = append(l.problems, warningAt(source.file, source.line, "unclear_switch", message))
}
