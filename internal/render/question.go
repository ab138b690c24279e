package render

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

// afterReply tells how not to wait, since only a command wakes the workflow and the schedule is hours apart.
const afterReply = ", and the agent tries again with your words at the next beat. " +
	"Begin with `/loop retry` to start that beat now."

// Question is the comment that asks a person about an item, on the item's own issue or pull request.
func Question(record spine.Record, links Links) string {
	lead := "**I am blocked on this.**"
	next := "Reply here" + afterReply
	if record.Status == spine.Paused {
		lead = "**This needs your approval.**"
		next = "Comment `/loop approve` to go on, or `/loop` and what to change."
	}
	return lead + "\n\n" + safetext.Markdown(capitalised(record.Question.Text)) + "\n\n" +
		questionDetails(record, links) + next + "\n"
}

func capitalised(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// questionDetails shows the failing output, and links to the item's plan, branch and run.
func questionDetails(record spine.Record, links Links) string {
	question := record.Question
	if question == nil {
		return ""
	}
	text := ""
	if output := strings.TrimSpace(question.Output); output != "" {
		text += safetext.CodeBlock(output, "text") + "\n\n"
	}
	var places []string
	kept := record.Checkpoint
	if kept != nil && kept.Plan != "" {
		places = append(places, "[Read the plan]("+links.To(kept.Plan)+")")
	}
	if kept != nil && kept.Branch != "" {
		places = append(places, "[The work so far]("+links.Repository+"/tree/"+escapePath(kept.Branch)+")")
	}
	if question.Run != 0 {
		places = append(places, fmt.Sprintf("[The run](%s/actions/runs/%d)", links.Repository, question.Run))
	}
	if len(places) == 0 {
		return text
	}
	return text + strings.Join(places, " · ") + "\n\n"
}
