package trial

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// diagnose guesses from a failed command's output what would mend it. The surest signs come first.
func (l Loop) diagnose(kind step, ran verify.Run, checkoutHasGaps bool) Finding {
	causes := []func(verify.Run) *Finding{
		l.missingProgram, l.unsetVariable, l.missingHistory, l.needsRoot, l.refusedLogin,
		l.variableLeftBehind, l.noNetwork, l.refusedConnection, l.missingPackage, l.variableInCommand,
	}
	for _, cause := range causes {
		found := cause(ran)
		// A service that is not ready refuses connections, whatever the cause.
		if found != nil && (kind != serviceStep || found.Code != "refused_connection") {
			return *found
		}
	}
	switch {
	case checkoutHasGaps:
		return Finding{Code: "incomplete_checkout", Fix: "Mend the checkout first, as said above."}
	case kind == setupStep:
		return Finding{
			Code:   "setup_fails",
			Fix:    "It runs in a fresh checkout, with an empty home. Correct it:",
			Config: listLine("setup", nil, "COMMAND THAT INSTALLS THE DEPENDENCIES"),
		}
	case kind == serviceStep:
		name := strings.TrimPrefix(ran.Name, "service ")
		return Finding{
			Code:   "service_not_ready",
			Fix:    "run must stay in the foreground, and ready must exit 0 once the service answers. Correct them:",
			Config: fmt.Sprintf(`services: {%s: {run: "COMMAND THAT STARTS IT", ready: "COMMAND THAT ASKS IT"}}`, name),
		}
	}
	return Finding{
		Code: "red_on_base",
		Fix: "No change can be proved while this fails without one. " +
			"If it passes for you, it needs something that is not committed. Mend the base, or the check:",
		Config: fmt.Sprintf(`verify: {%s: "COMMAND THAT PASSES"}`, word(ran.Name)),
	}
}

// firstGroup gives what the one group that took part in a match holds, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	found := pattern.FindStringSubmatch(text)
	if found == nil {
		return ""
	}
	return cmp.Or(found[1:]...)
}

var notFound = lazy.Regexp(`(?m)sh: (?:line )?(?:\d+: )?([\w.+/-]+): (?:command )?not found` +
	`|: \d+: (?:exec: )?([\w.+/-]+): not found|([\w.+/-]+): command not found` +
	`|^(?:/usr/bin/)?env: ['‘]?([\w.+-]+)['’]?: No such file|^make(?:\[\d+\])?: ([\w.+-]+): No such file` +
	`|exec: "([\w.+-]+)": executable file not found|spawn ([\w.+-]+) ENOENT`)

func (l Loop) missingProgram(ran verify.Run) *Finding {
	program := firstGroup(notFound(), ran.Output)
	switch {
	case program == "" || program == "sudo":
		return nil
	case strings.Contains(program, "/"):
		fix := program + " is not there. Commit it, or make it in setup:"
		return l.addToSetup("missing_program", fix, "MAKES "+program)
	}
	if path := proc.FindProgram(l.Environ, program); path != "" {
		fix := "You have " + path + ", but the sandbox cannot reach it. Under root, that is so for all in /root. " +
			"Run loopbeat as an ordinary user, or install " + program + " in a place such as /usr/local."
		return &Finding{Code: "unreachable_program", Fix: fix}
	}
	fix := program + " is not on the sandbox's PATH. Install it on this machine and in a step of the workflow " +
		"or, if the project's package manager has it, in setup:"
	return l.addToSetup("missing_program", fix, "INSTALLS "+program)
}

var noPackage = lazy.Regexp(`No module named '?([\w.]+)|Cannot find (?:module|package) '([^'.][^']*)'` +
	`|cannot load such file -- (\S+)|Could not find gem '([\w-]+)|(vendor/autoload\.php)`)

func (l Loop) missingPackage(ran verify.Run) *Finding {
	name := firstGroup(noPackage(), ran.Output)
	if name == "" {
		return nil
	}
	fix := name + " is not installed, since a workspace starts with only what is committed. Install it in setup:"
	return l.addToSetup("missing_package", fix, "INSTALLS "+name)
}

// addToSetup keeps the commands that there are, since a setup in the config replaces a detected one.
func (l Loop) addToSetup(code, fix, purpose string) *Finding {
	var commands []string
	for _, command := range l.Setup {
		commands = append(commands, command.Run)
	}
	return &Finding{Code: code, Fix: fix, Config: listLine("setup", commands, "COMMAND THAT "+purpose)}
}

