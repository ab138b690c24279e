package safetext

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Block is a paragraph, a list, a piece of code or the like at a document's top level, as it was written.
type Block struct {
	Text    string
	Heading int // its level, or 0 if the block is not a heading
}

// Blocks cuts Markdown into its blocks. Only the blank lines between them are lost.
func Blocks(markdown string) []Block {
	source := []byte(strings.ReplaceAll(markdown, "\r\n", "\n"))
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	var blocks []Block
	end := len(source)
	for node := document.LastChild(); node != nil; node = node.PreviousSibling() {
		start := 0
		if node.PreviousSibling() != nil {
			start = bytes.LastIndexByte(source[:min(max(node.Pos(), 0), end)], '\n') + 1
		}
		block := Block{Text: strings.TrimLeft(strings.TrimRight(string(source[start:end]), " \t\n"), "\n")}
		if heading, isHeading := node.(*ast.Heading); isHeading {
			block.Heading = heading.Level
		}
		if block.Text != "" {
			blocks = append(blocks, block)
		}
		end = start
	}
	slices.Reverse(blocks)
	return blocks
}

// IsClosed is false for a fence or a comment that has no end, and would take in whatever follows it.
func (b Block) IsClosed() bool {
	const next = "Next."
	blocks := Blocks(b.Text + "\n\n" + next)
	return blocks[len(blocks)-1].Text == next
}

// Join makes one document of blocks.
func Join(blocks []Block) string {
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		texts[i] = block.Text
	}
	return strings.Join(texts, "\n\n")
}

// Opening gives what comes before the first heading, or else the first section's text.
func Opening(markdown string) string {
	var opening []Block
	for _, block := range Blocks(markdown) {
		if block.Heading == 0 {
			opening = append(opening, block)
		} else if len(opening) > 0 {
			break
		}
	}
	return Join(opening)
}
