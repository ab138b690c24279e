package safetext

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// withTables has a parser read tables.
func withTables() []parser.Option {
	return []parser.Option{
		parser.WithParagraphTransformers(util.Prioritized(boundedTables{}, 200)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
	}
}

const mostCells = 50_000

// boundedTables leaves a huge table a paragraph. Short rows are filled up with cells,
// so one issue could otherwise ask for a hundred million of them.
type boundedTables struct{}

func (boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, context parser.Context) {
	lines := paragraph.Lines()
	columns := 0
	for _, line := range lines.Sliced(0, lines.Len()) {
		columns = max(columns, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if columns*lines.Len() <= mostCells {
		extension.NewTableParagraphTransformer().Transform(paragraph, reader, context)
	}
}
