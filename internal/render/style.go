package render

import "github.com/loopbeat/loopbeat/spine"

// Style is what an output can show. The zero Style is a pipe: plain text of any width.
// Colour goes on last, around text that is already safe for a terminal.
type Style struct {
	Width  int // in columns
	Colour bool
}

// Bold marks a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint marks what matters less.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Good marks a success.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Warn marks what needs a look.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Bad marks a failure.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Outcome gives a text the colour of an outcome.
func (s Style) Outcome(outcome spine.Outcome, text string) string {
	switch outcome {
	case spine.Proposed, spine.Reported:
		return s.Good(text)
	case spine.Failed, spine.Unsafe:
		return s.Bad(text)
	case spine.Idle:
		return s.Faint(text)
	}
	return s.Warn(text)
}

func (s Style) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
