package engine

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Bounds on the files that rules import. Beyond them a file is only named in the prompt.
const (
	deepestImport   = 5
	mostImports     = 50
	mostImportBytes = 128 << 10
)

var (
	importMark = lazy.Regexp(`(?:^|[\s(*_])@((?:\\ |[^\s*()<>"'` + "`" + `])+)`)
	codeInText = lazy.Regexp("(?ms)^ *```.*?^ *```|^ *~~~.*?^ *~~~|`[^`\n]*`")
)

// importsOf lists the paths that a document names as @path, from the repository's root. A path is
// relative to the document. Those in code, and those that lead out of the repository or into the
// folders of git and the loop, are left out.
func importsOf(document Document) (names []string) {
	prose := codeInText().ReplaceAllString(document.Text, " ")
	for _, match := range importMark().FindAllStringSubmatch(prose, -1) {
		written, _, _ := strings.Cut(strings.ReplaceAll(match[1], `\ `, " "), "#")
		written = strings.TrimRight(written, ".,;:!?")
		if written == "" || strings.ContainsAny(written[:1], "/~") {
			continue
		}
		name := path.Join(path.Dir(document.Path), written)
		top, _, _ := strings.Cut(strings.ToLower(name), "/")
		if fs.ValidPath(name) && !slices.Contains([]string{".", ".git", ".loop"}, top) {
			names = append(names, name)
		}
	}
	return names
}

// importer follows the imports of rules files into a Guidance.
type importer struct {
	tree     fs.FS
	guidance *Guidance
	files    int // read so far
	bytes    int // put in the prompt so far
}

// follow records all that a rules file imports, directly or not. If the rules are in the prompt, it adds
// the imported files too. A path that is not there is recorded as well, since an agent could create it.
func (im *importer) follow(rules Document, inPrompt bool) {
	seen := map[string]bool{rules.Path: true}
	level := []Document{rules}
	for depth := 1; len(level) > 0; depth++ {
		var next []Document
		for _, document := range level {
			for _, name := range importsOf(document) {
				if seen[name] {
					continue
				}
				seen[name] = true
				im.guidance.addImport(name, rules.Path)
				if imported, ok := im.load(name, depth, inPrompt); ok {
					next = append(next, imported)
				}
			}
		}
		level = next
	}
}

// load is false for a file that is not there, or beyond the bounds.
func (im *importer) load(name string, depth int, inPrompt bool) (Document, bool) {
	if !isPlainFile(im.tree, name) {
		return Document{}, false
	}
	var document Document
	withinBounds := depth <= deepestImport && im.files < mostImports
	if withinBounds {
		im.files++
		document = read(im.tree, name)
	}
	switch {
	case !inPrompt || rootRules().MatchString(name) || strings.Contains(document.Text, "\x00"):
	case withinBounds && im.bytes+len(document.Text) <= mostImportBytes:
		im.bytes += len(document.Text)
		im.guidance.addRules(document)
	default:
		im.guidance.Others = append(im.guidance.Others, Document{name, "imported by the rules"})
	}
	return document, withinBounds
}

// isPlainFile is false if the file, or a folder above it, is a link: that could lead anywhere.
func isPlainFile(tree fs.FS, name string) bool {
	folder := "."
	var kind fs.FileMode
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := fs.ReadDir(tree, folder)
		at := slices.IndexFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == part })
		if at < 0 || entries[at].Type()&fs.ModeSymlink != 0 {
			return false
		}
		kind = entries[at].Type()
		folder = path.Join(folder, part)
	}
	return kind.IsRegular()
}

func (g *Guidance) addImport(name, rules string) {
	if g.Imported == nil {
		g.Imported = map[string][]string{}
	}
	g.Imported[name] = append(g.Imported[name], rules)
}
