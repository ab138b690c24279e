package proc

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// The names that a sandbox inherits, beside the locale. Caches that a tool writes to, such as
// GOPATH and CARGO_HOME, are left out, so that they fall to the scratch home.
const (
	plainNames = `LANG LANGUAGE TZ TERM NO_COLOR CI USER LOGNAME SOURCE_DATE_EPOCH NO_PROXY no_proxy
		SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT
		NIX_SSL_CERT_FILE AWS_CA_BUNDLE CARGO_HTTP_CAINFO
		GOROOT GOFLAGS GOTOOLCHAIN GOPRIVATE GONOPROXY GONOSUMDB GOEXPERIMENT CGO_ENABLED CGO_CFLAGS CGO_LDFLAGS
		CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR
		JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME DOTNET_ROOT NODE_PATH VIRTUAL_ENV CONDA_PREFIX
		RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS PYENV_ROOT PYENV_VERSION RBENV_ROOT RBENV_VERSION NVM_DIR VOLTA_HOME
		ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR`
	// These pass only without a user, a password or a query.
	addressNames = `HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy GOPROXY GOSUMDB
		NPM_CONFIG_REGISTRY npm_config_registry COREPACK_NPM_REGISTRY PIP_INDEX_URL UV_DEFAULT_INDEX`
	// These pass with RealHome, to find the login.
	loginNames = `XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME`
	// Version managers look under HOME unless they are told where they were installed.
	toolchainHomes = `RUSTUP_HOME=.rustup PYENV_ROOT=.pyenv RBENV_ROOT=.rbenv NVM_DIR=.nvm VOLTA_HOME=.volta
		ASDF_DATA_DIR=.asdf MISE_DATA_DIR=.local/share/mise`
	// With RealHome, these keep caches in the scratch home.
	scratchCaches = `XDG_CACHE_HOME=.cache GOPATH=go CARGO_HOME=.cargo npm_config_cache=.npm PYTHONUSERBASE=.local`
	// Where setup commands install tools, in the scratch home and in the worktree.
	toolsInHome = `.cache/bin go/bin .cargo/bin .bun/bin .deno/bin .dotnet/tools .local/share/pnpm`
	toolsInWork = `.venv/bin venv/bin node_modules/.bin vendor/bin`
)

func (s *Sandbox) environment() []string {
	home := Getenv(s.options.Environ, "HOME")
	env := slices.Concat(toolchains(home), inherited(s.options), s.options.Variables)
	env = append(env, bypassProxy(env)...)
	env = append(env, "PATH="+s.usablePath(), "HOME="+s.Home(), "TMPDIR="+s.Temp(),
		// Java takes its home from the user database, not from HOME.
		"GRADLE_USER_HOME="+filepath.Join(s.Home(), ".gradle"),
		"MAVEN_OPTS="+strings.TrimSpace("-Duser.home="+s.Home()+" "+Getenv(env, "MAVEN_OPTS")))
	if s.user != nil && s.user.UID == nobody {
		env = append(env, "USER=nobody", "LOGNAME=nobody")
	}
	if s.options.RealHome && home != "" {
		env = append(env, "HOME="+home)
		for entry := range strings.FieldsSeq(scratchCaches) {
			env = append(env, strings.Replace(entry, "=", "="+s.Home()+"/", 1))
		}
	}
	return env
}

// Environ gives the variables that every command gets.
func (s *Sandbox) Environ() []string { return slices.Clone(s.env) }

// Inherited gives the entries of the program's environment that a sandbox takes over, and PATH.
func Inherited(environ []string) []string {
	return append(inherited(Options{Environ: environ}), "PATH="+Getenv(environ, "PATH"))
}

// inherited filters the program's environment.
func inherited(o Options) []string {
	plain := strings.Fields(plainNames)
	addresses := strings.Fields(addressNames)
	if o.RealHome {
		plain = append(plain, strings.Fields(loginNames)...)
	}
	return slices.DeleteFunc(distinct(o.Environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		harmless := slices.Contains(addresses, name) && !strings.ContainsAny(value, "@?")
		return !harmless && !slices.Contains(plain, name) && !isLocale(name)
	})
}

// isLocale goes by the full name: LC_ is also a common way to send any variable over ssh.
func isLocale(name string) bool {
	category, ok := strings.CutPrefix(name, "LC_")
	return ok && slices.Contains(strings.Fields("ALL COLLATE CTYPE MESSAGES MONETARY NUMERIC TIME"), category)
}

func toolchains(home string) (env []string) {
	for entry := range strings.FieldsSeq(toolchainHomes) {
		name, folder, _ := strings.Cut(entry, "=")
		for _, path := range under(home, folder) {
			env = append(env, name+"="+path)
		}
	}
	return env
}

// bypassProxy keeps calls to the meter, which listens on loopback, away from a proxy.
func bypassProxy(env []string) []string {
	proxied := slices.ContainsFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "ALL_PROXY"
	})
	hosts := cmp.Or(Getenv(env, "no_proxy"), Getenv(env, "NO_PROXY"))
	if !proxied || hosts == "*" {
		return nil
	}
	hosts = strings.TrimPrefix(hosts+",localhost,127.0.0.1", ",")
	return []string{"NO_PROXY=" + hosts, "no_proxy=" + hosts}
}

// searchPath is the program's PATH, with the places where setup commands install tools. The home's .local/bin
// comes first, so that a project gets its own version of a package manager. The worktree comes last,
// so that a commit cannot put a program in place of one of the machine's.
func (s *Sandbox) searchPath() string {
	path := filepath.Join(s.Home(), ".local/bin")
	path += ":" + cmp.Or(Getenv(s.options.Environ, "PATH"), "/usr/local/bin:/usr/bin:/bin")
	for folder := range strings.FieldsSeq(toolsInHome) {
		path += ":" + filepath.Join(s.Home(), folder)
	}
	for folder := range strings.FieldsSeq(toolsInWork) {
		path += ":" + filepath.Join(s.Work(), folder)
	}
	return path
}

// usablePath leaves out what the sandbox cannot reach, so that a shell finds what LookPath does.
func (s *Sandbox) usablePath() string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(s.searchPath()), func(folder string) bool {
		return !filepath.IsAbs(folder) || s.obstacle(folder) != ""
	}), ":")
}
