package beat

import (
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// create starts a spine from the templates.
func (s *Session) create(snapshot *store.Snapshot) store.Change {
	return store.Change{Message: "create the spine", Files: Create(snapshot, s.project, "claude")}
}

// Create adds a new spine to a snapshot, and gives the config file that goes with it unless there is one.
func Create(snapshot *store.Snapshot, project, engine string) spine.Files {
	conventions := spine.Detect(snapshot.Files)
	if !snapshot.Spine.Found {
		snapshot.Spine.Create(project, conventions)
	}
	if snapshot.Config.Found {
		return nil
	}
	return spine.Files{snapshot.Config.Path: config.Template(engine, conventions)}
}
