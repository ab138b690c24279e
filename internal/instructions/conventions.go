package instructions

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

const (
	longestConvention = 8000 // characters of each file
	mostSubjects      = 15
)

// Conventions gathers how the project wants a change to be presented, from the base's files and history.
func Conventions(ctx context.Context, repo *gitrepo.Repo, base *gitrepo.Tree) engine.Conventions {
	conventions := engine.Conventions{Template: PullTemplate(base)}
	if name := communityFile(base, "contributing", false); name != "" {
		conventions.Contributing = engine.Document{Path: name, Text: readConvention(base, name)}
	}
	// The loop's own commits are no example of the project's style.
	subjects := repo.Subjects(ctx, base.Commit, "loopbeat: ", safetext.ItemTrailer)
	for _, subject := range subjects[:min(len(subjects), mostSubjects)] {
		conventions.Subjects = append(conventions.Subjects, textfile.Cut(safetext.OneLine(subject), 200))
	}
	return conventions
}

// PullTemplate gives the project's template for pull requests, or "". Of several in a folder, GitHub applies
// none by itself, so one is taken only if it is alone there or is named as the default.
func PullTemplate(files fs.FS) string {
	if name := communityFile(files, "pull_request_template", false); name != "" {
		return readConvention(files, name)
	}
	folder := communityFile(files, "pull_request_template", true)
	if folder == "" {
		return ""
	}
	entries, _ := fs.ReadDir(files, folder)
	for _, entry := range entries {
		if len(entries) == 1 || hasStem(entry, "default") || hasStem(entry, "pull_request_template") {
			return readConvention(files, path.Join(folder, entry.Name()))
		}
	}
	return ""
}

// communityFile looks for a file, or a folder, where GitHub does and in the same order. It gives "" if there is none.
func communityFile(files fs.FS, stem string, isFolder bool) string {
	for _, folder := range []string{".github", ".", "docs"} {
		entries, _ := fs.ReadDir(files, folder)
		for _, entry := range entries {
			if entry.IsDir() == isFolder && hasStem(entry, stem) {
				return path.Join(folder, entry.Name())
			}
		}
	}
	return ""
}

func hasStem(entry fs.DirEntry, stem string) bool {
	extension, found := strings.CutPrefix(strings.ToLower(entry.Name()), stem)
	return found && slices.Contains([]string{"", ".md", ".markdown", ".txt", ".rst", ".adoc"}, extension)
}

// readConvention gives "" for a file that cannot be read: the work can be done without it.
func readConvention(files fs.FS, name string) string {
	raw, _ := fs.ReadFile(files, name)
	return textfile.Cut(strings.TrimSpace(textfile.Decode(raw)), longestConvention)
}
