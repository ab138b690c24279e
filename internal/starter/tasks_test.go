package starter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
)

func TestInitOffersTasksAndTakesThem(t *testing.T) {
	start := func(tasks string) (Initialised, error) {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "TODO.md"), []byte("- [x] A\n- [ ] B\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
		return Init(t.Context(), InitOptions{Dir: dir, Environ: environ, Tasks: tasks})
	}

	done, err := start("")
	if err != nil || !strings.Contains(strings.Join(done.Warnings, "\n"), "TODO.md (checklist, 1 open)") {
		t.Errorf("got %q and %v", done.Warnings, err)
	}

	done, err = start("./TODO.md")
	settings, problems := config.Load(os.DirFS(done.Root))
	if got := settings.Loops()[0].Tasks; err != nil || got != "TODO.md" {
		t.Errorf("tasks is %q, with %v and %v", got, err, problems)
	}
	next := strings.Join(done.Next, "\n")
	if !strings.Contains(next, "status --local\n") || strings.Contains(next, "loopbeat add") {
		t.Errorf("a loop with a plan needs a look at it, and no first item; got %s", next)
	}
	if !strings.Contains(next, " .loop TODO.md && git commit") {
		t.Errorf("the plan must be committed with the config; got %s", next)
	}

	for tasks, want := range map[string]string{"prd.json": "use one of TODO.md", "../TODO.md": "outside the repository"} {
		done, err = start(tasks)
		if left, _ := os.ReadDir(done.Root); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 {
			t.Errorf("--tasks %s gave %v, and left %d files", tasks, err, len(left))
		}
	}
}
