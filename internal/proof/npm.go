package proof

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

func scriptsOf(manifest string) map[string]string {
	var keys map[string]json.RawMessage // not a struct, whose fields would match in any case
	var scripts map[string]string
	_ = json.Unmarshal([]byte(manifest), &keys)
	_ = json.Unmarshal(keys["scripts"], &scripts)
	return scripts
}

// npm follows the scripts that the arguments name, here and in any workspace that changed.
func (t *trail) npm(args []string, at place) {
	dir, args := option(args, "--prefix --cwd --dir -C")
	at.dir = path.Join(at.dir, dir)
	at.script = ""
	if len(args) > 0 && among(args[0], "exec x dlx") {
		t.command(args[1:], at)
		return
	}
	if len(args) == 0 || among(args[0], "ci i") {
		args = []string{"install"}
	}
	for _, alias := range [][2]string{{"t", "test"}, {"install", "prepare"}} {
		if args[0] == alias[0] {
			args = append(slices.Clone(args), alias[1])
		}
	}
	t.manifest(path.Join(at.dir, "package.json"), args, at)
	for _, c := range t.changes {
		if path.Base(c.OldPath) == "package.json" && (at.dir == "." || strings.HasPrefix(c.OldPath, at.dir+"/")) {
			t.manifest(c.OldPath, args, at)
		}
	}
}

func (t *trail) manifest(name string, args []string, at place) {
	before, after := t.versions(name)
	old := scriptsOf(before)
	now := scriptsOf(after)
	at.dir = path.Dir(name)
	for _, arg := range args {
		t.tools[arg] = true
		if old[arg] == "" && arg != "install" {
			continue
		}
		for _, script := range []string{arg, "pre" + arg, "post" + arg} {
			if !t.first("npm", name, script) {
				continue
			}
			if old[script] != now[script] {
				t.warn(Warning{
					Kind:    NPMScriptChanged,
					Path:    name,
					Subject: at.command,
					Detail:  script,
					Message: fmt.Sprintf("the command %q runs the script %q, which was changed", at.command, script),
					Grave:   true,
				})
			}
			t.shell(old[script], at)
		}
	}
}
