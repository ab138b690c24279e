package engine

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Guidance is a repository's rules and skills. Each CLI loads only its own kind
// from its own places, so the prompt carries them to all alike.
type Guidance struct {
	Rules  []Document
	Skills []Document // those that the loop names, in full
	Others []Document // rules of subfolders, and the other skills with their descriptions

	// Imported has each path that rules import with @path, and the rules files that lead to it.
	Imported map[string][]string
}

// Document is a file and what the prompt shows of it.
type Document struct{ Path, Text string }

const (
	largestDocument = 64 << 10
	mostOthers      = 100
)

var (
	// rulesName matches the name of any engine's rules file.
	rulesName = "(" + strings.ReplaceAll(strings.Join(catalog.RulesFiles(), "|"), ".", `\.`) + ")"
	rootRules = lazy.Regexp(
		`(?i)^((\.claude/)?` + rulesName + `|\.claude/rules/.*\.md|\.github/copilot-instructions\.md)$`)
	nestedRules = lazy.Regexp(`(?i)/` + rulesName + `$`)
	skillFile   = lazy.Regexp(`(?i)(^|/)skill\.md$`)
	frontMatter = lazy.Regexp(`(?s)\A---\n(.*?)\n---`)
)

// IsRules reports whether a path is that of a rules file, for the repository or for one folder.
func IsRules(name string) bool {
	return rootRules().MatchString(name) || nestedRules().MatchString(name)
}

// FindGuidance reads the rules and skills in a tree. A named skill that is not there is an error.
func FindGuidance(tree fs.FS, named []string) (Guidance, error) {
	var guidance Guidance
	var skills []string
	var rules, folderRules []Document
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && isSkippedFolder(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
		case rootRules().MatchString(name):
			rules = append(rules, read(tree, name))
		case nestedRules().MatchString(name):
			folderRules = append(folderRules, read(tree, name))
			guidance.Others = append(guidance.Others, Document{name, "rules for " + path.Dir(name) + "/"})
		case skillFile().MatchString(name):
			skills = append(skills, guidance.addSkill(read(tree, name), named))
		}
		return nil
	})
	if err != nil {
		return Guidance{}, fmt.Errorf("read the rules and skills: %w", err)
	}
	imports := importer{tree: tree, guidance: &guidance}
	for _, document := range rules {
		guidance.addRules(document)
	}
	for _, document := range rules {
		imports.follow(document, true)
	}
	for _, document := range folderRules {
		imports.follow(document, false)
	}
	guidance.Others = guidance.Others[:min(len(guidance.Others), mostOthers)]
	for _, name := range named {
		if !slices.Contains(skills, name) {
			return Guidance{}, unknownSkill(name, skills)
		}
	}
	return guidance, nil
}

func isSkippedFolder(name string) bool {
	return slices.Contains([]string{"node_modules", "vendor", "testdata", ".loop", ".git"}, name)
}

func unknownSkill(name string, skills []string) error {
	if len(skills) == 0 {
		return fmt.Errorf("unknown skill %q; the repository has no SKILL.md, so add one or remove the name", name)
	}
	return fmt.Errorf("unknown skill %q; use one of %s", name, strings.Join(skills, ", "))
}

// read gives no text for a file that cannot be read, such as a link that leads nowhere.
func read(tree fs.FS, name string) Document {
	raw, _ := fs.ReadFile(tree, name)
	text := strings.TrimSpace(textfile.Decode(raw))
	if len(text) > largestDocument {
		text = text[:largestDocument] + "\n\n(Cut here. Read the rest in " + name + ".)"
	}
	return Document{name, text}
}

// addRules skips a copy: CLAUDE.md is often a link to AGENTS.md.
func (g *Guidance) addRules(rules Document) {
	isCopy := slices.ContainsFunc(g.Rules, func(other Document) bool { return other.Text == rules.Text })
	if rules.Text != "" && !isCopy {
		g.Rules = append(g.Rules, rules)
	}
}

// addSkill gives the skill's name: the one that the loop knows it by, else its own, else its folder's.
func (g *Guidance) addSkill(skill Document, named []string) string {
	names := []string{field(skill.Text, "name"), path.Base(path.Dir(skill.Path))}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	for _, name := range names {
		if slices.Contains(named, name) {
			g.Skills = append(g.Skills, skill)
			return name
		}
	}
	g.Others = append(g.Others, Document{skill.Path, field(skill.Text, "description")})
	return names[0]
}

// field reads one key of the front matter by line, since descriptions are often not valid YAML.
func field(text, key string) string {
	entry := regexp.MustCompile(`(?m)^` + key + `:[ >|-]*(.*(?:\n +.*)*)`)
	found := entry.FindStringSubmatch(frontMatter().FindString(text))
	if found == nil {
		return ""
	}
	return strings.Trim(strings.Join(strings.Fields(found[1]), " "), `"'`)
}
