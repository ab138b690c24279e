package prosebudget

import (
	"cmp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
)

// measure is what a label says a figure counts, and over how long. Either may be unknown.
type measure struct{ unit, period string }

const (
	unitTokens  = "tokens"
	unitCost    = "cost_usd"
	unitRuns    = "runs"
	unitSeconds = "duration_seconds"
	unitCalls   = "calls"
	unitOther   = "other"

	perDay   = "daily"
	perWeek  = "weekly"
	perRun   = "per_run"
	perMonth = "monthly"
	perOther = "other"
)

const (
	capNouns   = `max|maximum|cap|caps|capped|limit|limits|limited|budget|ceiling|quota`
	capPhrases = `at most|up to|(?:keep|kept|stay)(?: [a-z]+){0,4} (?:under|below|within)|` +
		`(?:no|not|never)(?: [a-z]+)? more than|exceeds?|total|aggregate`
	capInEuropean = `maximale?|höchstens|plafond|au plus|máximo|límite|presupuesto`
	// These count inside a longer word too, as in "Tageslimit".
	capAnywhere = `上限|限额|预算|予算|不超过|最多|最大|limit|budget`
)

var (
	// In each, the first group that matches anywhere wins.
	periodWords = []lazy.Pattern{
		lazy.Regexp(`\b(?:per|each) (?:item|task|story|pr|issue|fix|agent|sub ?agent|file|hour|call|request|` +
			`response|message)\b|\b(?:output|context) tokens$|\bhourly\b|小时内|每小时`),
		lazy.Regexp(`\b(?:per|each|a|single|pro|par|por) (?:[a-z]+ ){0,2}?(?:run|pass|beat|iteration|tick|cycle|` +
			`session|lauf)\b|par exécution|por ejecución|每次|单次|每轮|1回`),
		lazy.Regexp(`\b(?:day|daily|24 ?h|tag|täglich|jour|quotidien|dia|diari[oa]s?)\b|día|tages|每日|每天|单日|日次|` +
			`1日|per [日天]`),
		lazy.Regexp(`\b(?:week|weekly|woche|semaine|hebdomadaire|semana|semanal)\b|wochen|wöchentlich|每周|週|per 周`),
		lazy.Regexp(`\b(?:month|monthly|monat|mois|mes)\b|每月|月間|per 月`),
	}
	unitWords = []lazy.Pattern{
		lazy.Regexp(`token|令牌|トークン|jeton`),
		lazy.Regexp(`\b(?:usd|dollars?|cost|spend|kosten|coût|cost[eo])\b|美元|费用|成本|コスト|費用`),
		lazy.Regexp(`\b(?:api|model|llm) (?:calls|requests)\b`),
		lazy.Regexp(`\b(?:spawns?|agents?|attempts?|retries|files?|prs?|entries|worktrees?|searches|actions|` +
			`items|commits)\b`),
		lazy.Regexp(`\b(?:runtime|duration|wall clock|time|timeout|minutes?|mins?|seconds?|secs?|hours?|` +
			`laufzeit|durée|duración)\b|分钟|时长`),
		lazy.Regexp(`\b(?:runs|iterations|beats|passes|cycles|run (?:cap|limit|count|per))\b|läufe|exécutions|` +
			`ejecuciones|次数|回数|^次`),
	}
	capWord = lazy.Regexp(`\b(?:` + capNouns + `|` + capPhrases + `|` + capInEuropean + `)\b|` + capAnywhere)
	// These make a cap of a figure even where the words around it are about something else.
	firmCap = lazy.Regexp(`\b(?:max|maximum|cap|limit|ceiling|quota)\b|上限`)
	// These mark a figure that is no cap.
	notCap = lazy.Regexp(`\b(?:estimated?|estimates|estimation|realistic|typical(?:ly)?|average|avg|expected|` +
		`used|spent|consumed|actual|remaining|so far|` +
		`warn|warning|alerts?|threshold|soft|example|was|previous(?:ly)?|raised|lowered|history|changelog$|` +
		`resets?|exit codes?|prices?|pricing|per \d+[km]|context window|min(?:imum)? (?:tokens|runs))\b|估|约|已用|实际|実績`)
	// A 0 beside one of these forbids one kind of work, not the loop.
	qualifier = lazy.Regexp(`\b(?:l[0-4]|paid|remote|external|manual|fix|write|assisted|unattended)\b`)
	unlimited = lazy.Regexp(`^(?:|n a|na|none|unlimited|unbounded|uncapped|no (?:cap|limit)|as needed|on demand|` +
		`nach bedarf|unbegrenzt|illimité|不限|无限制?|无上限|無制限|上限なし)$`)
	disabled = lazy.Regexp(`^(?:not (?:approved|allowed|enabled)|disabled|off|paused|forbidden|禁用)$`)
)

