package safetext

import (
	"bufio"
	"html"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// agentParser knows no HTML, link definitions or task lists. So an agent's are text, and are shown as written.
var agentParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(append(withTables(),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
			util.Prioritized(extension.NewLinkifyParser(), 999),
		),
	)...)
})

// Markdown keeps an agent's Markdown readable: code, lists, tables, headings and emphasis stay. It cannot mention
// people, close issues, tick a box, or hold HTML or an image. A link shows its address beside its words.
// Every block in the result is closed, so it has no effect on what follows after a blank line.
func Markdown(markdown string) string {
	source := []byte(Printable(markdown))
	leaf := func(node ast.Node) string {
		if node.IsRaw() {
			return CodeBlock(codeOf(node, source))
		}
		printer := inlinePrinter{source: source, inCell: node.Kind() == gfm.KindTableCell}
		return printer.lines(node)
	}
	printer := blockPrinter{source: source, leaf: leaf}
	return printer.children(agentParser().Parse(text.NewReader(source)))
}

// MarkdownLine is Markdown on one line, for a list's entry.
func MarkdownLine(markdown string) string {
	line := OneLine(markdown)
	source := []byte(line)
	paragraph, isParagraph := agentParser().Parse(text.NewReader(source)).FirstChild().(*ast.Paragraph)
	if !isParagraph {
		return Inline(line)
	}
	printer := inlinePrinter{source: source}
	return printer.lines(paragraph)
}

// inlinePrinter writes the words and spans of one block.
type inlinePrinter struct {
	source []byte
	inCell bool
	out    strings.Builder
	words  strings.Builder // are escaped together, since a mention may be spread over several nodes
}

// Of the marks that start a block, these are the ones that literal lets through.
var lineStart = lazy.Regexp(`^[#=:+-]|^\d+[.)](?:\s|$)`)

func (p *inlinePrinter) lines(block ast.Node) string {
	p.children(block)
	p.markup("")
	var lines []string
	for line := range strings.Lines(p.out.String()) {
		line = lineStart().ReplaceAllStringFunc(strings.TrimSpace(line), func(start string) string {
			mark := strings.TrimLeft(start, "0123456789")
			return strings.TrimSuffix(start, mark) + `\` + mark
		})
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func (p *inlinePrinter) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		p.inline(node)
	}
}

func (p *inlinePrinter) inline(node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		p.words.WriteString(unescaped(node.Value(p.source)))
		if node.SoftLineBreak() || node.HardLineBreak() {
			p.markup("\n")
		}
	case *ast.AutoLink:
		p.words.Write(node.Label(p.source))
	case *ast.CodeSpan:
		code := codeSpan(spanOf(node, p.source))
		if p.inCell {
			code = Cell(code)
		}
		p.markup(code)
	case *ast.Emphasis:
		p.emphasis(node)
	case *ast.Link:
		p.link(node, node.Destination)
	case *ast.Image:
		p.link(node, node.Destination)
	}
}

func (p *inlinePrinter) emphasis(node *ast.Emphasis) {
	marks := emphasisMarks(node, p.source)
	if marks[0] == '_' { // These are far more often part of a name, such as __init__.py.
		p.words.WriteString(marks)
		p.children(node)
		p.words.WriteString(marks)
		return
	}
	p.markup(marks)
	p.children(node)
	p.markup(marks)
}

func emphasisMarks(node *ast.Emphasis, source []byte) string {
	return strings.Repeat(string(source[node.Pos()]), node.Level)
}

func (p *inlinePrinter) link(node ast.Node, destination []byte) {
	p.children(node)
	if node.HasChildren() {
		p.words.WriteString(" ")
	}
	p.words.WriteString("(" + unescaped(destination) + ")")
}

// markup writes the words so far, and then Markdown that is safe as it is.
func (p *inlinePrinter) markup(markdown string) {
	words := literal(strings.ReplaceAll(Printable(p.words.String()), "\n", " "))
	p.words.Reset()
	for _, part := range []string{words, markdown} {
		if strings.HasSuffix(p.out.String(), "`") && strings.HasPrefix(part, "`") {
			p.out.WriteString(" ") // Two fences that touched would be one.
		}
		p.out.WriteString(part)
	}
}

// unescaped resolves backslashes and entities, as a renderer does.
func unescaped(source []byte) string {
	var rendered strings.Builder
	buffer := bufio.NewWriterSize(&rendered, len(source)+1)
	htmlrenderer.DefaultWriter.Write(buffer, source)
	_ = buffer.Flush() // a Builder cannot fail
	return html.UnescapeString(rendered.String())
}
