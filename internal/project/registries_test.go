package project

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRegistriesAreFoundAndOtherAddressesAreNot(t *testing.T) {
	for name, text := range map[string]string{
		".npmrc":                "# registry=https://no.test\n@me:registry=https://yes.test/\n",
		"web/.yarnrc.yml":       "npmScopes:\n  me:\n    npmRegistryServer: \"https://yes.test\"\n    npmPublishRegistry: https://no.test\n",
		"a/b/package-lock.json": `{"resolved": "https://yes.test/a/-/a-1.tgz", "url": "https://no.test", "resolved": "git+https://no.test/a.git"}`,
		"yarn.lock":             "a@1:\n  resolved \"https://yes.test/a/-/a-1.tgz\"\n",
		"requirements-dev.txt":  "--extra-index-url https://yes.test/simple\ngit+https://no.test/a\n",
		"pyproject.toml":        "[[tool.uv.index]]\nname = \"a\"\nurl = \"https://yes.test\"\n[project.urls]\nurl = \"https://no.test\"\n",
		"uv.lock":               "source = { registry = \"https://yes.test/simple\" }\nsource = { git = \"https://no.test\" }\n",
		"Gemfile":               "source 'https://yes.test'\ngem 'a', git: 'https://no.test'\n",
		".cargo/config.toml":    "[registries.a]\nindex = \"sparse+https://yes.test/\"\n[registries.b]\nindex = \"https://no.test/git\"\n",
		"pom.xml":               "<url>https://no.test</url><repositories>\n<url>https://yes.test</url></repositories>",
		"nuget.config":          "<packageSources><add value=\"https://yes.test\"/></packageSources><add value=\"https://no.test\"/>",
	} {
		sample := &fstest.MapFile{Data: []byte("registry=https://no.test")}
		found := FindRegistries(fstest.MapFS{name: {Data: []byte(text)}, "testdata/.npmrc": sample})
		got := regexp.MustCompile(`\w+\.test`).FindAllString(strings.Join(found.Settings, " "), -1)
		if !slices.Equal(got, []string{"yes.test"}) {
			t.Errorf("%s names %v", name, got)
		}
	}
}

func TestOnlyTheProjectsOwnToolsAreAskedAndEachOnce(t *testing.T) {
	asked := FindRegistries(fstest.MapFS{"api/go.mod": {}, "cli/go.mod": {}, "vendor/package.json": {}}).Questions
	if len(asked) != 1 || asked[0].Dir != "api" || !strings.Contains(asked[0].Run, "go env") {
		t.Errorf("the questions are %v", asked)
	}
}
