package render

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/spine"
)

func TestAHugeCheckFitsInACommentAndStaysText(t *testing.T) {
	var check Check
	text := "x\n::error::@someone " + strings.Repeat("<é", 400)
	for range 500 {
		check.Problems = append(check.Problems, spine.Problem{File: text, Severity: spine.Error}, spine.Problem{Message: text, Severity: spine.Warning})
		check.Differences = append(check.Differences, audit.Difference{Text: text}, audit.Difference{Text: text, Loosens: true})
	}
	comment := check.Markdown()
	if len(comment) > 65_000 || !utf8.ValidString(comment) || strings.Count(comment, "more, in the job's log") != 4 {
		t.Errorf("got %d bytes, ending %q", len(comment), comment[len(comment)-200:])
	}
	if strings.Contains(comment, "@someone") || strings.Contains(comment, "é<") {
		t.Error("the comment has a mention or a tag")
	}
	if log := check.String(); strings.Contains(log, "\n::") || strings.Count(log, "\n") != 2001 {
		t.Errorf("want a line for each of 2,000 findings and a headline; got %d", strings.Count(log, "\n"))
	}
}
