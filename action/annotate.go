package action

import (
	"io"
	"path/filepath"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Annotate writes problems with the files under root as a job's annotations. Outside GitHub Actions it writes nothing.
func Annotate(environ []string, log io.Writer, root string, problems spine.Problems) {
	r := runner{environ: environ, log: log}
	if r.getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	checkout, _ := filepath.Abs(r.getenv("GITHUB_WORKSPACE"))
	checkout, _ = filepath.EvalSymlinks(checkout)
	secrets := secret.NewSet(app.Secrets(environ)...)
	for _, p := range problems {
		name, err := filepath.Rel(checkout, filepath.Join(root, p.File))
		if err == nil && p.File != "" && filepath.IsLocal(name) {
			p.File = filepath.ToSlash(name)
		}
		p.File = safetext.Terminal(secrets.Scrub(p.File))
		p.Message = safetext.Terminal(secrets.Scrub(p.Message))
		r.annotate(p)
	}
}
