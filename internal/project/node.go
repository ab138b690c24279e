package project

import (
	"cmp"
	"encoding/json"
	"strings"
)

func (p project) node() Conventions {
	var manifest struct {
		Scripts                       map[string]string
		PackageManager                string
		Dependencies, DevDependencies map[string]json.RawMessage
		Workspaces                    json.RawMessage
	}
	if json.Unmarshal([]byte(p.text("package.json")), &manifest) != nil {
		return Conventions{}
	}
	runner, tool, install := p.packageManager(manifest.PackageManager)
	c := Conventions{ProjectType: "node", TaskRunner: runner}
	if len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) > 0 || runner != "npm" {
		c.Setup = []string{tool + " " + install}
	}
	for _, name := range []string{"lint", "typecheck", "test"} {
		if isCheck(manifest.Scripts[name]) {
			run := strings.Replace(tool+" run "+name, "npm run test", "npm test", 1)
			c.Verify = append(c.Verify, Command{name, run})
		}
	}
	return c
}

// isCheck reports whether a script checks something, ends by itself and rewrites no file.
func isCheck(script string) bool {
	watches := strings.Contains(script+" ", "--watch ")
	rewrites := strings.Contains(script, "--fix")
	isPlaceholder := script == "" || strings.Contains(script, "no test specified")
	return !watches && !rewrites && !isPlaceholder
}

// packageManager reaches pnpm and Yarn through npx, since only npm comes with every Node.
func (p project) packageManager(declared string) (runner, tool, install string) {
	name, version, _ := strings.Cut(declared, "@")
	version, _, _ = strings.Cut(version, "+")
	if strings.Trim(version, "0123456789.") != "" {
		version = ""
	}
	switch {
	case name == "pnpm" || name == "" && p.has("pnpm-lock.yaml"):
		flag := p.flagIf("pnpm-lock.yaml", " --frozen-lockfile", " --no-lockfile")
		return "pnpm", "npx --yes pnpm@" + cmp.Or(version, "10"), "install" + flag
	case p.usesModernYarn(name, version):
		return "yarn", "npx --yes --package @yarnpkg/cli-dist@" + cmp.Or(version, "4") + " yarn", "install"
	case name == "yarn" || name == "" && p.has("yarn.lock"):
		return "yarn", "npx --yes yarn@1", "install" + p.flagIf("yarn.lock", " --frozen-lockfile", " --no-lockfile")
	case p.has("package-lock.json", "npm-shrinkwrap.json"):
		return "npm", "npm", "ci"
	}
	return "npm", "npm", "install --no-package-lock"
}

func (p project) flagIf(file, with, without string) string {
	if p.has(file) {
		return with
	}
	return without
}

// usesModernYarn reports whether the declared package manager, or else the files, mean Yarn 2 or later.
func (p project) usesModernYarn(name, version string) bool {
	if name == "" {
		return p.has("yarn.lock") && p.has(".yarnrc.yml")
	}
	return name == "yarn" && !strings.HasPrefix(version, "1.")
}
