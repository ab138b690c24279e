package spine

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
)

// Severity says whether a problem stops a beat.
type Severity string

// An Error stops a beat before any spend; a Warning is only shown.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is something wrong in a file. Its message reads "what is wrong; how to fix it".
type Problem struct {
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	Loop     string   `json:"-"` // the loop that it is about, or "" if it is not about one loop
}

// String gives "file:line: message", without the parts that are unknown.
func (p Problem) String() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is a list of problems, and an error that shows one a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err gives the problems that stop a beat, or nil if there are none.
func (ps Problems) Err() error {
	var errs Problems
	for _, p := range ps {
		if p.Severity == Error {
			errs = append(errs, p)
		}
	}
	if errs == nil {
		return nil
	}
	return errs
}

var yamlPosition = lazy.Regexp(`line (\d+): (.*)`)

// YAMLProblem turns an error of the YAML library into a located problem.
func YAMLProblem(file string, err error) Problem {
	line := 1
	what := strings.TrimPrefix(err.Error(), "yaml: ")
	if found := yamlPosition().FindStringSubmatch(what); found != nil {
		line, _ = strconv.Atoi(found[1])
		what = found[2]
	}
	fix := "check the indentation, colons and quotes around this line"
	if strings.Contains(what, "already defined") {
		fix = "keep one of the two"
	}
	return errorAt(file, line, "invalid_yaml", "not valid YAML: "+what+"; "+fix)
}

// Nearest gives the choice that word is most likely a slip for, or "" if none is close.
func Nearest(word string, choices []string) string {
	word = strings.ToLower(word)
	nearest := ""
	least := len(word)/4 + 2
	if len(word) > 3 {
		least = max(least, 3)
	}
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(choice)); distance < least {
			nearest = choice
			least = distance
		}
	}
	return nearest
}

// problemsOf converts what the packages below this one report.
func problemsOf(found ...diag.Problem) (problems Problems) {
	for _, p := range found {
		problem := warningAt(p.File, p.Line, p.Code, p.Message)
		if p.IsError {
			problem.Severity = Error
		}
		problems = append(problems, problem)
	}
	return problems
}
