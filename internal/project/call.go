package project

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/shell"
)

// deepest is how far scripts and targets that call others are followed.
const deepest = 4

// call is one program that CI starts.
type call struct {
	words    []string // the program without its folder, and its arguments; a launcher such as npx is left out
	launcher []string // the words that were left out, and the program as it was written
	dir      string   // from the repository's root
	exact    bool     // it always runs, and with just these words
	target   string   // the Makefile's target that CI names and that leads here
	covered  bool     // that target is a check already
	job      *job
}

func (c call) found() bool { return len(c.words) > 0 }

// is reports whether the call starts with the words of a command.
func (c call) is(command string) bool {
	start := strings.Fields(command)
	return len(c.words) >= len(start) && slices.Equal(c.words[:len(start)], start)
}

func (c call) hasWord(words ...string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool { return slices.Contains(words, word) })
}

func (c call) String() string { return strings.Join(c.words, " ") }

// forReports matches an argument that makes a run write reports, or do a part of the work or another kind of it.
var forReports = lazy.Regexp(`(?i)^-.*(cov|junit|report|logger|output|shard|split|partition|watch|` +
	`no-run|no-build|no-restore|collect|target(=|$)|exit-zero|skip(tests|its)?(=|$))|^/tmp|\.xml$|sarif`)

// arguments gives what follows a command's words, if that can be copied into a check.
func (c call) arguments(command string) (args []string, ok bool) {
	if !c.found() || !c.exact || !c.job.isOrdinary() {
		return nil, false
	}
	args = slices.Clone(c.words[len(strings.Fields(command)):])
	for _, arg := range args {
		if !literalWord().MatchString(arg) || forReports().MatchString(arg) {
			return nil, false
		}
	}
	return args, true
}

// argumentsOr gives the arguments as shell text with a space before them, or the fallback.
func (c call) argumentsOr(command, fallback string) string {
	args, ok := c.arguments(command)
	if !ok {
		args = strings.Fields(fallback)
	}
	return strings.TrimRight(" "+shellText(args), " ")
}

var (
	plainWord = lazy.Regexp(`^[\w@%+=:,./-]+$`)
	// literalWord leaves out what means something else with quotes than without, since the parser drops them.
	literalWord = lazy.Regexp(`^[\w@%+=:,./ ()!|&-]+$`)
)

func isPlainPath(name string) bool {
	return plainWord().MatchString(name) && fs.ValidPath(name) && !strings.HasPrefix(name, "-")
}

// shellText quotes each word that needs it.
func shellText(words []string) string {
	var quoted []string
	for _, word := range words {
		if !plainWord().MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted = append(quoted, word)
	}
	return strings.Join(quoted, " ")
}

// callsOf lists what a step starts, through the repository's scripts and Makefiles.
func (j *job) callsOf(root folder, s step) (calls []call) {
	script := cmp.Or(s.Run, commandOfAction(s))
	dir := cmp.Or(s.Dir, j.Defaults.Run.Dir, j.workflow.Defaults.Run.Dir, ".")
	if s.Run == "" {
		dir = cmp.Or(s.With["working-directory"], ".")
	}
	follower := follower{root: root, seen: map[string]bool{}}
	for _, dir := range j.variants(dir) {
		scripts := j.variants(script)
		for _, text := range scripts {
			from := call{dir: path.Clean(dir), exact: len(scripts) == 1, job: j}
			calls = append(calls, follower.follow(text, from, deepest)...)
		}
	}
	return calls
}

// commandOfAction gives the command that an action stands for.
func commandOfAction(s step) string {
	switch s.action() {
	case "golangci/golangci-lint-action":
		return "golangci-lint run " + s.With["args"]
	case "dominikh/staticcheck-action":
		return "staticcheck ./..."
	case "astral-sh/ruff-action", "chartboost/ruff-action":
		return "ruff " + cmp.Or(s.With["args"], "check") + " " + s.With["src"]
	case "psf/black":
		return "black --check " + cmp.Or(s.With["src"], ".")
	case "pre-commit/action", "j178/prek-action":
		return "pre-commit run"
	case "actions-rs/cargo":
		return "cargo " + s.With["command"] + " " + s.With["args"]
	case "actions-rs/clippy-check":
		return "cargo clippy " + s.With["args"]
	case "gradle/gradle-build-action":
		return "gradle " + s.With["arguments"]
	}
	return ""
}

