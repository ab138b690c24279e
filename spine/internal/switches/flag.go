package switches

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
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
	bare    bool // the flag's name stands alone or in a sentence, which is one way to set it
	general bool // the label, such as "Status", is about pausing only in some places
}

const (
	flagWithValue  = `\s+(?:is )?(?:now )?((?:on|off|active|set|true|false|enabled)\b.*)`
	flagWithRemark = `\s*([—–(#].*|- .*)`

	theSwitch   = `(?:the )?(?:global )?kill[ _-]?switch[*_\x60]*`
	isNow       = `(?: is| was| has been| [—–-])? (?:now |currently |still |turned |switched )?[*_\x60(]*`
	onWord      = `(?:on|active|activated|set|true|enabled|engaged|tripped)[*_\x60)]*`
	afterOnWord = `(?:$|[.!,;]| [—–(-]| (?:until|since|while|because|by|for|as of|due)\b)`
)

var (
	flagLabel = lazy.Regexp(`^(?:(?:global |loop )?kill ?switch(?: status| state| enabled| active| flag)?|` +
		`(?:loop |global |is )?paused?(?: all)?(?: flag)?|` +
		`(?:flag )?loop pause all|emergency stop|暂停|全局暂停|已暂停|紧急停止|一時停止|緊急停止|停止フラグ|キルスイッチ|pausiert|not ?aus|` +
		`pausado|en paus[ae]|arrêt d urgence)$`)
	loopFlagLabel = lazy.Regexp(`^([a-z][a-z0-9_-]*)[_-]paused?\W*[:=]`)
	untilLabel    = lazy.Regexp(`^(?:(?:loop )?paused? ?(?:until|till)|pausiert bis|en pause jusqu (?:au|à)|` +
		`pausado hasta|暂停至)$`)
	statusLabel = lazy.Regexp(`^(?:(?:loop )?(?:status|state)|状态|状態|statut|estado|enabled|active|` +
		`current(?:ly| status| state| value)?|value|flag)$`)
	bareFlag = lazy.Regexp("(?i)^[^\\pL\\pN“~]*loop[-_]pause[-_]all[*_`]*" +
		`(?:\s*$|` + flagWithValue + `|` + flagWithRemark + `)`)
	onValue = lazy.Regexp(`^(?:true|on|yes|y|1|active|activated|enabled|engaged|set|paused|stopped|halted|` +
		`tripped|triggered|loop pause all|是|开启?|已?暂停|はい|有効|ja|an|aktiv|oui|sí)$`)
	offValue = lazy.Regexp(`^(?:|false|off|no|n|0|none|null|nil|n a|inactive|disabled|deactivated|` +
		`disengaged|unset|absent|clear|cleared|lifted|running|` +
		`not (?:set|active|engaged|paused|enabled|triggered|present)|never|否|无|关闭?|未(?:启用|暂停|触发)|いいえ|なし|無効|nein|` +
		`aus|inaktiv|non)$`)
	valueRemark = lazy.Regexp("[—–(（#,，;；:。`]|\\.(?:\\s|$)| - | (?:since|until|by|for|because|as of|due) ")
	describing  = lazy.Regexp(`(?i)\b(?:if|when|whenever|means|will|would|stops|pauses|halts|exits|disables|` +
		`label|to (?:stop|pause|halt|disable)|loops? (?:stop|exit|halt)|in\W+state\.md)\b|时|場合`)
	choices = lazy.Regexp(`(?i)^\W*(?:on|off|true|false|yes|no)\W*(?:[|/]|or)\W*(?:on|off|true|false|yes|no)\b`)
	pointer = lazy.Regexp(`(?i)loop[-_]pause|\.md\b|^\W*\.\w|\w=\w|^\W*see\b`)
	// These tell of one occasion on which the switch was set, which a description does not.
	occasion = lazy.Regexp(`\b(?i:until|since|while|because|pending|lift(?:ed)?|today|yesterday)\b|` +
		`\bby [@A-Z]|\d{4}-\d\d`)
	explanation = lazy.Regexp(`(?i)^\W*(?:(?:this|it|which) )?(?:if|when|whenever|means|stops|pauses|halts|` +
		`exits|disables|add|put|write|use|set (?:this|it)|` +
		`(?:will|would|to) (?:stop|pause|halt|disable)|in\W+state\.md)\b`)
	switchIs    = lazy.Regexp(`(?i)^[^\pL\pN]*` + theSwitch + isNow + `(` + onWord + afterOnWord + `.*)`)
	instruction = lazy.Regexp(`(?i)\b(?:examples?|e\.g|add|write|put|insert|append)\b|state\.md|例`)
)

