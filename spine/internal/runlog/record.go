package runlog

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// record is an entry while it is being read.
type record struct {
	Entry
	line       int
	id         string
	format     int     // the line of the format heading that it stands under
	example    bool    // it shows the format, and is no run
	parent     *record // the heading that it stands under
	level      int     // of its heading
	day        bool    // its heading is a date and no more, so what stands under it may be several runs
	dated      bool    // it is a line that starts with a date or time
	unnamed    bool    // the loop that it names may be another entry's
	ifSpent    bool    // it is a run only if it states spend
	spendLabel string  // of the field that stated its tokens
	hasSpend   bool
	parts      budget.Tokens // input and output, where they are stated apart
	unreadable string        // spend that is stated, but not as a figure
}

var (
	tokensLabel = lazy.Regexp(`^(?:(?:total|est|estimated|approx) ?)?tokens?` +
		`(?: ?(?:estimated?|est|used|total|spent|count|usage|spend|approx))?$|` +
		`^(?:令牌|トークン|jetons|tokens? ?(?:消耗|用量))`)
	partLabel = lazy.Regexp(`^(?:(?:input|output|prompt|completion) ?tokens|tokens (?:in|out|input|output))$`)
	costLabel = lazy.Regexp(`^(?:(?:total|est|estimated) ?)?` +
		`(?:cost|usd|kosten|coût|cost[eo]|费用|成本|コスト)(?: ?(?:estimate|est|usd))*$`)
)

// set takes one field, under any of the names that tools give it, and reports whether it knew the name.
func (r *record) set(label, value string) bool {
	if field := r.textField(label); field != nil {
		r.example = r.example || (label == "outcome" || label == "status") && strings.Contains(value, " | ")
		*field = value
		return true
	}
	switch label {
	case "loop", "pattern", "loop id", "loop name":
		r.Loop = value
	case "run id", "runid", "id", "timestamp", "ts", "time", "date", "at",
		"started", "started at", "startedat", "finished at", "datum", "fecha", "日期", "日時":
		r.setTime(label, value)
	case "duration", "duration s":
		r.Duration, _ = time.ParseDuration(strings.ReplaceAll(value, " ", ""))
		if r.Duration == 0 {
			seconds, _ := budget.RunSeconds.Parse(value)
			r.Duration = time.Duration(min(seconds, 1e9)) * time.Second
		}
	case "self healing retries":
		r.Repairs = plaintext.Number(value)
	default:
		return r.setSpend(label, value)
	}
	return true
}

func (r *record) textField(label string) *string {
	switch label {
	case "status":
		return &r.Status
	case "outcome", "result":
		return &r.Outcome
	case "level", "readiness level":
		return &r.Level
	case "reason", "notes", "summary":
		return &r.Reason
	case "item", "task id", "ticket id":
		return &r.Item
	case "branch":
		return &r.Branch
	case "trace":
		return &r.Trace
	case "plan archive":
		return &r.Plan
	case "loopbeat claim":
		return &r.Beat
	}
	return nil
}

// setTime keeps the latest of an entry's times, so that a run across midnight counts on the later day.
func (r *record) setTime(label, value string) {
	if label == "run id" {
		r.id = value
	}
	if found, dated := timetext.Find(value); dated && found.At.After(r.At) {
		r.At = found.At
	} else if seconds, isUnix := unixSeconds(value); isUnix && !strings.HasSuffix(label, "id") {
		r.At = time.Unix(seconds, 0).UTC()
	}
	r.example = r.example || strings.Contains(value, "YYYY") || strings.HasPrefix(value, "<")
}

var notStated = lazy.Regexp(`^(?:|null|none|n a|na|unknown|not (?:measured|tracked|available|recorded)|` +
	`unmeasured|unavailable)$`)

