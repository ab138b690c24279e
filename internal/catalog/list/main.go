// Command list prints the engines' names or the CLIs' npm pins, one a line, for the scripts in .ci.
package main

import (
	"flag"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/catalog"
)

func main() {
	pins := flag.Bool("pins", false, "print each CLI's package and version in place of the names")
	flag.Parse()
	lines := catalog.Names()
	if *pins {
		lines = nil
		for _, engine := range catalog.Engines() {
			lines = append(lines, engine.Pin())
		}
	}
	fmt.Println(strings.Join(lines, "\n")) //nolint:forbidigo // This is a program of its own.
}