func flagIn(line markdown.Line) (pauseFlag, bool) {
	content := line.Content()
	if strings.HasPrefix(content, "“") || strings.HasPrefix(content, "~~") || isSubjectOfSentence(content) {
		return pauseFlag{}, false
	}
	label, value := line.Field()
	switch {
	case label == "":
	case flagLabel().MatchString(label) || untilLabel().MatchString(label):
		return pauseFlag{label: label, value: value.Text}, true
	case statusLabel().MatchString(label):
		return pauseFlag{label: label, value: value.Text, general: true}, true
	case strings.Contains(label, " pause") && loopFlagLabel().MatchString(strings.TrimLeft(content, "`*")):
		return pauseFlag{label: label, value: value.Text}, true
	}
	if plaintext.ContainsAny(content, "witch", "WITCH") {
		if found := switchIs().FindStringSubmatch(content); found != nil {
			return pauseFlag{label: "kill switch", value: found[1], bare: true}, true
		}
	}
	if !plaintext.ContainsAny(content, "pause", "PAUSE", "Pause") {
		return pauseFlag{}, false
	}
	found := bareFlag().FindStringSubmatch(content)
	if found == nil {
		return pauseFlag{}, false
	}
	return pauseFlag{label: "loop pause all", value: cmp.Or(found[1], "on "+found[2]), bare: found[1] == ""}, true
}

// head splits the value into its first words and the remark after them.
func (f pauseFlag) head() (value, remark string) {
	value = strings.TrimLeft(f.value, "`*_\"'( ")
	if at := valueRemark().FindStringIndex(value); at != nil {
		return value[:at[0]], value[at[0]:]
	}
	return value, ""
}

// saysOff reports whether the value is empty, starts with a word for off, or only lists the choices.
func (f pauseFlag) saysOff() bool {
	value, _ := f.head()
	words := markdown.Words(value)
	first, _, _ := strings.Cut(words, " ")
	return offValue().MatchString(words) || offValue().MatchString(first) || choices().MatchString(f.value)
}

// setting reads the value's first words. A sentence, or the name of a label or file, only describes the flag.
func (f pauseFlag) setting(kind FileKind) setting {
	value, remark := f.head()
	words := markdown.Words(value)
	first, _, _ := strings.Cut(words, " ")
	switch {
	case words == "" && strings.ContainsFunc(value, func(r rune) bool { return unicode.Is(unicode.So, r) }):
		return unclear // a red light may mean either
	case f.saysOff(), words == "loop pause all" && f.label != "pause flag":
		return off
	case onValue().MatchString(words):
		// A comment beside a live value often explains it; the same words after a quoted one are documentation.
		if (f.bare || strings.HasPrefix(remark, "`")) && onlyDescribes(remark) {
			return off
		}
		return on
	case f.leadsWithOn(words, kind):
		return unclear
	case pointer().MatchString(f.value), describing().MatchString(value), len(words) > 30:
		return off
	case strings.Count(words, " ") >= 2, words != first && !plaintext.ContainsAny(f.label, " all", "flag", "switch"):
		return off
	}
	return unclear
}

func onlyDescribes(remark string) bool {
	return explanation().MatchString(remark) || describing().MatchString(remark) && !occasion().MatchString(remark)
}

// leadsWithOn reports whether a longer value may set the switch. In a state file a first word for on is enough.
func (f pauseFlag) leadsWithOn(words string, kind FileKind) bool {
	first, rest, _ := strings.Cut(words, " ")
	next, _, _ := strings.Cut(rest, " ")
	plain := !describing().MatchString(f.value) && !pointer().MatchString(f.value)
	switch {
	case occasion().MatchString(first) && !explanation().MatchString(rest):
		return kind == InState || plain
	case !onValue().MatchString(first):
		return false
	case occasion().MatchString(next):
		return true
	case first == "set", first == "an": // also how an instruction and an English noun start
		return plain && (kind == InState || first == "an")
	}
	return kind == InState || plain
}

// IsFlag reports whether a line names a pause flag, set or not.
func IsFlag(line markdown.Line) bool {
	_, found := flagIn(line)
	return found
}

// IsOn reports whether words, as markdown.Words gives them, are a value that sets a switch.
func IsOn(words string) bool { return onValue().MatchString(words) }

// IsOff reports whether they are a value that leaves it unset.
func IsOff(words string) bool { return offValue().MatchString(words) }
