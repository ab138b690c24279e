package project

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

type packageJSON struct {
	Scripts                       map[string]string
	PackageManager                string
	Dependencies, DevDependencies map[string]json.RawMessage
	Workspaces                    json.RawMessage
	Volta, Engines                struct{ Node string }
}

// packageJSON reads as much as has the expected shape. It gives false for a file that is not JSON.
func (f folder) packageJSON() (manifest packageJSON, ok bool) {
	text := []byte(f.text("package.json"))
	_ = json.Unmarshal(text, &manifest)
	return manifest, json.Valid(text)
}

// usualScripts are taken where CI does not show which it runs.
var usualScripts = strings.Fields(`format fmt format:check lint typecheck type-check check-types types test`)

var nodeLinters = []linter{
	{name: "format", command: "prettier", defaults: ".", check: "--check", fix: "--write", rewrites: true},
	{name: "lint", command: "eslint", defaults: ".", fix: "--fix", rewrites: true},
	{name: "biome", command: "biome ci"},
	{name: "biome", command: "biome check", fix: "--write", rewrites: true},
	{name: "oxlint", command: "oxlint"},
	{name: "types", command: "tsc", defaults: "--noEmit"},
	{name: "types", command: "vue-tsc", defaults: "--noEmit"},
}

func (p project) node() Conventions {
	manifest, ok := p.packageJSON()
	if !ok {
		return Conventions{}
	}
	manager := p.nodeManager(manifest.PackageManager)
	c := Conventions{ProjectType: "node", TaskRunner: manager.name, Toolchains: []Toolchain{p.nodeToolchain(manifest)}}
	if manager.source != "" {
		c.Tools = []string{`npm install --global --prefix "$HOME/.local" ` + manager.source}
	}
	if len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) > 0 || manager.name != "npm" {
		c.Setup = []string{manager.install}
	}
	s := nodeScripts(p.memberScripts(manifest), manifest.Scripts)
	run := func(name string) string { return manager.run(name, manifest.Scripts) }
	candidates := p.nodeCandidates(s)
	s.addTo(&c, candidates, p.ci, run)
	p.ci.throughNodeManagers(s).addLinters(&c, manager.exec, nodeLinters)
	c.Formatters = textFormatters(s, s.checks(candidates), p.ci.throughNodeManagers(s))
	// An action commits what it builds.
	if slices.Contains(candidates, "build") && p.has("action.y*ml") && p.has("dist") {
		c.Fix = append(c.Fix, run("build"))
	}
	if !slices.ContainsFunc(s.checks(candidates), testWord().MatchString) {
		p.addNodeTestRunner(&c, manager, s)
	}
	return c
}

// textFormatters names those that CI or the checks run on more than source files.
func textFormatters(s scripts, checks []string, w ci) (programs []string) {
	for _, name := range checks {
		w.calls = append(w.calls, s.calls(name)...)
	}
	commands := []string{
		"prettier", "biome ci", "biome check", "biome format", "oxfmt", "dprint", "markdownlint", "markdownlint-cli2",
	}
	for _, c := range w.all(commands...) {
		if !c.rewrites() {
			programs = appendNew(programs, c.words[0])
		}
	}
	return programs
}

// nodeCandidates gives the scripts that CI runs, and the usual ones where that cannot be seen.
func (p project) nodeCandidates(s scripts) []string {
	candidates, all := s.inCI(p.ci)
	elsewhere := p.ci.elsewhere()
	for _, j := range elsewhere {
		for _, input := range slices.Sorted(maps.Keys(j.With)) {
			candidates = append(candidates, scriptName().FindAllString(j.With[input], -1)...)
		}
	}
	if all == nil && !p.ci.runs("npm", "pnpm", "yarn", "bun") || elsewhere != nil {
		candidates = append(candidates, usualScripts...)
	}
	hasTests := slices.ContainsFunc(s.checks(candidates), testWord().MatchString)
	if !hasTests && !slices.Contains(s.reachedFrom(s.checks(candidates)...), "test") && !p.makeTests {
		candidates = append(candidates, "test")
	}
	return candidates
}

// addNodeTestRunner is for a project whose tests have no script.
func (p project) addNodeTestRunner(c *Conventions, manager nodeManager, s scripts) {
	if s.ends("test") {
		return
	}
	w := p.ci.throughNodeManagers(s)
	for _, runner := range []string{"bun test", "node --test", "vitest", "jest", "mocha"} {
		inCI := w.first(runner)
		isUsual := runner == "bun test" && manager.name == "bun" && p.has("*.test.*", "*/*.test.*", "*/*/*.test.*")
		if !inCI.found() && !isUsual || !p.testsNeedCheck(inCI) {
			continue
		}
		launcher := manager.exec
		if strings.Contains(runner, " ") {
			launcher = ""
		}
		c.addCheck("test", launcher+runner+inCI.argumentsOr(runner, ""))
		return
	}
}

