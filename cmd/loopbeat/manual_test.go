package main

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

const projectRoot = "../.."

// page is one file of the manual, as GitHub reads it.
type page struct {
	name   string
	source []byte
	ast.Node
}

func projectFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(projectRoot, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func readPage(t *testing.T, name string) page {
	source := projectFile(t, name)
	return page{name, source, goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))}
}

func readManual(t *testing.T) []page {
	pages := []page{readPage(t, "README.md"), readPage(t, "CONTRIBUTING.md")}
	for _, pattern := range []string{"docs/*.md", "docs/*/*.md"} {
		names, _ := fs.Glob(os.DirFS(projectRoot), pattern)
		for _, name := range names {
			pages = append(pages, readPage(t, name))
		}
	}
	return pages
}

// nodesIn lists the nodes of one type at or below a node.
func nodesIn[T ast.Node](root ast.Node) (found []T) {
	if node, is := root.(T); is {
		found = append(found, node)
	}
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		found = append(found, nodesIn[T](child)...)
	}
	return found
}

func (p page) text(node ast.Node) (words string) {
	for _, piece := range nodesIn[*ast.Text](node) {
		words += string(piece.Value(p.source))
	}
	return words
}

// code lists what is in backticks below a node.
func (p page) code(node ast.Node) (spans []string) {
	for _, span := range nodesIn[*ast.CodeSpan](node) {
		spans = append(spans, p.text(span))
	}
	return spans
}

// rows gives what is in backticks, by row and cell, in the tables whose first column has this title.
func (p page) rows(title string) (rows [][][]string) {
	for _, row := range nodesIn[*tables.TableRow](p.Node) {
		if header := row.Parent().FirstChild(); p.text(header.FirstChild()) == title {
			var cells [][]string
			for _, cell := range nodesIn[*tables.TableCell](row) {
				cells = append(cells, p.code(cell))
			}
			rows = append(rows, cells)
		}
	}
	return rows
}

// names gives the first column of rows.
func (p page) names(title string) (names []string) {
	for _, row := range p.rows(title) {
		names = append(names, row[0]...)
	}
	return names
}

// agree fails for each name that only one side has.
func agree(t *testing.T, where string, listed, actual []string) {
	t.Helper()
	if len(actual) == 0 {
		t.Errorf("%s: nothing was found to compare with", where)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, actual)))) {
		if !slices.Contains(listed, name) {
			t.Errorf("%s: %q is missing", where, name)
		} else if !slices.Contains(actual, name) {
			t.Errorf("%s: %q does not exist", where, name)
		}
	}
}

// links lists a page's relative links and images, with paths from the project's root.
func (p page) links(t *testing.T) (links []*url.URL) {
	var targets []string
	for _, link := range nodesIn[*ast.Link](p.Node) {
		targets = append(targets, string(link.Destination))
	}
	for _, image := range nodesIn[*ast.Image](p.Node) {
		targets = append(targets, string(image.Destination))
	}
	for _, target := range targets {
		switch link, err := url.Parse(target); {
		case err != nil:
			t.Errorf("%s: %v", p.name, err)
		case link.IsAbs():
		case link.Path == "":
			links = append(links, &url.URL{Path: p.name, Fragment: link.Fragment})
		default:
			links = append(links, &url.URL{Path: path.Join(path.Dir(p.name), link.Path), Fragment: link.Fragment})
		}
	}
	return links
}

func (p page) anchors() (anchors []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range nodesIn[*ast.Heading](p.Node) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(p.text(heading)), ""), " ", "-"))
	}
	return anchors
}

func TestManualLinksResolve(t *testing.T) {
	for _, p := range readManual(t) {
		for _, link := range p.links(t) {
			if _, err := os.Stat(filepath.Join(projectRoot, link.Path)); err != nil || !filepath.IsLocal(link.Path) {
				t.Errorf("%s links to %s, which is not in the repository", p.name, link)
			} else if link.Fragment != "" && !slices.Contains(readPage(t, link.Path).anchors(), link.Fragment) {
				t.Errorf("%s links to %s, and there is no such heading", p.name, link)
			}
		}
	}
}

func TestManualPagesAreLinkedFromTheReadme(t *testing.T) {
	pages := readManual(t)
	links := pages[0].links(t)
	for _, p := range pages[1:] {
		if !slices.ContainsFunc(links, func(link *url.URL) bool { return link.Path == p.name }) {
			t.Errorf("README.md does not link to %s", p.name)
		}
	}
}
