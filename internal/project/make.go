package project

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var makeRule = lazy.Regexp(`(?m)^([\w -]+?) *::?(?:[^=:]|$)`)

func (p project) makeTarget() string {
	var targets []string
	for _, rule := range makeRule().FindAllStringSubmatch(p.text("GNUmakefile", "makefile", "Makefile"), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return target
		}
	}
	return ""
}
