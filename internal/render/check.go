package render

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Check is a verdict on one commit.
type Check struct {
	Head      string `json:"head"`
	MergeBase string `json:"merge_base"`
	audit.Verdict
}

func (c Check) problems(severity spine.Severity) (lines []string) {
	for _, problem := range c.Problems {
		if problem.Severity == severity {
			lines = append(lines, problem.String())
		}
	}
	return lines
}

func (c Check) differences(loosening bool) (lines []string) {
	for _, difference := range c.Differences {
		if difference.Loosens == loosening {
			lines = append(lines, difference.Text)
		}
	}
	return lines
}

// Headline is the verdict in a few words, none of them the change's own.
func (c Check) Headline() string {
	if c.Quiet() {
		return "The spine is untouched"
	}
	text := "No faults"
	if !c.Passed {
		text = Count(len(c.problems(spine.Error)), "fault")
	}
	if len(c.Differences) > 0 {
		text += "; " + Count(len(c.Differences), "change") + " to the spine"
	}
	if loose := len(c.differences(true)); loose > 0 {
		text += fmt.Sprintf(", %d loosening it", loose)
	}
	return text
}

// String gives a line for each finding, and then the headline.
func (c Check) String() string {
	var text strings.Builder
	list := func(label string, lines []string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%-8s %s\n", label, safetext.OneLine(line))
		}
	}
	list("fault", c.problems(spine.Error))
	list("warning", c.problems(spine.Warning))
	list("loosens", c.differences(true))
	list("change", c.differences(false))
	return safetext.Terminal(text.String()) + c.Headline() + ".\n"
}

// Markdown is the comment and the step summary.
func (c Check) Markdown() string {
	text := "### loopbeat/spine\n\n" + c.Headline() + ".\n\n" +
		findings("Faults", c.problems(spine.Error)) + findings("Loosens", c.differences(true)) +
		findings("Warnings", c.problems(spine.Warning)) + findings("Changes", c.differences(false))
	return text + "<sub>Checked at " + c.Head + ".</sub>\n"
}

// findings is short enough that four lists of them fit in a comment.
func findings(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	const room = 15_000
	list := "**" + title + "**\n\n"
	for i, line := range lines {
		entry := "- " + safetext.Inline(textfile.Cut(line, 500)) + "\n"
		if len(list)+len(entry) > room {
			return list + fmt.Sprintf("- and %d more, in the job's log\n\n", len(lines)-i)
		}
		list += entry
	}
	return list + "\n"
}
