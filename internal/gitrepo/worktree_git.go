package gitrepo

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownGit is what a worktree's .git holds beside its objects.
type ownGit struct {
	refs    []string // as the lines of packed-refs
	shallow []string // commits whose parents are not there
	hidden  []string // blobs that are not there
	config  string
	index   []byte
}

// standIn is what git shows for a file that was left out, so that git log -p and git diff can pass over it.
const standIn = "loopbeat leaves this file out of workspaces.\n"

// writeOwnGit makes the folder a repository, so that git and the tools that call it work there.
func (w *Worktree) writeOwnGit(own ownGit) error {
	config := "[core]\ncheckStat = minimal\ntrustctime = false\n[user]\nname = agent\nemail = agent@loopbeat.invalid\n"
	// Only in a partial clone will git commit while the files that were left out have no blobs.
	config += "[remote \"left-out\"]\npromisor = true\n"
	if len(w.commit) == 2*sha256.Size {
		config += "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	refs := slices.Clone(own.refs)
	standInID := blobID([]byte(standIn), len(w.commit))
	emptyID := blobID(nil, len(w.commit))
	for _, blob := range slices.Compact(slices.Sorted(slices.Values(own.hidden))) {
		if blob != standInID && blob != emptyID {
			refs = append(refs, standInID+" refs/replace/"+blob)
		}
	}
	files := map[string]string{
		"HEAD":            "ref: refs/heads/work\n",
		"refs/heads/work": w.commit + "\n",
		"packed-refs":     asLines(refs),
		"shallow":         asLines(own.shallow),
		"config":          config + own.config,
		"index":           string(own.index),
		"info/exclude":    toolLeftovers,
	}
	if w.view.Branch != "" {
		files["refs/remotes/origin/HEAD"] = "ref: refs/remotes/origin/" + w.view.Branch + "\n"
	}
	var err error
	for name, content := range files {
		if content != "" {
			err = errors.Join(err, writeFile(filepath.Join(w.dir, ".git", name), content))
		}
	}
	return err
}

func (w *Worktree) packDir() string { return filepath.Join(w.dir, ".git", "objects", "pack") }

func asLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// configSection gives a section of a git config file with one key.
func configSection(section, name, key, value string) string {
	return fmt.Sprintf("[%s %s]\n%s = %s\n", section, quoted(name), key, quoted(value))
}

// copyFile keeps the mode of a file that it overwrites.
func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
