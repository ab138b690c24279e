// Package changes builds the entries of a diff for tests.
package changes

import "github.com/loopbeat/loopbeat/internal/gitrepo"

const fileMode = "100644"

// Edit changes the text of a file.
func Edit(name, before, after string) gitrepo.Change {
	change := Add(name, after)
	change.OldPath = name
	change.OldMode = fileMode
	change.Old = []byte(before)
	return change
}

// Add creates a file.
func Add(name, text string) gitrepo.Change { return AddAs(fileMode, name, text) }

// AddAs creates an entry with one of git's modes, such as a symlink's.
func AddAs(mode, name, text string) gitrepo.Change {
	return gitrepo.Change{Path: name, Mode: mode, New: []byte(text), Size: int64(len(text))}
}

// Move renames a file, or deletes it if the new name is empty.
func Move(from, to string) gitrepo.Change {
	change := Edit(from, "a", "a")
	change.Path = to
	return change
}
