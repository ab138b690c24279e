package safetext

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Unverified leads the message of a commit that is kept, but not proved.
const Unverified = "[unverified] "

const longestCommitBody = 4000

// CommitMessage is the message of an item's commit.
func CommitMessage(id, title, summary string) string {
	message := Title(title, 72) + "\n\n"
	if summary != "" {
		message += Inert(textfile.Cut(strings.TrimSpace(summary), longestCommitBody)) + "\n\n"
	}
	return message + "Loopbeat-Item: " + Title(id, 100)
}
