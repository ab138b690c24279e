package main

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/render"
)

func isTerminal(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// style tells what an output can show. A terminal that takes no escape sequences is as a pipe.
func (c *cli) style(w io.Writer) render.Style {
	if !isTerminal(w) || proc.Getenv(c.environ, "TERM") == "dumb" || !takesEscapes(w.(*os.File)) {
		return render.Style{}
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return render.Style{Width: cmp.Or(max(width, 0), 80), Colour: proc.Getenv(c.environ, "NO_COLOR") == ""}
}