// throughNodeManagers reads "pnpm eslint" as a call of eslint, unless a script has that name.
func (w ci) throughNodeManagers(s scripts) ci {
	w.calls = slices.Clone(w.calls)
	for i, c := range w.calls {
		startsProgram := c.is("pnpm") || c.is("yarn") || c.is("bun") && !c.is("bun test")
		if startsProgram && s.named(c) == nil {
			w.calls[i].words = c.words[1:]
		}
	}
	return w
}

var scriptName = lazy.Regexp(`\w[\w:.-]*`)

// nodeScripts joins the scripts of a workspace's members with the root's, which win.
func nodeScripts(members, root map[string]string) scripts {
	texts := map[string]string{}
	maps.Copy(texts, members)
	maps.Copy(texts, root)
	return scripts{texts: texts, named: func(c call) []string { return nodeScriptsIn(c, texts) }}
}

// nodeScriptsIn gives the scripts that a call of a package manager or a task runner starts.
func nodeScriptsIn(c call, texts map[string]string) (names []string) {
	if at := slices.Index(c.words, "npm"); at > 0 && (c.is("nyc") || c.is("c8")) {
		c.words = c.words[at:]
	}
	runsMany := slices.ContainsFunc([]string{"turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all"}, c.is) ||
		c.hasWord("turbo", "nx", "lerna")
	runsOne := slices.ContainsFunc([]string{"npm", "pnpm", "yarn", "bun", "nr", "node --run"}, c.is)
	if !runsMany && !runsOne || c.is("bun test") {
		return nil
	}
	for _, word := range c.words[1:] {
		isOwnCommand := slices.Contains([]string{"ci", "install", "i", "add", "config", "--"}, word)
		switch {
		case isOwnCommand && !c.hasWord("run") || word == "--":
			return names
		case runsMany:
			names = append(names, matchingScripts(word, texts)...)
		case texts[word] != "":
			return []string{word}
		}
	}
	return names
}

// matchingScripts reads a name, or a pattern such as lint:*.
func matchingScripts(pattern string, texts map[string]string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if matches, _ := path.Match(pattern, name); matches {
			names = append(names, name)
		}
	}
	return names
}

const mostMembers = 30

// memberScripts gives the scripts of a workspace's packages. Of those with one name, the first that ends is kept.
func (p project) memberScripts(manifest packageJSON) map[string]string {
	var listed struct{ Packages []string }
	if json.Unmarshal(manifest.Workspaces, &listed.Packages) != nil {
		_ = json.Unmarshal(manifest.Workspaces, &listed)
	}
	_ = yaml.Unmarshal([]byte(p.text("pnpm-workspace.yaml")), &listed)
	var files []string
	for _, pattern := range listed.Packages {
		files = append(files, p.glob(path.Join(pattern, "package.json"))...)
	}
	found := map[string]string{}
	for _, file := range files[:min(len(files), mostMembers)] {
		member, _ := p.sub(path.Dir(file)).packageJSON()
		own := nodeScripts(nil, member.Scripts)
		for name, text := range member.Scripts {
			if found[name] == "" && own.ends(name) {
				found[name] = text
			}
		}
	}
	return found
}

var leastVersion = lazy.Regexp(`^(\^|~|>=|) *v?(\d+)[\d.x]*$`)

func (p project) nodeToolchain(manifest packageJSON) Toolchain {
	t := p.toolchain("node", "actions/setup-node", ".nvmrc", ".node-version")
	t = t.orFrom("package.json", manifest.Volta.Node)
	isOldPin := t.Source != "CI" && compareVersions(t.Newest(), ImageNode) < 0
	if isOldPin && p.ciChoosesNode() {
		t = Toolchain{Language: "node"}
	}
	// An open range names a version only if it leaves out the Node of the action's image.
	least := leastVersion().FindStringSubmatch(manifest.Engines.Node)
	if least != nil && (least[1] != ">=" || compareVersions(least[2], ImageNode) > 0) {
		t = t.orFrom("package.json", least[2])
	}
	return t
}

// ciChoosesNode reports whether CI gets its Node in a way that is not known to heed the project's files:
// by a name such as lts/*, or in another repository's workflow.
func (p project) ciChoosesNode() bool {
	const action = "actions/setup-node"
	hasOwnWay := p.ci.elsewhere() != nil || p.ci.inputs(action, "node-version") != nil
	return hasOwnWay && p.ci.inputs(action, "node-version-file") == nil
}

// ImageNode is the major version of Node in the action's image.
const ImageNode = "22"
