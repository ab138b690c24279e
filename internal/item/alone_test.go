package item

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// Fields called Status that are not an item's record's, by the name of the variable that holds them.
var otherStatuses = map[string]bool{
	"entry": true, // of a queue or a run log
	"step":  true, // of a trace
}

// TestNoRuleSetsAStatusItself reads the packages that can reach a ledger to edit it.
func TestNoRuleSetsAStatusItself(t *testing.T) {
	for _, name := range []string{"app", "beat", "decide", "forge", "inbox", "observe", "outbox", "queue", "steer", "turn"} {
		files, _ := filepath.Glob(filepath.Join("..", name, "*.go"))
		if len(files) == 0 {
			t.Errorf("there is no package %s any more; bring this list up to date", name)
		}
		for _, file := range files {
			if !strings.HasSuffix(file, "_test.go") {
				checkAssignments(t, file)
			}
		}
	}
}

func checkAssignments(t *testing.T, path string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		assignment, isAssignment := node.(*ast.AssignStmt)
		if !isAssignment {
			continue
		}
		for _, target := range assignment.Lhs {
			field, isField := target.(*ast.SelectorExpr)
			if !isField || field.Sel.Name != "Status" {
				continue
			}
			if holder, isName := field.X.(*ast.Ident); !isName || !otherStatuses[holder.Name] {
				t.Errorf("%s sets a status; add an event to the table instead", positions.Position(field.Pos()))
			}
		}
	}
}
