package runlog

import (
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

var leadingClock = lazy.Regexp("^[\\[(*_`]*(\\d\\d?:\\d\\d.{0,20})")

// clock gives the time of day that a text starts with, on the date of the heading above it.
func (p *parser) clock(text string) (time.Time, bool) {
	if !strings.ContainsAny(text[:min(len(text), 4)], "0123456789") || p.heading.At.IsZero() {
		return time.Time{}, false
	}
	found := leadingClock().FindStringSubmatch(text)
	if found == nil {
		return time.Time{}, false
	}
	// A zone is not applied if it would move the run out of the day that it is listed under.
	at, timed := timetext.Leading(p.heading.At.Format("2006-01-02 ") + found[1])
	if at.Before(p.heading.At) {
		at = p.heading.At
	}
	return at, timed
}

// underHeading gives a line to the heading's entry. Tokens that are stated a second time are another run's.
func (p *parser) underHeading(line markdown.Line, label, value string) {
	r := p.heading
	content := line.Content()
	again := label != "" && label == r.spendLabel
	mayListRuns := r.day && r.spendLabel == "" && line.Indent < 2
	if again || mayListRuns && isRunOfDay(label, content) {
		next := p.add(&record{line: line.Number, level: r.level})
		if again {
			// Which of the two a loop's name belongs to is unknown, so both count toward every loop.
			next.parent = r.parent
			next.unnamed = true
			r.unnamed = r.Beat == ""
			p.heading = next
		}
		r = next
	}
	p.listing = strings.HasPrefix(label, "artifacts") && value == ""
	if !r.set(label, value) {
		r.findSpend(content)
	}
}

// isRunOfDay recognises a line such as "triage: 40k tokens", which is neither a field nor the day's total.
func isRunOfDay(label, content string) bool {
	return !isKnownField(label) && spendSaid(content).Spend.Tokens > 0 && !plaintext.IsTotal(markdown.Words(content))
}

// keyBlock is an entry that is written as "key: value" lines, as in YAML.
type keyBlock struct {
	entry  *record
	column int // of its keys
	keys   []string
}

// field takes a line of a block, and reports whether it was one. A key that comes again starts the next entry.
func (p *parser) field(line markdown.Line, label, value string) bool {
	value, _, _ = strings.Cut(value, " #")
	value = strings.Trim(value, `"', `)
	if value == "" || !isKnownField(label) || line.Kind == markdown.Quote {
		return false
	}
	column := len(line.Shown) - len(strings.TrimLeft(line.Shown, "-*+ \t"))
	if p.block.endsBefore(column, label) {
		if p.block.entry == nil && p.heading == nil && plaintext.IsTotal(label) {
			return true
		}
		p.block = keyBlock{entry: p.add(&record{line: line.Number, ifSpent: true}), column: column}
	}
	r := p.block.entry
	if column > p.block.column {
		r.setSpend(label, value)
		return true
	}
	r.set(label, value)
	r.ifSpent = r.id == ""
	p.block.keys = append(p.block.keys, label)
	return true
}

// withoutGroups leaves out each heading that says no more than the entries under it do.
func withoutGroups(runs []*record) []*record {
	under := map[*record]budget.Spend{}
	for _, r := range slices.Backward(runs) {
		if r.parent != nil {
			under[r.parent] = under[r.parent].Plus(r.Spend).Plus(under[r])
		}
	}
	return slices.DeleteFunc(runs, func(r *record) bool {
		sum, groups := under[r]
		isSum := r.day && (r.spendLabel == "" || strings.HasPrefix(r.spendLabel, "total")) && r.parts == 0 &&
			r.unreadable == "" && r.Spend.Tokens <= sum.Tokens && r.Spend.Cost <= sum.Cost
		return groups && r.Beat == "" && r.Status == "" && (!r.hasSpend || isSum)
	})
}

func isKnownField(label string) bool { return label != "" && new(record).set(label, "") }

// endsBefore reports whether a key starts the next entry: it stands further left, or the block has it already.
func (b keyBlock) endsBefore(column int, label string) bool {
	if b.entry == nil || column < b.column {
		return true
	}
	return column == b.column && slices.Contains(b.keys, label)
}
