package safetext

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// gitHubParser reads Markdown as GitHub does.
var gitHubParser = sync.OnceValue(func() parser.Parser {
	extensions := goldmark.WithExtensions(extension.Linkify, extension.Footnote)
	return goldmark.New(extensions, goldmark.WithParserOptions(withTables()...)).Parser()
})

// Visible gives what a person saw of Markdown on GitHub. Whoever labels an issue vouches for no more than that.
// A link keeps its address, and an image its address and description.
func Visible(markdown string) string {
	page := &page{source: []byte(Printable(markdown))}
	document := gitHubParser().Parse(text.NewReader(page.source))
	return VisiblePlain(blockPrinter{source: page.source, leaf: page.leaf}.children(document))
}

// VisiblePlain is Visible for a text that GitHub does not read as Markdown, such as a title.
func VisiblePlain(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			return -1
		}
		return r
	}, Printable(text)))
}

// page follows a document from top to bottom, since HTML in one block can hide later ones.
type page struct {
	source []byte
	out    strings.Builder // of the present block
	hiding []string        // the open elements whose content is not shown
	cut    bool            // a comment or a tag was never closed, and hides all the rest
}

func (p *page) show(text string) {
	if len(p.hiding) == 0 && !p.cut {
		p.out.WriteString(text)
	}
}

func (p *page) leaf(node ast.Node) string {
	p.out.Reset()
	switch node := node.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		p.show(CodeBlock(codeOf(node, p.source)))
	case *ast.HTMLBlock:
		raw := string(node.Lines().Value(p.source))
		if node.HasClosure() {
			raw += string(node.ClosureLine.Value(p.source))
		}
		p.html(raw)
	default:
		p.children(node)
	}
	return strings.TrimSpace(p.out.String())
}

func (p *page) children(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		p.inline(node)
	}
}

func (p *page) inline(node ast.Node) {
	switch node := node.(type) {
	case *ast.Text:
		p.show(unescaped(node.Value(p.source)))
		if node.SoftLineBreak() || node.HardLineBreak() {
			p.show("\n")
		}
	case *ast.AutoLink:
		p.show(string(node.Label(p.source)))
	case *ast.CodeSpan:
		p.show(codeSpan(spanOf(node, p.source)))
	case *ast.RawHTML:
		p.html(string(node.Segments.Value(p.source)))
	case *gfm.FootnoteLink:
		p.show(fmt.Sprintf("[^%d]", node.Index))
	case *ast.Emphasis:
		marks := emphasisMarks(node, p.source)
		p.around(marks, node, marks)
	case *ast.Link:
		if node.HasChildren() { // Without words there is nothing to see, or to point at.
			p.around("[", node, "]("+shownAddress(unescaped(node.Destination))+")")
		}
	case *ast.Image:
		p.around("![", node, "]("+shownAddress(unescaped(node.Destination))+")")
	}
}

func (p *page) around(before string, node ast.Node, after string) {
	p.show(before)
	p.children(node)
	p.show(after)
}

// shownAddress leaves out an address that is really a sentence.
func shownAddress(address string) string {
	if strings.ContainsFunc(address, unicode.IsSpace) {
		return ""
	}
	return address
}

// GitHub shows these tags as text.
var filteredTag = lazy.Regexp(`(?i)<(/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)[\s/>])`)

func (p *page) html(raw string) {
	tokens := html.NewTokenizer(strings.NewReader(filteredTag().ReplaceAllString(raw, "&lt;$1")))
	for {
		kind := tokens.Next()
		tokens.NextIsNotRawText()
		switch kind {
		case html.ErrorToken:
			p.cut = p.cut || len(tokens.Raw()) > 0
			return
		case html.CommentToken:
			p.cut = p.cut || !isClosedComment(string(tokens.Raw()))
		case html.TextToken:
			p.show(tokens.Token().Data)
		default:
			p.tag(tokens.Token())
		}
	}
}

func isClosedComment(raw string) bool {
	if strings.HasPrefix(raw, "<!--") {
		return strings.HasSuffix(raw, "-->") || strings.HasSuffix(raw, "--!>")
	}
	return strings.HasSuffix(raw, ">")
}

func (p *page) tag(tag html.Token) {
	closes := tag.Type == html.EndTagToken
	switch tag.Data {
	case "template", "noscript", "svg", "math", "rp":
		if !closes {
			p.hiding = append(p.hiding, tag.Data)
		} else if at := slices.Index(p.hiding, tag.Data); at >= 0 {
			p.hiding = slices.Delete(p.hiding, at, at+1)
		}
	case "img":
		p.show("![" + OneLine(attribute(tag, "alt")) + "](" + shownAddress(attribute(tag, "src")) + ")")
	case "br":
		p.show("\n")
	case "p", "div", "li", "tr", "summary", "h1", "h2", "h3", "h4", "h5", "h6":
		if closes {
			p.show("\n")
		}
	case "td", "th":
		p.show(" ")
	}
}

func attribute(tag html.Token, name string) string {
	for _, attribute := range tag.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}
