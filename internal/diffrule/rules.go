// Package diffrule says what an agent's change may not do: the paths that it may not touch, and what it may not add.
package diffrule

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Rules say what a change may touch and hold.
type Rules struct {
	Deny           []spine.Rule // paths, with gitignore meaning
	Forbidden      []spine.Rule // text, or a /regular expression/, that no added line may hold
	Allow          []string     // lifts the guard on CI, agent and hook settings, and on throw-away keys in tests
	SpineFiles     []string     // beside everything below .loop/
	MaxFiles       int          // 0 is no limit
	MaxFilesSource string       // the file that sets MaxFiles, where that is not max_files in the config
	MaxBytes       int64        // of added lines; 0 is no limit

	// Imported has the paths that agents' rules import, each with the rules files that do. It is guarded like them.
	Imported map[string][]string
}

// Violation is a broken rule. It never holds a secret.
type Violation struct {
	Path    string // empty for a limit on the whole change
	Message string // names the rule and its source
	Slip    bool   // the fault is only that the path is touched, so putting it back undoes all harm
}

// guardedPaths act on later beats or on people's machines, so only Allow opens them.
func guardedPaths() []string {
	const (
		github      = "/.github/ CODEOWNERS"
		sharedRules = "AGENT.md SKILL.md copilot-instructions.md **/.vscode/mcp.json"
		otherAgents = ".cursor/ .cursorrules .windsurf/ .windsurfrules .clinerules .roo/ .continue/ .aider.conf.yml"
		gitHooks    = ".githooks/ .git-hooks/ .husky/ .lefthook/ lefthook.yml .lefthook.yml .pre-commit-config.yaml"
	)
	return slices.Concat(
		strings.Fields(github),
		catalog.GuardedPaths(),
		strings.Fields(sharedRules),
		strings.Fields(otherAgents),
		strings.Fields(gitHooks),
	)
}

// Guarded names what no change may touch beside the denylist, unless Allow opens it.
func (r Rules) Guarded() []string {
	return slices.Concat(guardedPaths(), slices.Sorted(maps.Keys(r.Imported)))
}

// anyFile stands for whatever a folder may hold.
const anyFile = "/\x00"

// judge is Rules made ready to apply.
type judge struct {
	Rules
	secrets              *secret.Set
	deny, guarded, allow patterns
	forbidden            []*regexp.Regexp
	imported             map[string][]string // Imported, by foldPath
}

// Validate reports every pattern that cannot be read, with its source.
func (r Rules) Validate() error {
	_, err := r.compile(nil)
	return err
}

func (r Rules) compile(secrets *secret.Set) (judge, error) {
	j := judge{Rules: r, secrets: secrets, imported: map[string][]string{}}
	for name, importers := range r.Imported {
		j.imported[foldPath(name)] = append(j.imported[foldPath(name)], importers...)
	}
	errs := make([]error, 3)
	j.deny, errs[0] = compilePatterns(r.Deny)
	j.allow, errs[1] = compilePatterns(sourced(r.Allow, "allow_paths"))
	j.guarded, errs[2] = compilePatterns(sourced(guardedPaths(), "built in"))
	for _, rule := range r.Forbidden {
		re, err := compileForbidden(rule)
		j.forbidden = append(j.forbidden, re)
		errs = append(errs, err)
	}
	return j, errors.Join(errs...)
}

func sourced(texts []string, source string) (rules []spine.Rule) {
	for _, text := range texts {
		rules = append(rules, spine.Rule{Text: text, Source: source})
	}
	return rules
}

func compileForbidden(rule spine.Rule) (*regexp.Regexp, error) {
	expr := regexp.QuoteMeta(rule.Text)
	if n := len(rule.Text); n > 2 && rule.Text[0] == '/' && rule.Text[n-1] == '/' {
		expr = rule.Text[1 : n-1]
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		const fix = "correct it, or drop the slashes to mean the text"
		return nil, fmt.Errorf("%s: the forbidden pattern %q cannot be read: %w; %s", rule.Source, rule.Text, err, fix)
	}
	if rule.Text == "" {
		return nil, fmt.Errorf("%s: a forbidden pattern is empty; remove it", rule.Source)
	}
	return re, nil
}