func (r *record) setSpend(label, value string) bool {
	if !mayNameSpend(label) {
		return false
	}
	key := budget.DailyTokens
	isPart := partLabel().MatchString(label)
	if costLabel().MatchString(label) {
		key = budget.DailyCost
	} else if !isPart && !tokensLabel().MatchString(label) {
		return false
	}
	if (value == "" || !plaintext.IsDigit(value[0])) && notStated().MatchString(markdown.Words(value)) {
		return true
	}
	amount, ok := spendIn(key, value)
	switch {
	case !ok:
		r.unreadable = value
	case key.IsCost():
		r.Spend.Cost = max(r.Spend.Cost, budget.MicroUSD(amount))
	case isPart:
		r.parts = budget.Spend{Tokens: r.parts}.Plus(budget.Spend{Tokens: budget.Tokens(amount)}).Tokens
		r.Spend.Tokens = max(r.Spend.Tokens, r.parts)
	default:
		r.Spend.Tokens = max(r.Spend.Tokens, budget.Tokens(amount))
		r.spendLabel = label
	}
	r.hasSpend = true
	return true
}

// spendIn never reads low: it takes the top of a range, and adds up parts unless one is the total.
func spendIn(key budget.Key, text string) (amount int64, ok bool) {
	digits := strings.ReplaceAll(strings.TrimSuffix(text, " total"), ",", "")
	if whole, err := strconv.ParseUint(digits, 10, 48); err == nil && !key.IsCost() {
		return int64(whole), true
	}
	var cost budget.MicroUSD
	if key.IsCost() && cost.UnmarshalText([]byte(strings.TrimPrefix(text, "$"))) == nil {
		return int64(cost), true
	}
	amounts := figures.In(text)
	for _, f := range amounts[:min(len(amounts), 8)] {
		value, err := f.Value(key, "")
		if err != nil {
			return 0, false
		}
		if strings.Contains(text, "total") || figures.IsRange(f.Before) && !strings.Contains(f.Before, "/") {
			amount = max(amount, value)
		} else {
			amount += value
		}
	}
	return amount, amounts != nil
}

var (
	tokensInText = lazy.Regexp(`(?i)\btokens?(?:[_ ](?:estimate|used|est))?\W{0,2}[=:≈]\s*([^\s|;)]+)|` +
		`(?:^|[\s(~≈，：*])(\d[\d,._]*\s?[km]?) tokens\b(/day| per)?`)
	costInText = lazy.Regexp(`(?i)\bcost(?:_usd)?\s*[=:]?\s*~?(\$\d[\d.]*\d|\$\d)|\bcost_usd[=:]\s*([\d.]+)|` +
		`\btokens[ ,;|/(·~]+(\$\d[\d.]*\d|\$\d)`)
)

// findSpend looks in free text for the spend that no field has stated.
// Several mentions add up, unless one is the total.
func (r *record) findSpend(text string) {
	if !plaintext.ContainsAny(text, "oken", "OKEN", "ost") {
		return
	}
	said := spendSaid(text)
	if r.spendLabel == "" && r.parts == 0 {
		r.unreadable = cmp.Or(r.unreadable, said.unreadable)
		if strings.Contains(strings.ToLower(text), "total") {
			r.Spend.Tokens = max(r.Spend.Tokens, said.Spend.Tokens)
		} else {
			r.Spend = r.Spend.Plus(budget.Spend{Tokens: said.Spend.Tokens})
		}
	}
	r.Spend.Cost = max(r.Spend.Cost, said.Spend.Cost)
	r.hasSpend = r.hasSpend || said.hasSpend
}

func spendSaid(text string) (said record) {
	if found := tokensInText().FindStringSubmatch(text); found != nil && found[3] == "" {
		// "Rotated the token: done" is prose, but tokens=lots is a field.
		value := strings.TrimRight(cmp.Or(found[1], found[2]), ".,")
		if strings.ContainsAny(value, "0123456789") || strings.Contains(found[0], "=") {
			said.setSpend("tokens", value)
		}
	}
	if found := costInText().FindStringSubmatch(text); found != nil {
		said.setSpend("cost", cmp.Or(found[1:]...))
	}
	return said
}

func unixSeconds(value string) (int64, bool) {
	seconds, err := strconv.ParseInt(value, 10, 64)
	return seconds, err == nil && len(value) == 10
}

// mayNameSpend is a cheap test that spares most labels the regular expressions.
func mayNameSpend(label string) bool {
	return plaintext.ContainsAny(label,
		"token", "cost", "usd", "令牌", "トークン", "jetons", "kosten", "coût", "费用", "成本", "コスト")
}
