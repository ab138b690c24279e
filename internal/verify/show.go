package verify

import (
	"fmt"
	"strings"
)

// Show gives the command and its output, for a prompt.
func (r Run) Show() string {
	text := fmt.Sprintf("$ %s\n%s", r.Command, strings.TrimSpace(r.Output))
	if r.ExitCode == noExitCode {
		return text
	}
	return fmt.Sprintf("%s\n(exit %d)", text, r.ExitCode)
}

// ChangedFiles names the first few of the files that the command changed, and counts the others.
func (r Run) ChangedFiles() string {
	const most = 3
	if len(r.Changed) <= most {
		return strings.Join(r.Changed, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(r.Changed[:most], ", "), len(r.Changed)-most)
}
