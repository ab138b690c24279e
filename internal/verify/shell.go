package verify

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unknown stands, in a word, for what only running the shell would tell.
const unknown = "\x00"

// call is one simple command of a shell script.
type call struct {
	words    []string
	certain  bool // the script cannot succeed without it
	setsPath bool
}

// calls lists a script's commands in order, or none if it cannot be parsed.
// A function that it defines appears as the command "function".
func calls(script string) (found []call) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	certain := map[syntax.Node]bool{}
	markCertain(certain, file.Stmts...)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			found = append(found, call{wordsOf(node.Args), certain[node], slices.ContainsFunc(node.Assigns, isPath)})
		case *syntax.DeclClause:
			found = append(found, call{setsPath: slices.ContainsFunc(node.Args, isPath)})
		case *syntax.FuncDecl:
			found = append(found, call{words: []string{"function"}})
		}
	}
	return found
}

func isPath(a *syntax.Assign) bool { return a.Name != nil && a.Name.Value == "PATH" }

func markCertain(certain map[syntax.Node]bool, statements ...*syntax.Stmt) {
	for _, statement := range statements {
		switch c := statement.Cmd.(type) {
		case *syntax.CallExpr:
			certain[c] = true
		case *syntax.Subshell:
			markCertain(certain, c.Stmts...)
		case *syntax.Block:
			markCertain(certain, c.Stmts...)
		case *syntax.BinaryCmd:
			if c.Op != syntax.OrStmt {
				markCertain(certain, c.X, c.Y)
			}
		}
	}
}

func wordsOf(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		texts = append(texts, textOf(word.Parts))
	}
	return texts
}

func textOf(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			text += textOf(part.Parts)
		default:
			text += unknown
		}
	}
	return text
}

// among reports whether word is one of the space-separated words in list.
func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
