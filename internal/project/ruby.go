package project

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var rubyLinters = []linter{
	{name: "lint", command: "rubocop", fix: "--autocorrect", rewrites: true},
	{name: "lint", command: "standardrb", fix: "--fix", rewrites: true},
	{name: "types", command: "srb tc"},
	{name: "types", command: "steep check"},
}

var gemfileRuby = lazy.Regexp(`(?m)^ruby +["']([\d.]+)["']`)

func (p project) ruby() Conventions {
	if !p.has("Gemfile") {
		return Conventions{}
	}
	toolchain := p.toolchain("ruby", "ruby/setup-ruby", ".ruby-version")
	toolchain = toolchain.orFrom("Gemfile", submatches(gemfileRuby().FindAllStringSubmatch(p.text("Gemfile"), 1))...)
	c := Conventions{ProjectType: "ruby", TaskRunner: "bundler", Toolchains: []Toolchain{toolchain}}
	// Bundler would install beside Ruby itself, where a sandbox cannot write.
	c.Setup = []string{`bundle config set --global path "$HOME/.gems" && bundle install`}
	p.ci.addLinters(&c, "bundle exec ", rubyLinters)
	inCI := slices.DeleteFunc(p.ci.all("rake", "rspec", "rails test"), func(c call) bool { return !isRubyCheck(c) })
	for _, test := range inCI {
		command := test.words[0]
		name := "test"
		if command == "rake" && len(test.words) > 1 {
			name = test.words[1]
		}
		if _, ok := test.arguments(command); ok && !test.covered && !c.hasCheck(name) {
			c.addCheck(name, "bundle exec "+command+test.argumentsOr(command, ""))
		}
	}
	hasTests := slices.ContainsFunc(c.Verify, func(check Command) bool { return testWord().MatchString(check.Name) })
	if usual := p.usualRubyTests(); usual != "" && !hasTests && !p.makeTests {
		c.addCheck("test", "bundle exec "+usual)
	}
	// A Gemfile that only builds a site or signs an app is not worth an install for each beat.
	if c.Verify == nil && len(inCI) == 0 && !p.has("*.gemspec") {
		return Conventions{}
	}
	return c
}

func isRubyCheck(c call) bool {
	return !c.is("rake") || len(c.words) == 1 || namesCheck(c.words[1]) || c.hasWord("rubocop", "standard", "default")
}

func (p project) usualRubyTests() string {
	switch {
	case p.has(".rspec", "spec/spec_helper.rb", "spec/*_spec.rb"):
		return "rspec"
	case p.has("bin/rails"):
		return "rails test"
	case p.has("test") && strings.Contains(strings.ToLower(p.text("Rakefile")), "test"):
		return "rake test"
	}
	return ""
}