// follower reads each script and target once, so that those which call each other end.
type follower struct {
	root folder
	seen map[string]bool
}

func (f follower) follow(script string, from call, depth int) (calls []call) {
	for _, c := range parse(script, from) {
		calls = append(calls, c)
		if depth == 0 {
			continue
		}
		for _, inner := range f.scriptsOf(c) {
			calls = append(calls, f.follow(inner.text, inner.from, depth-1)...)
		}
	}
	return calls
}

// innerScript is text that a call has a shell run.
type innerScript struct {
	text string
	from call
}

func (f follower) scriptsOf(c call) (scripts []innerScript) {
	if c.is("make") {
		return f.recipesOf(c)
	}
	file := path.Join(c.dir, c.launcher[len(c.launcher)-1])
	isScript := strings.HasSuffix(file, ".sh") || strings.HasPrefix(file, "script")
	if !isScript || !f.isNew(file) {
		return nil
	}
	return []innerScript{{withConstants(f.root.text(file)), c}}
}

var (
	shellConstant = lazy.Regexp(`(?m)^(?:export )?(\w+)=["']?([\w./ -]{0,200})["']?$`)
	shellVariable = lazy.Regexp(`\$\w+|\$\{\w+\}`)
)

// withConstants fills in the variables to which a script gives a plain value, such as a list of folders.
func withConstants(script string) string {
	values := map[string]string{}
	for _, match := range shellConstant().FindAllStringSubmatch(script, -1) {
		values[match[1]] = match[2]
	}
	return shellVariable().ReplaceAllStringFunc(script, func(variable string) string {
		if value, known := values[strings.Trim(variable, "${}")]; known {
			return value
		}
		return variable
	})
}

func (f follower) isNew(key string) bool {
	isNew := !f.seen[key]
	f.seen[key] = true
	return isNew
}

// parse lists a script's own calls. from gives the folder that it starts in, and what leads to it.
func parse(script string, from call) (calls []call) {
	for _, parsed := range shell.Calls(script) {
		c := from
		c.exact = from.exact && parsed.Certain
		c.launcher, c.words = unwrap(parsed.Words)
		switch {
		case !c.found():
		case !c.is("cd") && !c.is("pushd"):
			calls = append(calls, c)
		case len(c.words) == 2 && plainWord().MatchString(c.words[1]):
			from.dir = path.Join(from.dir, c.words[1])
		default:
			from.exact = false // Most often this goes to the root, from wherever the script was started.
		}
	}
	return calls
}

// launchers start the program that is named after them and their options.
var launchers = []string{
	"sudo", "env", "time", "exec", "xvfb-run", "cross-env", "sh", "bash", "php",
	"npx", "bunx", "bun x", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx",
	"uv run", "uv tool run", "uvx", "poetry run", "pipenv run", "pdm run", "pipx run",
	"coverage run", "python", "python3", "bundle exec", "composer exec", "go run", "go tool",
}

// launcherOptions are followed by a value.
var launcherOptions = strings.Fields(`--group --only-group --extra --with --python -p --package --from --source -d`)

// unwrap gives the words of a command up to and with the program as it was written,
// and the program's plain name with its arguments.
func unwrap(all []string) (launcher, words []string) {
	rest := all
	for len(rest) > 0 {
		words = slices.Concat([]string{programName(rest[0])}, rest[1:])
		at := slices.IndexFunc(launchers, call{words: words}.is)
		if at < 0 {
			break
		}
		rest = withoutOptions(rest[len(strings.Fields(launchers[at])):])
	}
	if len(rest) == 0 {
		return nil, nil
	}
	launcher = all[:len(all)-len(rest)+1]
	isForLauncher := len(words) > 1 && words[1] == "--" && slices.Contains(launcher, "exec")
	if isForLauncher {
		words = slices.Delete(words, 1, 2)
	}
	return launcher, words
}

func withoutOptions(words []string) []string {
	for len(words) > 0 && (strings.HasPrefix(words[0], "-") || strings.Contains(words[0], "=")) {
		if slices.Contains(launcherOptions, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}

// programName drops a folder and a version, and names a build tool's wrapper as the tool.
func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(word), "@")
	name = strings.TrimPrefix(name, shell.Unknown) // a folder in a variable
	aliases := map[string]string{
		"mvnw": "mvn", "gradlew": "gradle", "pip3": "pip", "py.test": "pytest", "apt": "apt-get",
	}
	return cmp.Or(aliases[name], name)
}