// Paths judges the paths that a plan means to write. A folder or a glob is refused only
// if all of it is; the diff is judged again whatever the plan said.
func (r Rules) Paths(paths []string, secrets *secret.Set) (found []Violation) {
	j, err := r.compile(secrets)
	if err != nil {
		return []Violation{j.violation("", err.Error())}
	}
	for _, given := range paths {
		if why := j.plannedFault(given); why != "" {
			found = append(found, j.violation(given, why))
		}
	}
	return found
}

func (j judge) violation(path, message string) Violation {
	return Violation{Path: j.secrets.Scrub(path), Message: j.secrets.Scrub(message)}
}

func (j judge) plannedFault(given string) string {
	given = strings.ReplaceAll(strings.TrimSpace(given), `\`, "/")
	name := path.Clean(given)
	if outside(name) {
		return "is outside the repository; paths are given from its root"
	}
	for strings.Trim(path.Base(name), "*") == "" {
		name = path.Dir(name)
	}
	if name == "." {
		return ""
	}
	_, excepted := j.deny.below(name, true)
	_, opened := j.allow.below(name, false)
	looksLikeFile := path.Ext(name) != "" && path.Ext(name) != path.Base(name)
	asWholeFolder := !excepted && !opened && !looksLikeFile
	return j.fault(name, asWholeFolder)
}

var absolute = lazy.Regexp(`^(?:/|~/|~$|[A-Za-z]:/|\.\.(?:/|$))`)

func outside(clean string) bool { return absolute().MatchString(clean) }

// fault says why a path may not be touched, or "". A folder is judged with what it may hold.
func (j judge) fault(name string, folder bool) string {
	if why := j.fileFault(name); why != "" || !folder {
		return why
	}
	return j.fileFault(name + anyFile)
}

func (j judge) fileFault(name string) string {
	lower := "/" + strings.ToLower(name) + "/"
	switch {
	case strings.Contains(lower, "/.git/"):
		return "is inside git's own folder, which an agent can never change"
	case strings.HasPrefix(lower, "/.github/workflows/"):
		return "is a workflow, which an agent can never change"
	case strings.HasPrefix(lower, "/.loop/") || j.isSpine(name):
		return "is part of the spine, which an agent can never change"
	}
	if p, ok := j.deny.match(name); ok {
		return denied(p)
	}
	if p, ok := j.guarded.match(name); ok {
		if _, allowed := j.allow.match(name); !allowed {
			const fix = "name it in allow_paths to let the loop change it"
			return fmt.Sprintf("is a setting for CI, agents or git hooks (%s); %s", p.Text, fix)
		}
	}
	if rules := j.guardedImporter(name); rules != "" {
		const fix = "name it in allow_paths to let the loop change it"
		return fmt.Sprintf("is imported by %s, so it is part of the agents' rules; %s", rules, fix)
	}
	return ""
}

// guardedImporter names a rules file that imports a path, unless Allow opens the path or every such file.
func (j judge) guardedImporter(name string) string {
	if _, allowed := j.allow.match(name); allowed {
		return ""
	}
	for _, rules := range j.imported[foldPath(name)] {
		if _, allowed := j.allow.match(rules); !allowed {
			return rules
		}
	}
	return ""
}

// foldPath ignores letter case and Unicode normalisation, as patterns do.
func foldPath(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func denied(p pattern) string { return fmt.Sprintf("is denied by %q (%s)", p.Text, p.Source) }

// isSpine tries the two cases in which spine files are named: state.md and STATE.md.
func (j judge) isSpine(name string) bool {
	lower := strings.ToLower(name)
	ext := path.Ext(lower)
	upper := strings.ToUpper(strings.TrimSuffix(lower, ext)) + ext
	return slices.ContainsFunc(j.SpineFiles, func(owned string) bool {
		return strings.EqualFold(owned, name) || strings.EqualFold(owned, lower) || strings.EqualFold(owned, upper)
	})
}
