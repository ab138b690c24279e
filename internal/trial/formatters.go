package trial

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// Formatters judges the formatters that are not told to leave the loop's files alone.
// One that a check runs on the whole repository is trouble, though the check may pass until the first beat.
func Formatters(clashes []project.FormatClash, checks []verify.Run) (findings []Finding) {
	for _, clash := range clashes {
		onEverything := regexp.MustCompile(`(?m)` + clash.Tool + `.* ['"]?(\.(['"\s]|$)|\*\*)`)
		finding := Finding{
			Status:  Warning,
			Code:    "format_clash",
			Message: clash.Tool + " may read the files that beats write, which need not be in its style",
			Fix:     fmt.Sprintf("Add to %s, each on a line: %s", clash.IgnoreFile, strings.Join(clash.Lines, " ")),
		}
		// A package manager prints the script that it runs.
		at := slices.IndexFunc(checks, func(ran verify.Run) bool {
			return onEverything.MatchString(ran.Command + "\n" + ran.Output)
		})
		if at >= 0 {
			finding.Status = Trouble
			const text = "the check %s runs %s on the files that beats write, so a beat can turn it red"
			finding.Message = fmt.Sprintf(text, checks[at].Name, clash.Tool)
		}
		findings = append(findings, finding)
	}
	return findings
}
