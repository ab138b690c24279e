package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// Progress is what a beat is doing. The zero Progress means that it has ended.
type Progress struct {
	Phase    string
	Reserved budget.Spend
	Spent    func() budget.Spend // nil before the work starts
}

const (
	spinner    = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	gaugeWidth = 10
	// Frame is how often a progress line changes.
	Frame = 100 * time.Millisecond
)

// Line shows the phase, the beat's time so far and its spend against its reservation.
// It is narrower than the terminal, since a line that wraps cannot be drawn over.
func (p Progress) Line(elapsed time.Duration, style Style) string {
	frames := []rune(spinner)
	line := fmt.Sprintf("%c %s  %s", frames[int(elapsed/Frame)%len(frames)], p.Phase, elapsed.Truncate(time.Second))
	if p.Spent != nil {
		line += "  " + gauge(p.Spent(), p.Reserved)
	}
	runes := []rune(line)
	return style.Faint(string(runes[:min(len(runes), style.Width-1)]))
}

// gauge fills with whichever of dollars and tokens is nearer to its cap.
func gauge(spent, reserved budget.Spend) string {
	share := 0.0
	cost := spent.Cost.String()
	tokens := spent.Tokens.String()
	if reserved.Cost > 0 {
		share = float64(spent.Cost) / float64(reserved.Cost)
		cost += " of " + reserved.Cost.String()
	}
	if reserved.Tokens > 0 {
		share = max(share, float64(spent.Tokens)/float64(reserved.Tokens))
		tokens += " of " + reserved.Tokens.String()
	}
	full := int(min(share, 1)*gaugeWidth + 0.5)
	drawn := strings.Repeat("█", full) + strings.Repeat("░", gaugeWidth-full)
	return fmt.Sprintf("%s %s, %s tokens", drawn, cost, tokens)
}
