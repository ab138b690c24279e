package handoff

import "github.com/loopbeat/loopbeat/internal/safetext"

// CommitMessage is the message of a commit of the ticket's work. author is written "Name <address>".
func (t Ticket) CommitMessage(title, summary, author string) string {
	if t.Conventions.Template != "" {
		summary = safetext.Opening(summary) // The rest answers the template, and is for the pull request.
	}
	message := safetext.CommitMessage(t.Item.ID, title, summary)
	if t.Loop.Commits.SignOff {
		message += "\nSigned-off-by: " + author
	}
	return message
}
