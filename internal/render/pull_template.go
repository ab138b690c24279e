package render

import (
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/safetext"
)

// part is a heading and the blocks up to the next one. A document's first part has no heading.
type part struct {
	heading safetext.Block
	blocks  []safetext.Block
}

func partsOf(markdown string) []part {
	parts := []part{{}}
	for _, block := range safetext.Blocks(markdown) {
		last := &parts[len(parts)-1]
		switch {
		case block.Heading > 0:
			parts = append(parts, part{heading: block})
		case block.IsClosed():
			last.blocks = append(last.blocks, block)
		}
	}
	return parts
}

// name is the heading's words, however they are marked up.
func (s part) name() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, safetext.Visible(s.heading.Text))
}

func (s part) whole() []safetext.Block {
	if s.heading.Text == "" {
		return s.blocks
	}
	return slices.Concat([]safetext.Block{s.heading}, s.blocks)
}

var (
	// An agent's boxes have been escaped.
	checkBox       = lazy.Regexp(`(?m)^[\s>]*(?:[-*+]|\d+[.)])\s+\\?\[[ xX]\\?\]`)
	asksForSummary = lazy.Regexp(`^(?:pr|pullrequest)?(?:summary|descri|overview|what(?:does|this|and|changed|$)|` +
		`(?:proposed)?changes|motivation|purpose)`)
)

func hasBoxes(block safetext.Block) bool {
	return checkBox().MatchString(block.Text) && !strings.HasPrefix(block.Text, "```")
}

// fillTemplate puts each section of an agent's description under the template's heading of that name.
// What the agent did not answer stays as the template has it. So does every box: those are a person's to tick.
func fillTemplate(template, description string) string {
	// A placeholder such as "Fixes #123" would close that issue.
	asked := partsOf(safetext.WithoutClosing(template))
	answers := make([][]safetext.Block, len(asked))
	var opening []safetext.Block
	current := &opening // a heading of the agent's own stays with what is before it
	for _, said := range partsOf(description) {
		name := said.name()
		at := slices.IndexFunc(asked, func(s part) bool { return s.name() == name })
		if at > 0 {
			current = &answers[at]
			*current = append(*current, said.blocks...)
		} else {
			*current = append(*current, said.whole()...)
		}
	}
	if len(asked) > 1 && len(answers[1]) == 0 && asksForSummary().MatchString(asked[1].name()) {
		answers[1] = opening
		opening = nil
	}

	filled := opening
	for i, s := range asked {
		filled = append(filled, s.answeredWith(answers[i]).whole()...)
	}
	return safetext.Join(filled)
}

// answeredWith replaces a section's hints and placeholders with an answer.
func (s part) answeredWith(answer []safetext.Block) part {
	boxes := slices.DeleteFunc(slices.Clone(s.blocks), func(block safetext.Block) bool { return !hasBoxes(block) })
	if len(boxes) > 0 {
		answer = slices.DeleteFunc(answer, hasBoxes)
	}
	if len(answer) > 0 {
		s.blocks = slices.Concat(answer, boxes)
	}
	return s
}
