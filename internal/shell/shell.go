// Package shell reads which commands a shell script starts, without running it.
package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands, in a word, for what only running the shell would tell.
const Unknown = "\x00"

// Call is one simple command of a shell script.
type Call struct {
	Words    []string
	Certain  bool // the script cannot succeed without it
	SetsPath bool
}

// Calls lists a script's commands in order, or none if it cannot be parsed.
// A function that it defines appears as the command "function".
func Calls(script string) (found []Call) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	certain := map[syntax.Node]bool{}
	markCertain(certain, file.Stmts...)
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			found = append(found, Call{
				Words:    wordsOf(node.Args),
				Certain:  certain[node],
				SetsPath: slices.ContainsFunc(node.Assigns, isPath),
			})
		case *syntax.DeclClause:
			found = append(found, Call{SetsPath: slices.ContainsFunc(node.Args, isPath)})
		case *syntax.FuncDecl:
			found = append(found, Call{Words: []string{"function"}})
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
			text += Unknown
		}
	}
	return text
}