const variableName = "['\"`$]?([A-Z][A-Z0-9_]+)\\b['\"`]?"

var (
	unset = lazy.Regexp(variableName + `: (?:parameter (?:null or )?not set|unbound variable)` +
		`|KeyError: '([A-Z][A-Z0-9_]+)'|key not found: "([A-Z][A-Z0-9_]+)"` +
		`|(?i:env(?:ironment)? var(?:iable)?(?: not found)?):? ` + variableName +
		`|` + variableName + `(?i: env(?:ironment)? var(?:iable)?)? ` +
		`(?:is (?:not set|unset|not defined|undefined|required|missing|empty)|must be set|not set)`)
	inCommand  = lazy.Regexp(`\$\{?([A-Z][A-Z0-9_]+)`)
	secretName = lazy.Regexp(`TOKEN|KEY|SECRET|PASSW|CREDENTIAL|AUTH`)
)

func (l Loop) unsetVariable(ran verify.Run) *Finding {
	for _, found := range unset().FindAllStringSubmatch(ran.Output, -1) {
		if finding := l.passVariable(cmp.Or(found[1:]...)); finding != nil {
			return finding
		}
	}
	return nil
}

// variableLeftBehind finds a variable that the command uses and the user has set. Without it a client goes to
// its default address, and the refusal there is not the cause.
func (l Loop) variableLeftBehind(ran verify.Run) *Finding {
	isUnset := func(name string) bool { return proc.Getenv(l.Environ, name) == "" }
	return l.passFirst(slices.DeleteFunc(variablesIn(ran.Command), isUnset))
}

func (l Loop) variableInCommand(ran verify.Run) *Finding {
	return l.passFirst(variablesIn(ran.Command))
}

// variablesIn names the variables that a command uses, and does not set itself.
func variablesIn(command string) (names []string) {
	for _, found := range inCommand().FindAllStringSubmatch(command, -1) {
		if !strings.Contains(command, found[1]+"=") {
			names = append(names, found[1])
		}
	}
	return names
}

func (l Loop) passFirst(names []string) *Finding {
	for _, name := range names {
		if finding := l.passVariable(name); finding != nil {
			return finding
		}
	}
	return nil
}

// passVariable gives nil for a variable that the sandbox has.
func (l Loop) passVariable(name string) *Finding {
	has := slices.Concat(l.Loop.Env, l.Loop.Secrets, []string{"HOME", "PATH", "PWD", "TMPDIR", "CI"})
	if slices.Contains(has, name) || proc.Getenv(proc.Inherited(l.Environ), name) != "" {
		return nil
	}
	if slices.Contains(slices.Concat(catalog.ModelCredentials(), secret.GitHubVariables()), name) {
		return &Finding{
			Code: "unset_variable",
			Fix: "No command gets " + name + ", since an agent's code could use it. Leave out what needs it. " +
				"Or begin the command with " + name + "=$VARIABLE, and name a key that can do little harm:",
			Config: listLine("secrets", l.Loop.Secrets, "VARIABLE"),
		}
	}
	finding := &Finding{
		Code:   "unset_variable",
		Fix:    "The sandbox has no " + name + ". Set it here and under env: of the workflow's step, and name it:",
		Config: listLine("env", l.Loop.Env, name),
	}
	if proc.Getenv(l.Environ, name) != "" {
		finding.Fix = name + " is set here, but the sandbox gets only the variables that the config names:"
	}
	if secretName().MatchString(name) {
		finding.Config = listLine("secrets", l.Loop.Secrets, name)
	}
	return finding
}

var noHistory = lazy.Regexp(`No names found|No (?:annotated )?tags can describe` +
	`|(?i)is shallow|shallow (?:clone|repos)|setuptools.scm was unable` +
	`|fatal: (?:bad revision|ambiguous argument '[^']*': unknown revision)|no (?:git )?tags? found`)

func (l Loop) missingHistory(ran verify.Run) *Finding {
	switch {
	case !noHistory().MatchString(ran.Output):
		return nil
	case l.Loop.FullHistory():
		return &Finding{Code: "no_tags", Fix: "It needs a tag or a commit that the remote lacks. Run git push --tags."}
	}
	return &Finding{
		Code:   "no_history",
		Fix:    "It needs tags or earlier commits, which a workspace has only with:",
		Config: "history: full",
	}
}

