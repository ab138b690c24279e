// Package figures finds amounts such as "100k", "$5" and "30 minutes" in prose.
package figures

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// Figure is a number in a text, with the words on either side as far as its neighbours.
type Figure struct {
	Text, Before, After string
	negative            bool
}

// compoundTime is a length of time in two units, such as "1h30m", which is one figure.
const compoundTime = `\d+ ?(?:h|hrs?|hours?) ?\d+ ?(?:m|mins?|minutes?)\b|` +
	`\d+ ?(?:m|mins?|minutes?) ?\d+ ?(?:s|secs?|seconds?)\b`

const (
	currency   = `[$€£¥]? ?`
	digits     = `\d(?:[\d,._'’]*\d)?`
	thousands  = `(?:[ \x{a0}\x{202f}\x{2009}]\d{3}\b)*` // groups that are set apart by spaces
	exponent   = `(?:e\+?\d+)?`
	multiplier = `(?: ?(?:k\b|m\b|million\b|thousand\b|mio\b|万|千))?`

	dateOrClock      = `\d{4}-\d\d-\d\d\S*|\b\d\d?:\d\d\b`
	percentage       = `\d+(?:\.\d+)? ?%`
	nameOrIssue      = `\b[a-z]+\d+\b|#\d+`
	periodWithDigits = `\b24 ?h(?:ours)?\b|1[日回]`
)

var (
	figurePattern = lazy.Regexp(`(?i) ?(?:` + compoundTime + `)|` + currency + digits + thousands + exponent + multiplier)
	notFigures    = lazy.Regexp(`(?i)` + dateOrClock + `|` + percentage + `|` + nameOrIssue + `|` + periodWithDigits)
	minusSign     = lazy.Regexp(`(?:^|[:=]\W*?)-[$\d]$`)
	remarks       = lazy.Regexp(`[(（][^()（）]*\d[^()（）]*[)）]`)
	multipliers   = strings.NewReplacer("million", "m", "mio", "m", "thousand", "k", "千", "k", "'", ",", "’", ",")
)

// In leaves out remarks in brackets, what is struck out, percentages, dates and names such as L1.
func In(text string) (figures []Figure) {
	text = WithoutRemarks(WithoutStruckOut(text))
	text = notFigures().ReplaceAllStringFunc(text, func(match string) string {
		periods := map[string]string{"24h": "day", "24hours": "day", "1日": "每日", "1回": "每次"}
		return periods[strings.ReplaceAll(match, " ", "")]
	})
	end := 0
	for i, at := range figurePattern().FindAllStringIndex(text, -1) {
		figure := Figure{Text: strings.TrimSpace(text[at[0]:at[1]]), Before: text[end:at[0]], After: text[at[1]:]}
		figures = append(figures, figure)
		if i > 0 {
			figures[i-1].After = figures[i].Before
		} else {
			figures[0].negative = minusSign().MatchString(text[:at[0]+1])
		}
		end = at[1]
	}
	return figures
}

var (
	timeUnit   = lazy.Regexp(`\b(?:(h|hrs?|hours?)|(m|mins?|minutes?|minuten)|s|secs?|seconds?)\b|(小时|時間)|(分)|秒`)
	misreading = lazy.Regexp(`^(?:[a-z]{1,2}\b|[a-z]*\d|\s*(?:€|£|¥|eur|gbp|cents?\b|billion|b\b|亿|億))`)
)

// Value reads the figure in the unit of a cap. The label may say whether a time is in minutes.
func (f Figure) Value(key budget.Key, label string) (int64, error) {
	text := multipliers.Replace(strings.ToLower(f.Text))
	after := strings.ToLower(f.After)
	if key == budget.RunSeconds {
		return seconds(text, after, label)
	}
	if f.negative {
		return key.Parse("-" + f.Text)
	}
	if misreading().MatchString(after) {
		return key.Parse(f.Text + strings.TrimRight(f.After, " *`"))
	}
	if myriads, found := strings.CutSuffix(text, "万"); found {
		value, err := key.Parse(strings.TrimSpace(myriads) + "k")
		return value * 10, err
	}
	return key.Parse(text)
}

// seconds takes the unit from the figure, or else from the words after it, or else from the label.
func seconds(text, after, label string) (int64, error) {
	stated := strings.TrimSpace(text + after)
	switch unit := timeUnit().FindStringSubmatch(markdown.Words(after + " " + label)); {
	case strings.ContainsAny(text, "hms"):
	case unit == nil:
		return 0, fmt.Errorf("cannot read %q as a length of time; write it like 30 minutes", stated)
	case unit[1]+unit[3] != "":
		text += "h"
	case unit[2]+unit[4] != "":
		text += "m"
	}
	return budget.RunSeconds.Parse(text)
}

// IsRough reports whether the figure is marked as an estimate.
func (f Figure) IsRough() bool {
	return strings.HasSuffix(f.Before, "~") || strings.HasSuffix(f.Before, "≈")
}

// IsRange reports whether the text between two figures makes them the ends of a range.
func IsRange(between string) bool {
	return slices.Contains([]string{"-", "–", "~", "/", "to"}, strings.TrimSpace(between))
}

var struckOut = lazy.Regexp(`~~[^~]+~~`)

// WithoutStruckOut puts a space in place of what is struck out.
func WithoutStruckOut(text string) string { return struckOut().ReplaceAllString(text, " ") }

// WithoutRemarks puts a space in place of each remark in brackets that holds a digit.
func WithoutRemarks(text string) string { return remarks().ReplaceAllString(text, " ") }
