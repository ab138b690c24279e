package engine

import (
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/meter"
)

func TestEachEngineOfTheCatalogHasOneAdapter(t *testing.T) {
	var listed []string
	for _, entry := range catalog.Engines() {
		listed = append(listed, entry.Name)
	}
	slices.Sort(listed)
	if registered := slices.Sorted(maps.Keys(adapters)); !slices.Equal(registered, listed) {
		t.Errorf("there are adapters for %v, but internal/catalog lists %v", registered, listed)
	}
}

// What the catalogue leaves out is neither hidden from other sandboxes nor scrubbed.
func TestTheCatalogCoversEveryLogin(t *testing.T) {
	for _, c := range clis() {
		for _, l := range c.logins {
			if l.variable != "" && !slices.Contains(c.Tokens, l.variable) {
				t.Errorf("%s logs in with %s, which is not among its Tokens", c.Name, l.variable)
			}
			for _, path := range strings.Fields(l.file + " " + l.home) {
				holdsPath := func(place string) bool { return strings.HasPrefix(path+"/", place+"/") }
				if !slices.ContainsFunc(c.LoginPlaces, holdsPath) {
					t.Errorf("%s keeps a login in %s, which is outside its LoginPlaces", c.Name, path)
				}
			}
		}
	}
}

func TestPrepareTellsItsErrorsApart(t *testing.T) {
	prepare := func(spec config.Engine) error {
		_, err := Prepare(t.Context(), spec, Host{Environ: []string{"ANTHROPIC_API_KEY=" + realKey}})
		return err
	}
	for _, c := range []struct {
		spec                        config.Engine
		misconfigured, notInstalled bool
	}{
		{spec: config.Engine{Name: "claude"}, notInstalled: true},
		{spec: config.Engine{Name: "claude", Version: "latest"}, misconfigured: true},
		{spec: config.Engine{Name: "claude", Env: []string{"GH_TOKEN"}}, misconfigured: true},
		{spec: config.Engine{Name: "claude", Env: []string{"OPENAI_API_KEY"}}, misconfigured: true},
		{spec: config.Engine{Name: "codex"}},
	} {
		err := prepare(c.spec)
		if errors.Is(err, ErrMisconfigured) != c.misconfigured || errors.Is(err, ErrNotInstalled) != c.notInstalled {
			t.Errorf("%+v gives %v", c, err)
		}
	}
	var missing *MissingKeyError
	if err := prepare(config.Engine{Name: "codex"}); !errors.As(err, &missing) {
		t.Fatalf("got %v", err)
	}
	equal(t, "fix", missing.ShellFix, "`export OPENAI_API_KEY=...`, or run `codex login`")
}

func TestKeysAndSecrets(t *testing.T) {
	env := []string{"ANTHROPIC_API_KEY=", "CODEX_API_KEY=c\n", "OPENAI_BASE_URL=http://127.0.0.1:1/v1", "GOOGLE_API_KEY=g2", "GEMINI_API_KEY=g1",
		"CLAUDE_CODE_OAUTH_TOKEN=o", "AWS_SECRET_ACCESS_KEY=a", "AWS_REGION=eu"}
	want := map[meter.Provider]meter.Upstream{meter.OpenAI: {Key: "c", BaseURL: "http://127.0.0.1:1/v1"}, meter.Google: {Key: "g1"}}
	if got := Upstreams(env); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	equal(t, "secrets", strings.Join(Secrets(env), " "), "c g1 g2 o a")
}

func TestPrepareSaysWhatIsMissing(t *testing.T) {
	for want, spec := range map[string]config.Engine{
		`there is no engine "cursor"`:                                         {Name: "cursor"},
		"has nothing to run":                                                  {Name: "command", Run: " "},
		"${{ secrets.OPENAI_API_KEY }}":                                       {Name: "codex"},
		"`export GEMINI_API_KEY=...`":                                         {Name: "gemini"},
		"no key for openai/gpt-5.5":                                           {Name: "opencode", Models: map[string]string{"review": "openai/gpt-5.5"}},
		`gemini has no effort "max"; use one of low, medium, high`:            {Name: "gemini", Effort: "max"},
		"choose one from anthropic or openai":                                 {Name: "copilot", Model: "google/gemini-3.8-flash"},
		"copilot has no key for gpt-5.5":                                      {Name: "copilot", Model: "gpt-5.5"},
		"names no provider":                                                   {Name: "opencode", Model: "gpt-5.5"},
		"list its name in engine.env":                                         {Name: "opencode", Model: "groq/llama"},
		"not installed; run `npm install --global " + findCLI("claude").Pin(): {Name: "claude"},
		"is not an exact version":                                             {Name: "claude", Version: "file:../x"},
		"lists OPENAI_API_KEY, which would give the agent the real":           {Name: "command", Run: "true", Env: []string{"OPENAI_API_KEY"}},
		"lists COPY, which would give the agent the real ANTHROPIC_":          {Name: "claude", Env: []string{"COPY"}},
		"lists GH_TOKEN":                                                      {Name: "claude", Env: []string{"GH_TOKEN"}},
		"lists REMOTE, which would give the agent the GitHub token":           {Name: "claude", Env: []string{"REMOTE"}},
	} {
		r := newRig(t, spec)
		r.set("PATH="+r.bin, "ANTHROPIC_API_KEY="+realKey, "COPY="+realKey, "GITHUB_TOKEN=dummy-token", "REMOTE=x:dummy-token@host")
		_, err := r.prepare("")
		failsWith(t, err, want)
	}
}

