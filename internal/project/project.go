// Package project tells from a project's files and its own workflows how it is set up and checked.
package project

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Command is a named shell command.
type Command struct{ Name, Run string }

// Conventions say how a project is built and checked.
type Conventions struct {
	ProjectType string    // such as "go", or "go, node"
	TaskRunner  string    // such as "make" or "npm"
	Tools       []string  // commands that install package managers and linters below HOME; they run before Setup
	Setup       []string  // commands that install the project's dependencies
	Fix         []string  // commands that rewrite files
	Verify      []Command // each can run in a fresh checkout, after Setup
	FullHistory bool      // the build reads tags or earlier commits

	Toolchains     []Toolchain
	SystemPackages []string // what CI installs with apt-get for its tests
	Formatters     []string // the tools that judge Markdown, YAML or JSON too, and so a loop's own files
	Notes          []string // what CI does that these conventions leave out, for a person to decide
}

// project is one folder of a repository, and what the repository's CI does there.
type project struct {
	folder
	root folder
	ci   ci

	// makeTests is true where a target of the Makefile was taken as the project's tests.
	makeTests bool
}

// ecosystems each give conventions with no ProjectType for a folder that is not theirs.
var ecosystems = []func(project) Conventions{
	project.golang, project.node, project.python, project.rust, project.java, project.ruby, project.dotnet, project.php,
}

// Detect finds a repository's conventions. docs/setup.md has the rules.
func Detect(files fs.FS) Conventions {
	root := folder{files}
	workflows := readWorkflows(root)
	top := project{folder: root, root: root, ci: workflows.in(".")}
	all := top.conventions(nil)
	atRoot := all.types()
	for _, dir := range subprojects(root, workflows, len(all.Verify) > 0) {
		p := project{folder: root.sub(dir), root: root, ci: workflows.in(dir)}
		all.merge(p.conventions(atRoot).inFolder(dir), path.Base(dir))
	}
	top.addPreCommit(&all)
	all.Formatters = appendNew(all.Formatters, workflows.textLinters()...)
	all.FullHistory = all.FullHistory || workflows.needsHistory()
	all.SystemPackages = workflows.systemPackages()
	all.Notes = appendNew(all.Notes, workflows.notes()...)
	return all
}

// conventions gives those of one folder. It passes over the ecosystems that the repository's root covers:
// their own workspaces reach into folders, while a Go module ends where another begins.
func (p project) conventions(atRoot []string) (all Conventions) {
	targets := p.makeChecks()
	p.ci = p.ci.coveredBy(targets)
	p.makeTests = slices.ContainsFunc(targets, p.isTestTarget)
	for _, detect := range ecosystems {
		found := detect(p)
		isCovered := slices.Contains(atRoot, found.ProjectType) && found.ProjectType != "go"
		if found.ProjectType != "" && !isCovered {
			all.merge(found, found.ProjectType)
		}
	}
	p.addMake(&all, targets)
	return all
}

const mostSubprojects = 8

var asideFolder = lazy.Regexp(`(?i)(^|/)(\..*|docs?|examples?|samples?|site|website|` +
	`vendor|node_modules|third_party|test.*|bench.*|e2e|fuzz)(/|$)`)

// subprojects names the folders in which CI works and, where the root has no checks, those directly below it.
func subprojects(root folder, workflows ci, rootHasChecks bool) []string {
	var dirs []string
	for _, c := range workflows.calls {
		if c.job.isOrdinary() {
			dirs = appendNew(dirs, c.dir)
		}
	}
	if !rootHasChecks {
		dirs = appendNew(dirs, root.glob("*")...)
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool {
		return !isPlainPath(dir) || asideFolder().MatchString(dir) || !root.sub(dir).hasManifest()
	})
	return dirs[:min(len(dirs), mostSubprojects)]
}

func (f folder) hasManifest() bool {
	return f.has("go.mod", "package.json", "pyproject.toml", "setup.py", "requirements.txt", "Cargo.toml",
		"pom.xml", "build.gradle*", "Gemfile", "*.sln", "*.slnx", "composer.json")
}

// inFolder makes commands that were found for a folder run from the root.
func (c Conventions) inFolder(dir string) Conventions {
	c.Formatters = nil // They do not reach the root.
	enter := "cd " + dir + " && "
	for i := range c.Setup {
		c.Setup[i] = enter + c.Setup[i]
	}
	for i := range c.Fix {
		c.Fix[i] = enter + c.Fix[i]
	}
	for i, check := range c.Verify {
		c.Verify[i] = Command{Name: path.Base(dir) + "-" + check.Name, Run: enter + check.Run}
	}
	return c
}

func (c Conventions) types() []string {
	return strings.Fields(strings.ReplaceAll(c.ProjectType, ",", ""))
}

// merge adds other conventions. A check whose name is taken gets the label before it.
func (c *Conventions) merge(other Conventions, label string) {
	c.ProjectType = strings.Join(appendNew(c.types(), other.types()...), ", ")
	c.TaskRunner = cmp.Or(c.TaskRunner, other.TaskRunner)
	c.Tools = appendNew(c.Tools, other.Tools...)
	c.Setup = appendNew(c.Setup, other.Setup...)
	c.Fix = appendNew(c.Fix, other.Fix...)
	c.Formatters = appendNew(c.Formatters, other.Formatters...)
	c.Notes = appendNew(c.Notes, other.Notes...)
	c.FullHistory = c.FullHistory || other.FullHistory
	for _, check := range other.Verify {
		if c.hasCheck(check.Name) {
			check.Name = label + "-" + check.Name
		}
		c.addCheck(check.Name, check.Run)
	}
	for _, toolchain := range other.Toolchains {
		sameLanguage := func(known Toolchain) bool { return known.Language == toolchain.Language }
		if !slices.ContainsFunc(c.Toolchains, sameLanguage) {
			c.Toolchains = append(c.Toolchains, toolchain)
		}
	}
}

var notInName = lazy.Regexp(`[^\w-]+`)

// addCheck adds a command that is not there yet, under a name of its own.
func (c *Conventions) addCheck(name, run string) {
	if slices.ContainsFunc(c.Verify, func(check Command) bool { return check.Run == run }) {
		return
	}
	name = notInName().ReplaceAllString(name, "-")
	unique := name
	for n := 2; c.hasCheck(unique); n++ {
		unique = name + "-" + strconv.Itoa(n)
	}
	c.Verify = append(c.Verify, Command{Name: unique, Run: run})
}

func (c Conventions) hasCheck(name string) bool {
	return slices.ContainsFunc(c.Verify, func(check Command) bool { return check.Name == name })
}

// testsNeedCheck reports whether an ecosystem's tests need a check beside the Makefile's.
// inCI is how CI runs them, if it does.
func (p project) testsNeedCheck(inCI call) bool {
	return !p.makeTests || inCI.found() && !inCI.covered
}

// appendNew appends the texts that the list lacks.
func appendNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}
