package starter

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed scaffold.txtar
var contractFiles []byte

// Scaffolded is what Scaffold did. Its JSON is the public form.
type Scaffolded struct {
	OK      bool     `json:"ok"`
	Target  string   `json:"target"`
	Written []string `json:"written"`
	Kept    []string `json:"kept"` // were there already
}

// Scaffold starts a loop contract in a folder, which it makes if need be.
// It replaces no file, and leaves none if it fails.
func Scaffold(folder string) (Scaffolded, error) {
	folder, err := filepath.Abs(folder)
	done := Scaffolded{Target: folder, Written: []string{}, Kept: []string{}}
	if err := errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return done, fmt.Errorf("cannot make the contract's folder: %w; "+
			"name a new folder, or one that you can write to", err)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return done, err
	}
	defer root.Close()
	for _, name := range []string{"SPEC.md", "WORKFLOW.md", "TASKS.json", ".loop/state.json"} {
		if _, err := root.Lstat(name); err == nil {
			return done, fmt.Errorf("%s already holds %s; "+
				"name another folder, or check this one with loopbeat doctor", folder, name)
		}
	}
	if err := done.fill(root); err != nil {
		for _, name := range done.Written {
			_ = root.Remove(name) // the first error is the one to report
		}
		return done, fmt.Errorf("cannot write the contract: %w; move what is in the way, or name another folder", err)
	}
	done.OK = true
	return done, nil
}

func (done *Scaffolded) fill(root *os.Root) error {
	loop := strconv.Quote(strings.ToValidUTF8(filepath.Base(done.Target), "?"))
	for _, file := range txtar.Parse(contractFiles).Files {
		if err := root.MkdirAll(path.Dir(file.Name), 0o755); err != nil {
			return err
		}
		content := bytes.ReplaceAll(file.Data, []byte("@LOOP@"), []byte(loop))
		if err := done.create(root, file.Name, content); err != nil {
			return err
		}
	}
	return nil
}

func (done *Scaffolded) create(root *os.Root, name string, content []byte) error {
	mode := fs.FileMode(0o644)
	if path.Dir(name) == "scripts" {
		mode = 0o755
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		done.Kept = append(done.Kept, name)
		return nil
	} else if err != nil {
		return err
	}
	done.Written = append(done.Written, name)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (done Scaffolded) String() string {
	text := "Wrote a loop contract in " + done.Target + ":\n  " + strings.Join(done.Written, "\n  ") + "\n"
	if len(done.Kept) > 0 {
		text += "Kept as they were: " + strings.Join(done.Kept, ", ") + "\n"
	}
	return text + "\nNext, fill in each REPLACE in SPEC.md and TASKS.json, and put your tests in scripts/verify-fast.\n"
}
