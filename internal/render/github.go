package render

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Links makes addresses of the spine's files on GitHub.
type Links struct{ Repository, Branch string }

// To gives a file's address.
func (l Links) To(path string) string {
	return l.Repository + "/blob/" + escapePath(l.Branch+"/"+path)
}

// escapePath makes a path fit in the address of a Markdown link.
func escapePath(path string) string {
	return strings.NewReplacer("(", "%28", ")", "%29").Replace((&url.URL{Path: path}).EscapedPath())
}

const (
	longestSummary = 4000
	longestList    = 30
)

// summary gives the agent's own words.
func summary(trace spine.Trace) string {
	return safetext.Markdown(textfile.Cut(trace.Summary, longestSummary))
}

func quotedSummary(trace spine.Trace) string {
	return "> " + strings.ReplaceAll(summary(trace), "\n", "\n> ")
}

// tableRow joins cells that are Markdown already.
func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func bullets(prefix string, entries []string, show func(string) string) string {
	var list strings.Builder
	for _, entry := range entries[:min(len(entries), longestList)] {
		list.WriteString(prefix + "- " + show(textfile.Cut(entry, 500)) + "\n")
	}
	if more := len(entries) - longestList; more > 0 {
		fmt.Fprintf(&list, "%s- and %d more, in the trace\n", prefix, more)
	}
	return list.String()
}
