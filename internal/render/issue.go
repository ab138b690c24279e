package render

import (
	"fmt"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

var nextSteps = lazy.Regexp(`(?s) (The plan is in|The work is on the branch|To go on:|To try again:) .*?(”?)$`)

func withoutNextSteps(title string) string { return nextSteps().ReplaceAllString(title, "$2") }

// IssueTitle is the title of an inbox entry's issue. The loop's instructions are left to the body.
func IssueTitle(entry spine.Item) string {
	if entry.ByLoop {
		entry.Title = withoutNextSteps(entry.Title)
	}
	if id := spine.LeadingID(entry.Text); id != "" {
		return safetext.Title(id+": "+entry.Title, 120)
	}
	return safetext.Title(entry.Title, 120)
}

// IssueBody is the text of an inbox entry's issue. asked is the item that the entry asks about, if any.
func IssueBody(entry spine.Item, asked spine.Record, statePath string, links Links) string {
	text := entry.Text
	if entry.ByLoop { // The question stands by itself.
		text = nextSteps().ReplaceAllString(text, "\n\n$0")
	}
	text = safetext.Markdown(text) + "\n\n" + questionDetails(asked, links)
	if asked.Status == spine.Blocked {
		text += "Or reply here" + afterReply + "\n\n"
	}
	return fmt.Sprintf("%s<sub>This mirrors an entry under High Priority in [%s](%s). "+
		"Closing it only ticks the entry.</sub>\n",
		text, safetext.Inline(statePath), links.To(statePath))
}

// Reply is an answer in a comment, such as an agent's report on an issue.
func Reply(text string) string {
	if text == "" {
		return ""
	}
	return safetext.Markdown(text) + "\n\n"
}
