package safetext

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// blockPrinter writes a parsed document out again in one plain form, which every Markdown parser reads alike.
// Nothing is copied from the source unless the parser has said what it is.
type blockPrinter struct {
	source []byte
	leaf   func(ast.Node) string // prints a block that holds no other blocks
	depth  int
}

// deepestNesting bounds the output, which repeats the marks of every level on each line.
const deepestNesting = 40

func (p blockPrinter) children(parent ast.Node) string {
	p.depth++
	if p.depth > deepestNesting {
		return "…"
	}
	var out strings.Builder
	afterTightText := false
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		text := p.block(node)
		if text == "" {
			continue
		}
		switch {
		case out.Len() == 0:
		case afterTightText && mayInterruptText(node):
			out.WriteString("\n")
		default:
			out.WriteString("\n\n")
		}
		out.WriteString(text)
		afterTightText = node.Kind() == ast.KindTextBlock
	}
	return out.String()
}

func mayInterruptText(node ast.Node) bool {
	list, isList := node.(*ast.List)
	return isList && (!list.IsOrdered() || list.Start == 1)
}

func (p blockPrinter) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Blockquote:
		return indent(p.children(node), "> ", "> ")
	case *ast.List:
		return p.list(node)
	case *gfm.Table:
		return p.table(node)
	case *gfm.FootnoteList:
		return p.children(node)
	case *gfm.Footnote:
		return indent(p.children(node), fmt.Sprintf("[^%d]: ", node.Index), "    ")
	case *ast.Heading:
		return indent(strings.ReplaceAll(p.leaf(node), "\n", " "), strings.Repeat("#", node.Level)+" ", "")
	case *ast.ThematicBreak:
		return "___"
	}
	return p.leaf(node)
}

const largestListNumber = 999_999_999 // one more digit, and it is not a list

func (p blockPrinter) list(list *ast.List) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := fmt.Sprintf("%c ", list.Marker)
		if list.IsOrdered() {
			marker = fmt.Sprint(min(list.Start+len(items), largestListNumber)) + marker
		}
		if text := p.children(item); text != "" {
			items = append(items, indent(text, marker, strings.Repeat(" ", len(marker))))
		}
	}
	if list.IsTight {
		return strings.Join(items, "\n")
	}
	return strings.Join(items, "\n\n")
}

func (p blockPrinter) table(table *gfm.Table) string {
	var rows []string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, p.leaf(cell))
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
		if row == table.FirstChild() {
			rows = append(rows, strings.Repeat("|---", len(cells))+"|")
		}
	}
	return strings.Join(rows, "\n")
}

// indent puts one prefix before a text's first line, and another before the rest. An empty text stays empty.
func indent(text, first, rest string) string {
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		switch {
		case i == 0:
			lines[i] = first + line
		case line == "":
			lines[i] = strings.TrimRight(rest, " ")
		default:
			lines[i] = rest + line
		}
	}
	return strings.Join(lines, "\n")
}

var languageName = lazy.Regexp(`^[\w+#.-]{1,20}$`)

// codeOf gives what a block of code holds, and the language that its fence names.
func codeOf(node ast.Node, source []byte) (code, language string) {
	if fenced, isFenced := node.(*ast.FencedCodeBlock); isFenced {
		language = languageName().FindString(string(fenced.Language(source)))
	}
	return string(node.Lines().Value(source)), language
}

// spanOf gives what a code span holds, on one line.
func spanOf(span *ast.CodeSpan, source []byte) string {
	var code strings.Builder
	for part := span.FirstChild(); part != nil; part = part.NextSibling() {
		code.Write(part.(*ast.Text).Value(source))
	}
	return strings.ReplaceAll(code.String(), "\n", " ")
}
