// Package lazy puts off compiling regular expressions, which would otherwise be most of the program's start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern gives a regular expression.
type Pattern func() *regexp.Regexp

// Regexp is regexp.MustCompile on first use.
func Regexp(pattern string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
