package policy

import (
	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Create adds a new spine to a snapshot, and gives the config file that goes with it unless there is one.
func Create(snapshot *store.Snapshot, name, engine string) spine.Files {
	if !snapshot.Spine.Found {
		snapshot.Spine.Create(name, spine.Detect(snapshot.Files))
	}
	if snapshot.Config.Found {
		return nil
	}
	return spine.Files{snapshot.Config.Path: config.Template(engine, project.Detect(snapshot.Files))}
}

// CreateIfMissing starts an update of a repository that has no spine with one made from the templates.
// Where there is a spine it gives the zero Change.
func CreateIfMissing(snapshot *store.Snapshot, name string) store.Change {
	if snapshot.Spine.Found {
		return store.Change{}
	}
	return store.Change{Message: "create the spine", Files: Create(snapshot, name, catalog.Default)}
}
