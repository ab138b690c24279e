package starter

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// addSpine gives the spine, the config and the mission. A config would end an
// implied loop, so that gets one only if what was asked for needs it.
func (s *initRun) addSpine(snapshot *store.Snapshot) (spine.Files, error) {
	if err := snapshot.Problems.Err(); err != nil {
		return nil, fault.Usage(err)
	}
	files := spine.Files{}
	loops := s.pattern.loop()
	if implied, is := snapshot.Config.Implied(snapshot.Spine, snapshot.Files); is {
		if s.Pattern == "" && s.Engine != catalog.Command {
			return nil, nil
		}
		loops = s.spellOut(implied, snapshot.Config.Path) + loops
	}
	maps.Copy(files, policy.Create(snapshot, filepath.Base(s.done.Root), cmp.Or(s.Engine, catalog.Default)))
	if s.pattern.mission != "" {
		files[s.pattern.missionPath()] = []byte(s.pattern.mission)
	}
	name := snapshot.Config.Path
	if !snapshot.Config.Found {
		files[name] = append(files[name], config.NetworkTemplate...)
	}
	switch {
	case loops == "":
	case !snapshot.Config.Found:
		files[name] = append(files[name], "\nloops:\n"+indent(loops, 2)...)
	case snapshot.Config.Knows(s.pattern.name, nil) != nil:
		s.done.Add = append(s.done.Add, addLoop(snapshot.Files, name, loops))
	case snapshot.Config.Loop(s.pattern.name).Mission != s.pattern.missionPath():
		s.warn("%s has a loop %s of its own; to use the pattern's mission, give it mission: %s",
			name, s.pattern.name, s.pattern.missionPath())
	}
	addSchema(files, snapshot)
	return files, nil
}

// addSchema gives editors the schema, for a new config and for a kept one that asks for it.
func addSchema(files spine.Files, snapshot *store.Snapshot) {
	name := snapshot.Config.Path
	text, _ := store.ReadFile(snapshot.Files, name)
	if !snapshot.Config.Found {
		text = append([]byte(config.Modeline), files[name]...)
		files[name] = text
	}
	if strings.Contains(string(text), path.Base(config.SchemaPath)) {
		files[config.SchemaPath] = config.Schema()
	}
}

// spellOut writes an implied loop for a new config, unless the pattern takes its place.
func (s *initRun) spellOut(implied config.Loop, configPath string) string {
	if implied.Name != config.DefaultLoop || s.Pattern == defaultPattern {
		s.warn("%s also starts the default loop, which makes pull requests for the queue's items; "+
			"set the top level to L1 to have only reports", configPath)
		implied.Name = "daily-triage"
	}
	if implied.Name == s.pattern.name {
		s.warn("the pattern's mission takes the place of %s; to go back, name that file as the mission in %s",
			implied.Mission, configPath)
		return ""
	}
	return fmt.Sprintf("%s: {level: %s, mission: %s, context: [%s]}\n",
		implied.Name, implied.Level, implied.Mission, strings.Join(implied.Context, ", "))
}

// addLoop fits a loop's entry to the config as it is written.
func addLoop(project fs.FS, configPath, entry string) Addition {
	var parsed struct{ Loops yaml.Node }
	text, _ := store.ReadFile(project, configPath)
	if yaml.Unmarshal(text, &parsed) != nil || parsed.Loops.IsZero() {
		return Addition{configPath, "at the end", "loops:\n" + indent(entry, 2)}
	}
	if parsed.Loops.Style == yaml.FlowStyle {
		return Addition{configPath, "under loops:, once that is written as a block, without braces", indent(entry, 2)}
	}
	return Addition{configPath, "under loops:", indent(entry, parsed.Loops.Column-1)}
}
