package render

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/units"
)

// share is between 0 and 1, whatever a record says.
func share(part, whole int64) float64 { return max(0, min(1, float64(part)/float64(max(1, whole)))) }

func amount(key budget.Key, value int64) string {
	if key.IsCost() {
		return cost(budget.MicroUSD(value))
	}
	return brief(value)
}

func cost(amount budget.MicroUSD) string { return money(float64(amount) / float64(budget.Dollar)) }

func money(dollars float64) string {
	switch {
	case dollars >= 999.995:
		return "$" + brief(int64(dollars+0.5))
	case dollars > 0 && dollars < 0.005:
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", dollars)
}

// brief keeps three digits: 950, 84.3k, 1.2M.
func brief(n int64) string {
	value := float64(max(0, n))
	for _, unit := range []string{"", "k", "M", "B", "T"} {
		if value < 999.5 {
			return fmt.Sprintf("%.3g%s", value, unit)
		}
		value /= 1000
	}
	return ">999T"
}

func grouped(n int) string { return budget.Tokens(n).String() }

func counted(n int, noun string) string {
	_, nouns, _ := strings.Cut(Count(n, noun), " ")
	return grouped(n) + " " + nouns
}

func percent(part, whole int) string {
	if part > 0 && part*200 <= whole {
		return "<1%"
	} else if part < whole && (whole-part)*200 <= whole {
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share(int64(part), int64(whole)))
}

// shortDuration shows a duration in at most six columns.
func shortDuration(millis int64) string {
	switch d := (time.Duration(max(0, min(millis, 1e12))) * time.Millisecond).Round(time.Second); {
	case d < time.Minute:
		return units.Millis(max(0, millis))
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < 100*time.Hour:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// cutTo makes text safe for a terminal, on one line of at most so many columns.
func cutTo(text string, columns int) string {
	return cutLine(safetext.Terminal(safetext.OneLine(text)), columns)
}

func cutLine(text string, columns int) string {
	if columnsOf(text) <= columns {
		return text
	}
	runes := []rune(text)
	runes = runes[:min(len(runes), columns)]
	for columnsOf(string(runes)) >= columns {
		runes = runes[:len(runes)-1]
	}
	return string(runes) + "…"
}

// fitted is cutTo, padded to the full width.
func fitted(text string, columns int) string {
	text = cutTo(text, columns)
	return text + strings.Repeat(" ", columns-columnsOf(text))
}

// columnsOf errs on the wide side: a combining mark counts as a column.
func columnsOf(text string) (columns int) {
	for _, r := range text {
		columns++
		if width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
			columns++
		}
	}
	return columns
}
