package testresult

import (
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/loopbeat/loopbeat/internal/proc"
)

//go:embed hooks
var hooks embed.FS

// reportsVariable tells the hooks where to write. Without it they do nothing.
const reportsVariable = "LOOPBEAT_TEST_REPORTS"

// setting is a variable that loads a hook.
type setting struct {
	variable, value string
	separator       string // if the variable is a list, to which the value is added in front

	// programs get a shim on PATH that puts the value back, for a command such as `PYTHONPATH=src pytest`.
	programs []string
}

func (s setting) entry(old string) string {
	if old == "" || s.separator == "" {
		return s.variable + "=" + s.value
	}
	return s.variable + "=" + s.value + s.separator + old
}

func settings(hooks string, getenv func(string) string) []setting {
	return slices.Concat(goSettings(hooks), pythonSettings(hooks), nodeSettings(hooks),
		cargoSettings(hooks, getenv), rspecSettings(hooks), phpSettings(hooks, getenv))
}

// installHooks gives the command's variables.
func (r *Recorder) installHooks(root *os.Root, given []string) ([]string, error) {
	err := fs.WalkDir(hooks, "hooks", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := hooks.ReadFile(name)
		return cmp.Or(err, r.writeProgram(root, name, data))
	})
	if err := cmp.Or(err, r.box.WriteFile(r.path("reports/.keep"), nil)); err != nil {
		return nil, err
	}

	env := append(slices.Clone(given), reportsVariable+"="+r.path("reports"))
	inherited := slices.Concat(savedGoFlags(r.box), r.box.Environ())
	getenv := func(name string) string { return proc.Getenv(slices.Concat(inherited, env), name) }
	for _, s := range settings(r.path("hooks"), getenv) {
		env = append(env, s.entry(getenv(s.variable)))
		for _, program := range s.programs {
			if _, err := r.box.LookPath(program); err != nil {
				continue // a shim would make it seem to be installed
			}
			folder := filepath.Join("shims", program)
			script := shim(r.path(folder), program, s)
			if err := r.writeProgram(root, filepath.Join(folder, program), script); err != nil {
				return nil, err
			}
			env = append(env, "PATH="+r.path(folder)+":"+getenv("PATH"))
		}
	}
	return env, nil
}

func (r *Recorder) path(name string) string { return filepath.Join(r.box.Root(), r.folder, name) }

func (r *Recorder) writeProgram(root *os.Root, name string, data []byte) error {
	if err := r.box.WriteFile(r.path(name), data); err != nil {
		return err
	}
	file, err := root.OpenFile(filepath.Join(r.folder, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	return cmp.Or(file.Chmod(0o755), file.Close())
}

// shimScript takes its own folder off PATH, so that a version manager that searches PATH does not find it again.
const shimScript = `#!/bin/sh
folder=FOLDER
value=VALUE
case "${VARIABLE-}" in
"$value"*) ;;
*) export VARIABLE="$value${VARIABLE:+SEPARATOR$VARIABLE}" ;;
esac
while case "$PATH" in *"$folder:"*) true ;; *) false ;; esac; do
	PATH=${PATH%%"$folder:"*}${PATH#*"$folder:"}
done
exec PROGRAM "$@"
`

func shim(folder, program string, s setting) []byte {
	fill := strings.NewReplacer("FOLDER", quote(folder), "VALUE", quote(s.value),
		"VARIABLE", s.variable, "SEPARATOR", s.separator, "PROGRAM", program)
	return []byte(fill.Replace(shimScript))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
