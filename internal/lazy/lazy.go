// Package lazy puts off compiling regular expressions, which would otherwise be most of the program's start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp is regexp.MustCompile on first use.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