var (
	aside     = lazy.Regexp(`(?i)\bfor\b[^:：]*|\((?:est|approx)[^()]*\)`)
	camelCase = lazy.Regexp(`([a-z])([A-Z][a-z])`)
)

func isFirm(label string) bool { return firmCap().MatchString(markdown.Words(label)) }

// rulesOutCap reports whether a label marks its figure as no cap. What a firm cap is "for" has no say in that.
func rulesOutCap(label string) bool {
	if rest := aside().ReplaceAllString(label, " "); isFirm(rest) {
		label = rest
	}
	return notCap().MatchString(markdown.Words(label))
}

func firstMatch(patterns []lazy.Pattern, words string, names ...string) string {
	if i := slices.IndexFunc(patterns, func(p lazy.Pattern) bool { return p().MatchString(words) }); i >= 0 {
		return names[i]
	}
	return ""
}

var spelledOut = strings.NewReplacer("/", " per ", "$", " usd ")

func measureOf(text string) measure {
	words := markdown.Words(spelledOut.Replace(text))
	return measure{
		unit:   firstMatch(unitWords, words, unitTokens, unitCost, unitCalls, unitOther, unitSeconds, unitRuns),
		period: firstMatch(periodWords, words, perOther, perRun, perDay, perWeek, perMonth),
	}
}

func (m measure) or(other measure) measure {
	return measure{cmp.Or(m.unit, other.unit), cmp.Or(m.period, other.period)}
}

func (m measure) isSpend() bool { return m.unit == unitTokens || m.unit == unitCost }

func (m measure) isMetered() bool { return m.unit != "" && m.unit != unitOther }

// key gives the cap that enforces a measure, or "". Where none matches, spend goes
// under the nearest cap that lets no more through, and doubt says so.
func (m measure) key() (key budget.Key, doubt string) {
	switch {
	case m.unit == unitSeconds && m.period == "":
		m.period = perRun
	case m.isSpend() && m.period == "":
		m.period = perDay
		doubt = `this cap names no period, so it holds for a day; add "per day", "per week" or "per run"`
	case m.isSpend() && m.period == perMonth:
		m.period = perWeek
		doubt = "there are no monthly caps, so this one holds for a week; state a cap per week"
	case m.isSpend() && m.period == perOther:
		return "", "this cap is not enforced; state it per day, per week or per run"
	}
	key = budget.Key(m.period + "_max_" + m.unit)
	if !slices.Contains(budget.Keys(), key) {
		return "", m.whyNot()
	}
	return key, doubt
}

// whyNot explains a cap on something that is metered, but not over that period.
func (m measure) whyNot() string {
	switch {
	case !m.isMetered(), m.period == "", m.period == perOther, m == measure{unitRuns, perRun}:
		return ""
	case m.unit == unitRuns:
		return "this cap is not enforced, as runs are capped only by the day; state a number of runs per day"
	}
	return "this cap is not enforced, as time and calls are capped only by the run; state it per run"
}

var wholeDay = lazy.Regexp(`(?i)(\b(?:per|each|every|a|in|within|over|after|last|rolling) |/ ?)?\b24 ?h(?:ours)?\b`)

// withDayAsLength writes "24h" in minutes where it is the value of a cap on time. Anywhere else it means "a day".
func withDayAsLength(label, text string) string {
	at := wholeDay().FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	namesPeriod := at[2] >= 0
	before := measureOf(label + " " + text[:at[0]])
	isAboutTime := before.unit == unitSeconds || before == measure{period: perRun}
	if namesPeriod || !isAboutTime || figures.In(text) != nil {
		return text
	}
	return text[:at[0]] + "1440 minutes" + text[at[1]:]
}