func TestOpencodeGoesByTheKeyThatThereIs(t *testing.T) {
	r := standIn(t, "opencode", "").set("GEMINI_API_KEY=" + realKey)
	r.start()
	equal(t, "name", r.engine.String(), "opencode (google/gemini-3.8-flash)")
}

func TestDefaultModelsHavePrices(t *testing.T) {
	m, err := meter.Start(meter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	session := m.Open()
	for _, provider := range catalog.Providers() {
		session.Record(provider.DefaultModel, meter.Counts{Input: 1}, 0)
	}
	equal(t, "warnings", strings.Join(session.Close().Warnings, "; "), "")
}

// installRig has claude 2.0.5 on PATH, and an npm that logs its calls and then runs a script.
func installRig(t *testing.T, script string) *rig {
	r := newRig(t, config.Engine{Name: "claude"}).withKeys()
	r.file(r.bin+"/claude", "#!/bin/sh\necho '2.0.5 (Claude Code)'")
	r.file(r.bin+"/npm", "#!/bin/sh\n{ echo \"npm $*\"; env; } >> "+r.dir+"/log\n"+script)
	return r.set("PATH=" + r.bin + ":/usr/bin:/bin")
}

func TestAVersionIsInstalledOnceAndWithoutCredentials(t *testing.T) {
	r := installRig(t, `mkdir $4/bin && cp "${0%npm}claude" $4/bin`)
	r.set("GITHUB_TOKEN="+realKey, "HTTPS_PROXY=http://me:"+realKey+"@127.0.0.1:1", "NPM_CONFIG_REGISTRY=http://127.0.0.1:1/")
	installed := r.dir + "/clis/claude-2.0.0/bin/claude"
	for _, c := range [][2]string{{"", r.bin + "/claude"}, {"2.0.5", r.bin + "/claude"}, {"2.0.0", installed}, {"2.0.0", installed}} {
		r.spec.Version = c[0]
		e, err := r.prepare(r.dir + "/clis")
		r.must(err)
		equal(t, "program", e.program, c[1])
	}
	log, _ := os.ReadFile(r.dir + "/log")
	contains(t, string(log), " @anthropic-ai/claude-code@2.0.0\n", "NPM_CONFIG_REGISTRY=http://127.0.0.1:1/\n")
	equal(t, "installs", strings.Count(string(log), "npm install"), 1)
	equal(t, "npm had a credential or HOME", strings.Contains(string(log), realKey) || strings.Contains(string(log), r.home), false)
	_, err := r.prepare("")
	failsWith(t, err, "is not version 2.0.0")
}

func TestAFailedInstallSaysWhyAndLeavesNothing(t *testing.T) {
	r := installRig(t, "mkdir $4/bin; echo no such version >&2; exit 1")
	r.spec.Version = "9.9.9"
	_, err := r.prepare(r.dir + "/clis")
	failsWith(t, err, "install @anthropic-ai/claude-code@9.9.9", "no such version")
	left, _ := os.ReadDir(r.dir + "/clis")
	equal(t, "files left", len(left), 0)
}

func TestAnUnsupportedMajorVersionIsNamedOrReplaced(t *testing.T) {
	r := installRig(t, `mkdir $4/bin && cp "${0%npm}claude" $4/bin/opencode`)
	r.spec.Name = "opencode"
	r.file(r.bin+"/opencode", "#!/bin/sh\necho 'opencode v2.2.5.'")
	_, err := r.prepare("")
	failsWith(t, err, "is version 2.2.5, and loopbeat supports only 1.x", "npm install --global "+findCLI("opencode").Pin())

	e, err := r.prepare(r.dir + "/clis")
	r.must(err)
	contains(t, e.program, r.dir+"/clis/")

	r.spec.Version = "2.2.5"
	e, err = r.prepare("")
	r.must(err)
	contains(t, strings.Join(e.Notices(), ""), "engine.version is 2.2.5, but loopbeat is made for version 1 of opencode")
}
