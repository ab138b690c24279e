package project

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// nodeManager is how one package manager is installed and used.
type nodeManager struct {
	name      string
	source    string // its npm package; none for npm, which comes with Node
	install   string
	exec      string // goes before a program that the project depends on
	inMembers string // goes before a script of the workspace's members
}

var pnpmLockVersion = lazy.Regexp(`^lockfileVersion: '?(\d)`)

// nodeManager goes by package.json's packageManager, or else by the lock file.
func (p project) nodeManager(declared string) nodeManager {
	name, version, _ := strings.Cut(declared, "@")
	version, _, _ = strings.Cut(version, "+")
	if !releaseNumber().MatchString(version) {
		version = ""
	}
	switch cmp.Or(name, p.nodeManagerByFiles()) {
	case "pnpm":
		return nodeManager{
			name:      "pnpm",
			source:    "pnpm@" + cmp.Or(version, p.versionInCI("pnpm/action-setup", "version"), p.pnpmByLock()),
			install:   "pnpm install " + p.lockOption("--no-lockfile", "pnpm-lock.yaml"),
			exec:      "pnpm exec ",
			inMembers: "pnpm --recursive run ",
		}
	case "bun":
		return nodeManager{
			name:      "bun",
			source:    "bun@" + cmp.Or(version, p.versionInCI("oven-sh/setup-bun", "bun-version"), "1"),
			install:   "bun install " + p.lockOption("--no-save", "bun.lock", "bun.lockb"),
			exec:      "bun run ",
			inMembers: "bun run --filter '*' ",
		}
	case "yarn":
		return p.yarn(version)
	}
	npm := nodeManager{name: "npm", install: "npm install --no-package-lock", exec: "npx ", inMembers: npmInMembers}
	if p.hasLock("package-lock.json") || p.hasLock("npm-shrinkwrap.json") {
		npm.install = "npm ci"
	}
	for _, option := range []string{"--legacy-peer-deps", "--force"} {
		if p.ci.first("npm ci", "npm install", "npm i").hasWord(option) {
			npm.install += " " + option
		}
	}
	return npm
}

// npmInMembers also serves Yarn 1, whose own command fails on a member that lacks the script.
const npmInMembers = "npm run --workspaces --if-present "

func (p project) nodeManagerByFiles() string {
	switch {
	case p.hasLock("package-lock.json") && p.ci.runs("npm ci"):
		return "npm"
	case p.hasLock("pnpm-lock.yaml"), p.has("pnpm-workspace.yaml"):
		return "pnpm"
	case p.hasLock("bun.lock"), p.hasLock("bun.lockb"):
		return "bun"
	case p.hasLock("yarn.lock"):
		return "yarn"
	}
	return "npm"
}

func (p project) yarn(version string) nodeManager {
	isModern := version != "" && !strings.HasPrefix(version, "1.") || version == "" && p.has(".yarnrc.yml")
	if isModern {
		return nodeManager{
			name:      "yarn",
			source:    "@yarnpkg/cli-dist@" + cmp.Or(version, "4"),
			install:   "yarn install",
			exec:      "yarn run ",
			inMembers: "yarn workspaces foreach --all --topological run ",
		}
	}
	return nodeManager{
		name:      "yarn",
		source:    "yarn@" + cmp.Or(version, "1"),
		install:   "yarn install " + p.lockOption("--no-lockfile", "yarn.lock"),
		exec:      "yarn run ",
		inMembers: npmInMembers,
	}
}

// lockOption holds an install to the lock file, or keeps it from writing one.
func (p project) lockOption(without string, locks ...string) string {
	for _, lock := range locks {
		if p.hasLock(lock) {
			return "--frozen-lockfile"
		}
	}
	return without
}

func (p project) versionInCI(action, input string) string {
	return Toolchain{}.orFrom("CI", p.ci.inputs(action, input)...).Newest()
}

// pnpmByLock gives the last pnpm that reads the lock file without rewriting it.
func (p project) pnpmByLock() string {
	byFormat := map[string]string{"5": "7", "6": "8"}
	if format := pnpmLockVersion().FindStringSubmatch(p.text("pnpm-lock.yaml")); format != nil {
		return cmp.Or(byFormat[format[1]], "10")
	}
	return "10"
}

// run gives the command for a script of the root, or else of the workspace's members.
func (m nodeManager) run(name string, root map[string]string) string {
	command := m.name + " run " + name
	switch {
	case root[name] == "":
		command = m.inMembers + name
	case command == "npm run test":
		command = "npm test"
	}
	if containsAny(root[name], "react-scripts test", "craco test") {
		return "CI=true " + command // Without it they wait for changes.
	}
	return command
}
