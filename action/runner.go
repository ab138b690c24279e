package action

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// runner is the whole protocol of GitHub's runner: inputs, commands, outputs and the step summary.
type runner struct {
	environ []string
	log     io.Writer
}

func (r runner) getenv(name string) string { return proc.Getenv(r.environ, name) }

// input also reads the name with underscores, since some shells drop variables with hyphens.
func (r runner) input(name string) string {
	name = "INPUT_" + strings.ToUpper(name)
	if value := strings.TrimSpace(r.getenv(name)); value != "" {
		return value
	}
	return strings.TrimSpace(r.getenv(strings.ReplaceAll(name, "-", "_")))
}

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (r runner) mask(value string) {
	if strings.TrimSpace(value) != "" {
		fmt.Fprintf(r.log, "::add-mask::%s\n", escapeData.Replace(value))
	}
}

func (r runner) annotate(p spine.Problem) {
	properties := "title=loopbeat"
	if p.File != "" {
		properties += fmt.Sprintf(",file=%s,line=%d", escapeProperty.Replace(p.File), max(1, p.Line))
	}
	fmt.Fprintf(r.log, "::%s %s::%s\n", p.Severity, properties, escapeData.Replace(p.String()))
}

// output has no escaping to rely on, so its delimiter is one that no value can foresee.
func (r runner) output(name, value string) error {
	delimiter := "loopbeat_" + rand.Text()
	return r.appendTo("GITHUB_OUTPUT", fmt.Sprintf("%s<<%s\n%s\n%s\n", name, delimiter, value, delimiter))
}

// largestSummary is below the size at which the runner drops a summary whole.
const largestSummary = 1000 << 10

func (r runner) summary(markdown string) error {
	return r.appendTo("GITHUB_STEP_SUMMARY", textfile.Head(markdown, largestSummary))
}

func (r runner) appendTo(variable, text string) error {
	if r.getenv(variable) == "" {
		return nil
	}
	file, err := os.OpenFile(r.getenv(variable), os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("write %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
