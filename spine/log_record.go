package spine

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// record is an entry while it is being read.
type record struct {
	Entry
	line       int
	id         string
	format     int  // the line of the format heading that it stands under
	example    bool // it shows the format, and is no run
	groups     bool // it is a heading with entries under it
	dated      bool // it is a line that starts with a date
	hasSpend   bool
	parts      budget.Tokens // input and output, where they are stated apart
	unreadable string        // spend that is stated, but not as a figure
}

var (
	tokensLabel = regexp.MustCompile(`^(?:(?:total|est|estimated|approx) )?tokens?(?: ?(?:estimated?|est|used|total|spent|count|usage|spend|approx))?$|^(?:令牌|トークン)`)
	partLabel   = regexp.MustCompile(`^(?:(?:input|output|prompt|completion) ?tokens|tokens (?:in|out|input|output))$`)
	costLabel   = regexp.MustCompile(`^(?:(?:total|est|estimated) )?(?:cost|usd)(?: ?(?:estimate|est|usd))*$`)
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
	case "run id", "id", "timestamp", "ts", "time", "date", "at", "started", "started at", "finished at":
		r.setTime(label, value)
	case "duration", "duration s":
		if r.Duration, _ = time.ParseDuration(strings.ReplaceAll(value, " ", "")); r.Duration == 0 {
			r.Duration = time.Duration(number(value)) * time.Second
		}
	case "self healing retries":
		r.Repairs = number(value)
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
		return (*string)(&r.Outcome)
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
	if found, dated := findTime(value); dated && found.at.After(r.At) {
		r.At = found.at
	} else if seconds, err := strconv.ParseInt(value, 10, 64); err == nil && !strings.HasSuffix(label, "id") && len(value) == 10 {
		r.At = time.Unix(seconds, 0).UTC()
	}
	r.example = r.example || strings.Contains(value, "YYYY") || strings.HasPrefix(value, "<")
}

var notStated = regexp.MustCompile(`^(?:|null|none|n a|na|unknown|not (?:measured|tracked|available|recorded)|unmeasured|unavailable)$`)

func (r *record) setSpend(label, value string) bool {
	if !containsAny(label, "token", "cost", "usd", "令牌", "トークン") {
		return false
	}
	key := budget.DailyTokens
	isPart := partLabel.MatchString(label)
	if costLabel.MatchString(label) {
		key = budget.DailyCost
	} else if !isPart && !tokensLabel.MatchString(label) {
		return false
	}
	if (value == "" || !isDigit(value[0])) && notStated.MatchString(markdown.Words(value)) {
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
	}
	r.hasSpend = true
	return true
}

// spendIn never reads low: it takes the top of a range, and adds up parts unless one is the total.
func spendIn(key budget.Key, text string) (amount int64, ok bool) {
	if whole, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimSuffix(text, " total"), ",", ""), 10, 48); err == nil && !key.IsCost() {
		return int64(whole), true
	}
	var cost budget.MicroUSD
	if key.IsCost() && cost.UnmarshalText([]byte(strings.TrimPrefix(text, "$"))) == nil {
		return int64(cost), true
	}
	figures := figuresIn(text)
	for _, f := range figures[:min(len(figures), 8)] {
		value, err := f.value(key, "")
		if err != nil {
			return 0, false
		}
		if strings.Contains(text, "total") || isRange(f.before) && !strings.Contains(f.before, "/") {
			amount = max(amount, value)
		} else {
			amount += value
		}
	}
	return amount, figures != nil
}

var (
	tokensInText = regexp.MustCompile(`(?i)\btokens?(?:[_ ](?:estimate|used|est))?\W{0,2}[=:≈]\s*([^\s|;)]+)|(?:^|[\s(~≈])(\d[\d,._]*\s?[km]?) tokens\b(/day| per)?`)
	costInText   = regexp.MustCompile(`(?i)\bcost(?:_usd)?\s*[=:]?\s*~?(\$\d[\d.]*\d|\$\d)|\bcost_usd[=:]\s*([\d.]+)`)
)

// findSpend looks for spend in free text, where no field has stated it.
func (r *record) findSpend(text string) {
	if r.hasSpend || !containsAny(text, "oken", "OKEN", "ost") {
		return
	}
	if found := tokensInText.FindStringSubmatch(text); found != nil && found[3] == "" {
		// "Rotated the token: done" is prose, but tokens=lots is a field.
		if value := strings.TrimRight(cmp.Or(found[1], found[2]), ".,"); strings.ContainsAny(value, "0123456789") || strings.Contains(found[0], "=") {
			r.setSpend("tokens", value)
		}
	}
	if found := costInText.FindStringSubmatch(text); found != nil {
		r.setSpend("cost", cmp.Or(found[1], found[2]))
	}
}

// object reads the JSON object that starts at line i, however damaged, and gives the line after it.
func (p *logParser) object(i int) int {
	var text strings.Builder
	end, depth := i, 0
	for ; end < len(p.lines) && (end == i || depth > 0 && !endsObject(p.lines[end], p.lines[i])); end++ {
		content := p.lines[end].Content()
		text.WriteString(content + "\n")
		depth += braces(content)
	}
	r := &record{line: i + 1}
	if !r.readOwn(text.String()) {
		r.readPairs(text.String())
		// The example that the root layout's template comes with, whatever became of its heading.
		r.example = r.example || r.id == "2026-06-09T08:15:00Z" && r.Spend.Tokens == 52000
	}
	p.add(r)
	return end
}

func endsObject(line, first markdown.Line) bool {
	return line.Kind == markdown.Markup || line.Kind == markdown.Heading || line.Indent <= first.Indent && strings.HasPrefix(line.Content(), "{")
}

func braces(line string) (depth int) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"':
			i += len(jsonString(line[i:])) - 1
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	return depth
}

// jsonString gives the string that text starts with, quotes included. The end of the line ends one that is not closed.
func jsonString(text string) string {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"', '\n':
			return text[:i+1]
		case '\\':
			i++
		}
	}
	return text
}

func (r *record) readOwn(text string) bool {
	var line jsonEntry
	if !strings.Contains(text, `"loopbeat":`) || json.Unmarshal([]byte(text), &line) != nil || line.Own.Beat == "" {
		return false
	}
	at, _ := leadingTime(line.RunID)
	r.Entry = line.entry(at)
	return true
}

// readPairs takes each "key": value, valid JSON or not. From nested objects it takes only spend.
func (r *record) readPairs(text string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
		case '"':
			key := jsonString(text[i:])
			i += len(key) - 1
			if rest, isKey := strings.CutPrefix(strings.TrimLeft(text[i+1:], " "), ":"); isKey && depth <= 1 {
				r.set(markdown.Words(key), jsonValue(rest))
			} else if isKey {
				r.setSpend(markdown.Words(key), jsonValue(rest))
			}
		}
	}
}

func jsonValue(text string) string {
	text = strings.TrimLeft(text, " \t\n")
	if !strings.HasPrefix(text, `"`) {
		text = text[:min(len(text), 200)]
		if end := strings.IndexAny(text, "\"}\n"); end >= 0 && text[0] != '{' {
			text = text[:end]
		} else if end = strings.IndexByte(text, '}'); end >= 0 {
			text = text[:end]
		}
		return strings.TrimRight(text, ", ")
	}
	literal := jsonString(text)
	if value, err := strconv.Unquote(literal); err == nil {
		return value
	}
	return strings.Trim(literal, "\"\n")
}