var wantsRoot = lazy.Regexp(`(?i)sudo: |are you root|requires? (?:root|superuser)|Could not open lock file` +
	`|(?:permission denied|read-only file system)[^\n]*[ '"]/(?:usr|opt|etc|var/lib)/|docker\.sock|Docker daemon`)

func (l Loop) needsRoot(ran verify.Run) *Finding {
	if !wantsRoot().MatchString(ran.Output) {
		return nil
	}
	const fix = "The sandbox has no root and no Docker. " +
		"Install system packages on this machine and in an earlier step of the workflow. " +
		"Let setup write only to the checkout and the home folder."
	return &Finding{Code: "needs_root", Fix: fix}
}

var noLogin = lazy.Regexp(`\bE40[13]\b|ENEEDAUTH|401 (?:Unauthorized|Client Error)|could not read Username`)

func (l Loop) refusedLogin(ran verify.Run) *Finding {
	if !noLogin().MatchString(ran.Output) {
		return nil
	}
	return &Finding{
		Code:   "needs_login",
		Fix:    "A server wants a login, and the sandbox has none of yours. Put a token in a variable, and name it:",
		Config: listLine("secrets", l.Loop.Secrets, "VARIABLE"),
	}
}

var noHost = lazy.Regexp(`Could not resolve host|ENOTFOUND|EAI_AGAIN|no such host|failure in name resolution` +
	`|Name or service not known|Network is unreachable`)

func (l Loop) noNetwork(ran verify.Run) *Finding {
	if !noHost().MatchString(ran.Output) {
		return nil
	}
	return &Finding{
		Code:   "no_network",
		Fix:    "A host cannot be reached from here. If you use a mirror, name the variable that points to it:",
		Config: listLine("env", l.Loop.Env, "VARIABLE"),
	}
}

var (
	refused = lazy.Regexp(`(?im)^.*(?:connection refused|ECONNREFUSED` +
		`|(?:could not|couldn't|can't|failed to) connect to|connection to server).*$`)
	port = lazy.Regexp(`(?:(?:localhost|127\.0\.0\.1|::1\]?):|[Pp]ort[ =]|PGSQL\.)(\d{2,5})\b`)
)

func (l Loop) refusedConnection(ran verify.Run) *Finding {
	line := refused().FindString(ran.Output)
	const curlCannotConnect = 7 // with -s, curl says so in no other way
	isQuietCurl := ran.ExitCode == curlCannotConnect && strings.Contains(ran.Command, "curl")
	if line == "" && !isQuietCurl {
		return nil
	}
	number := cmp.Or(firstGroup(port(), line), firstGroup(port(), ran.Output), firstGroup(port(), ran.Command))
	known := map[string]struct{ name, ready string }{
		"5432":  {"postgres", "pg_isready -h 127.0.0.1"},
		"3306":  {"mysql", "mysqladmin ping -h 127.0.0.1"},
		"6379":  {"redis", "redis-cli ping"},
		"27017": {"mongo", "mongosh --eval 1"},
	}[number]
	where := "where it connects"
	if number != "" {
		where = "on port " + number
	}
	fix := "Nothing listens " + where + ". Have each workspace start the server:"
	if len(l.Loop.Services) > 0 {
		fix = "Nothing listens " + where + ". Services start only after setup. Correct their ports, or add one:"
	}
	config := fmt.Sprintf(`services: {%s: {run: "COMMAND THAT STARTS IT", ready: %q}}`,
		cmp.Or(known.name, "server"), cmp.Or(known.ready, "COMMAND THAT ASKS IT"))
	return &Finding{Code: "refused_connection", Fix: fix, Config: config}
}

// listLine gives a key's line with one more element than it has.
func listLine(key string, has []string, more string) string {
	var words []string
	for _, text := range has {
		if text != more {
			words = append(words, word(text))
		}
	}
	return key + ": [" + strings.Join(append(words, word(more)), ", ") + "]"
}

var plainWord = lazy.Regexp(`^[A-Za-z][\w-]*$`)

// word quotes text for YAML, unless it is plainly a name.
func word(text string) string {
	isKeyword := slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text))
	if plainWord().MatchString(text) && !isKeyword {
		return text
	}
	return strconv.Quote(text)
}
