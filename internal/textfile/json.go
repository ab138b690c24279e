package textfile

import (
	"path"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var jsonStart = lazy.Regexp(`^\s*(?:\[\s*)?\{\s*"`)

// IsJSON reports whether a file is meant as JSON, by its name or by how its text starts. It need not be valid.
func IsJSON(name, text string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".json" || ext == ".jsonl" || jsonStart().MatchString(text)
}
