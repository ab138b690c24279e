package proof

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	manifest = anyOf(
		`(?:^|/)(?:go\.mod|package\.json|Cargo\.toml|pyproject\.toml|setup\.cfg|Pipfile|Gemfile|composer\.json)$`,
		`(?:^|/)(?:pom\.xml|build\.gradle(?:\.kts)?|libs\.versions\.toml|mix\.exs|pubspec\.yaml)$`,
		`(?:^|/)(?:[^/]*requirements[^/]*|requirements/[^/]+)\.(?:txt|in)$`,
	)
	lockFile = anyOf(
		`(?:^|/)(?:go\.sum|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]+\.lock(?:b|file)?)$`,
		`(?:^|/)vendor/`,
	)
)

// onlyAddsPackages reports whether manifests gain packages and lose nothing. New tests may need those packages, and
// the old code still has all of its own. A package that is replaced or removed is a part of the change to the code.
func onlyAddsPackages(changes []gitrepo.Change) bool {
	adds := false
	for _, c := range changes {
		if !manifest().MatchString(pathOf(c)) {
			continue
		}
		before := manifestWord().FindAllString(string(c.Old), -1)
		after := manifestWord().FindAllString(string(c.New), -1)
		if len(missing(before, after)) > 0 {
			return false
		}
		adds = adds || !changesProduct(c) || slices.ContainsFunc(changedSettings(c), isForChecks)
	}
	return adds
}

var manifestWord = lazy.Regexp(`[\w.^~@-]+`)

// checkSetting has the names of the settings that list packages, or that say how the checks are run.
var checkSetting = anyOf(
	`(?i)depend|require|^(?:dev-)?packages\b|^(?:versions|libraries)\b`,
	`test|jest|mocha|coverage|^scripts$|-dev$`,
)

func isForChecks(setting string) bool { return checkSetting().MatchString(setting) }

// changesProduct reports whether a manifest changes in more than that, as when it gains an entry point.
func changesProduct(c gitrepo.Change) bool {
	isForProduct := func(setting string) bool { return !isForChecks(setting) }
	return manifest().MatchString(pathOf(c)) && slices.ContainsFunc(changedSettings(c), isForProduct)
}

// changedSettings names the settings that a manifest gains or changes, if it is in JSON, TOML or INI.
func changedSettings(c gitrepo.Change) (names []string) {
	before := settingsOf(c.OldPath, c.Old)
	for name, value := range settingsOf(c.Path, c.New) {
		if !slices.Equal(strings.Fields(before[name]), strings.Fields(value)) {
			names = append(names, name)
		}
	}
	return names
}

func settingsOf(name string, data []byte) map[string]string {
	settings := map[string]string{}
	if path.Ext(name) == ".json" {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(data, &values) // A manifest that cannot be read has no settings.
		for key, value := range values {
			settings[key] = string(value)
		}
	}
	if among(path.Ext(name), ".toml .cfg") {
		section := ""
		key := ""
		for _, line := range linesOf(data) {
			if m := sectionLine().FindStringSubmatch(line); m != nil {
				section = m[1]
				continue
			}
			if m := keyLine().FindStringSubmatch(line); m != nil {
				key = section + "." + m[1]
			}
			if !strings.HasPrefix(strings.TrimSpace(line), "#") {
				settings[key] += line + "\n"
			}
		}
	}
	return settings
}

var (
	sectionLine = lazy.Regexp(`^\[+([^\]]*)\]`)
	keyLine     = lazy.Regexp(`^([\w."'-]+)\s*=`)
)
