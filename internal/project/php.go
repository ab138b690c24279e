package project

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var phpLinters = []linter{
	{name: "format", command: "php-cs-fixer fix", check: "--dry-run", rewrites: true},
	{name: "format", command: "pint", check: "--test", rewrites: true},
	{name: "style", command: "phpcs"},
	{name: "phpstan", command: "phpstan", defaults: "analyse"},
	{name: "psalm", command: "psalm"},
}

// programsOfPackages names the linter of a package whose own name does not.
var programsOfPackages = strings.NewReplacer(
	"php_codesniffer", "phpcs", "coding-standard", "phpcs", "larastan", "phpstan")

type composerJSON struct {
	Scripts    map[string]any // a command, or a list of them
	Require    map[string]string
	RequireDev map[string]string `json:"require-dev"`
}

func (p project) php() Conventions {
	if !p.has("composer.json") {
		return Conventions{}
	}
	var manifest composerJSON
	_ = json.Unmarshal([]byte(p.text("composer.json")), &manifest)
	c := Conventions{
		ProjectType: "php",
		TaskRunner:  "composer",
		Setup:       []string{p.withoutNewLock("composer install --no-interaction --no-progress", "composer.lock")},
		Toolchains:  []Toolchain{p.phpToolchain(manifest)},
	}
	// CI may install a linter beside PHP. Only one that the project requires is in vendor/bin.
	required := strings.Join(slices.Collect(maps.Keys(manifest.RequireDev)), " ")
	required = programsOfPackages.Replace(required)
	isAbsent := func(l linter) bool { return !strings.Contains(required, l.program()) }
	p.ci.addLinters(&c, "vendor/bin/", slices.DeleteFunc(slices.Clone(phpLinters), isAbsent))

	s := composerScripts(manifest)
	candidates, _ := s.inCI(p.ci)
	if !p.ci.runs("composer", "phpunit", "pest") {
		candidates = strings.Fields("format lint analyse phpstan")
	}
	inCI := p.ci.first("phpunit", "pest", "artisan test")
	needsTests := !slices.ContainsFunc(s.checks(candidates), testWord().MatchString) && p.testsNeedCheck(inCI)
	if needsTests && !inCI.found() && s.ends("test") {
		candidates = append(candidates, "test")
		needsTests = false
	}
	s.addTo(&c, candidates, p.ci, func(name string) string { return "composer run-script --timeout=0 " + name })
	if run := p.phpTests(inCI, required); needsTests && run != "" {
		c.addCheck("test", run)
	}
	return c
}

func (p project) phpTests(inCI call, required string) string {
	switch {
	case inCI.is("artisan"):
		return "php artisan test"
	case inCI.found():
		return "vendor/bin/" + inCI.words[0] + inCI.argumentsOr(inCI.words[0], "")
	case strings.Contains(required, "pestphp/pest"):
		return "vendor/bin/pest"
	case p.has("phpunit.xml*", "phpunit.dist.xml"):
		return "vendor/bin/phpunit"
	}
	return ""
}

// composerScripts writes Composer's @php and @name as the commands that they stand for.
func composerScripts(manifest composerJSON) scripts {
	texts := map[string]string{}
	for name, script := range manifest.Scripts {
		lines, isList := script.([]any)
		if !isList {
			lines = []any{script}
		}
		for _, line := range lines {
			text, _ := line.(string)
			if rest, isReference := strings.CutPrefix(text, "@"); isReference && !strings.HasPrefix(rest, "php ") {
				text = "composer " + rest
			}
			texts[name] += strings.TrimPrefix(text, "@") + "\n"
		}
	}
	named := func(c call) []string {
		at := slices.IndexFunc(c.words, func(word string) bool { return texts[word] != "" })
		if !c.is("composer") || at < 1 {
			return nil
		}
		return []string{c.words[at]}
	}
	return scripts{texts: texts, named: named}
}

var (
	leastPHP      = lazy.Regexp(`\d+\.\d+`)
	extensionName = lazy.Regexp(`^[a-z][a-z0-9_]*$`)
)

func (p project) phpToolchain(manifest composerJSON) Toolchain {
	t := p.toolchain("php", "shivammathur/setup-php", ".php-version")
	t = t.orFrom("composer.json", leastPHP().FindAllString(manifest.Require["php"], -1)...)
	names := strings.Split(strings.Join(p.ci.inputs("shivammathur/setup-php", "extensions"), ","), ",")
	for _, name := range slices.Sorted(maps.Keys(manifest.Require)) {
		if extension, ok := strings.CutPrefix(name, "ext-"); ok {
			names = append(names, extension)
		}
	}
	for _, name := range names {
		name = strings.TrimSpace(name)
		if extensionName().MatchString(name) && name != "none" {
			t.Parts = appendNew(t.Parts, name)
		}
	}
	return t
}
