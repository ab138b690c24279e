package starter

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
)

// advise says what a person must still see to, given the first loop and the workflow that init would write.
func (s *initRun) advise(snapshot *store.Snapshot, loop config.Loop, w workflow) {
	configPath := snapshot.Config.Path
	if fresh := missingWorkflows(snapshot); s.ActionRef == "" && len(fresh) > 0 {
		s.warn("the action is named %s, which is not published and is not ours; "+
			"push your own copy of loopbeat and name it in %s (--action-ref does that)",
			placeholderRef, strings.Join(fresh, " and "))
	}
	_, checks := instructions.Commands(snapshot, loop)
	needsChecks := loop.Level >= config.DraftPulls && !loop.Verify.None
	if needsChecks && len(checks) == 0 {
		s.warn("no way to verify work was detected; name a command under verify: in %s", configPath)
		s.done.Add = append(s.done.Add, Addition{
			File:  configPath,
			Where: "with the project's own commands; only verify is needed",
			Lines: config.ExampleCommands,
		})
	}
	if s.Engine != "" && s.Engine != loop.Engine.Name {
		s.warn("%s was kept, and its engine is %s", configPath, loop.Engine.Name)
	}
	if loop.Engine.Run == "./agent.sh" && !exists(snapshot, "agent.sh") {
		s.warn("the engine runs %s, which is not here; write and commit it, or change run: in %s",
			loop.Engine.Run, configPath)
	}
	if s.Pattern == defaultPattern && !loop.HasQueue() {
		s.warn("the loop %s has a mission or a goal, so it takes no queue or labelled issue; "+
			"for those, move that to another name under loops: in %s", loop.Name, configPath)
	}
	s.adviseHosts(snapshot)
	_, events := readWorkflow(snapshot.Files, workflowPath)
	event, _, _ := strings.Cut(strings.TrimSpace(w.On), ":")
	lacksTrigger := event != "" && !slices.Contains(events, event)
	if lacksTrigger && len(pushWorkflows(snapshot.Files)) == 0 {
		s.warn("no workflow runs on push, so the loop waits for one named %s; name yours under workflow_run in %s",
			guessedCI, workflowPath)
	}
	if text, err := fs.ReadFile(snapshot.Files, workflowPath); err == nil {
		s.adviseAdditions(string(text), w, lacksTrigger)
	}
}

// adviseHosts names the hosts that the pattern's mission needs. No baseline contacts them.
func (s *initRun) adviseHosts(snapshot *store.Snapshot) {
	loop := snapshot.Config.Loop(s.pattern.name)
	listed := loop.ListedHosts()
	var needed []egress.Host
	for line := range strings.Lines(s.pattern.hosts) {
		file, entries, _ := strings.Cut(line, " ")
		if exists(snapshot, file) {
			needed = append(needed, egress.ParseEntries(strings.Fields(entries))...)
		}
	}
	needed = slices.DeleteFunc(needed, func(host egress.Host) bool { return slices.Contains(listed, host) })
	if loop.Network == config.ClosedNetwork && len(needed) > 0 {
		s.warn("the mission needs %s, which the closed network refuses; to allow that, write in %s: %s",
			egress.Join(needed), snapshot.Config.Path, egress.AllowLine(listed, needed))
	}
}

// tellDetected shows what went into a new config, and what CI does beyond that.
func (s *initRun) tellDetected(found project.Conventions) {
	for _, command := range found.Fix {
		s.done.detected = append(s.done.detected, project.Command{Name: "fix", Run: command})
	}
	s.done.detected = append(s.done.detected, found.Verify...)
	s.done.Warnings = append(s.done.Warnings, found.Notes...)
}

// adviseAdditions asks for what a workflow that was kept lacks.
func (s *initRun) adviseAdditions(kept string, w workflow, lacksTrigger bool) {
	add := func(where, lines string) {
		s.done.Add = append(s.done.Add, Addition{File: workflowPath, Where: where, Lines: lines})
	}
	if lacksTrigger {
		add("under on:", w.On)
	}
	if lacksTrigger && strings.Contains(kept, "if: >-") {
		add("at the end of the job's if:", w.If)
	}
	if strings.Contains(s.pattern.config, "checks") && !strings.Contains(kept, "checks:") {
		add("under the job's permissions:", "      checks: read\n")
	}
	if w.Engine != "" && !strings.Contains(kept, "engine:") {
		add("under the action's with:", "          engine: "+w.Engine+"\n")
	}
}

func missingWorkflows(snapshot *store.Snapshot) []string {
	isThere := func(name string) bool { return exists(snapshot, name) }
	return slices.DeleteFunc([]string{workflowPath, checkPath}, isThere)
}

// stage is some commands to paste, with the words above them and the notes below.
// No command carries a comment, which zsh would pass on as arguments.
type stage struct {
	heading  string
	commands []string
	notes    []string
}

func (s *initRun) nextSteps(snapshot *store.Snapshot, loops []config.Loop, keys []string) []stage {
	here := stage{heading: "Next:"}
	github := stage{heading: "Then set up GitHub and start the first beat:"}
	if dir, _ := filepath.Abs("."); dir != s.done.Root {
		here.commands = append(here.commands, "cd "+shellWord(s.done.Root))
	}
	switch {
	case loops[0].IsRecurring():
		here.heading = fmt.Sprintf(
			"The loop carries out %s at level %s, and takes no queue. Next, see under which caps:",
			loops[0].Mission, loops[0].Level)
		here.commands = append(here.commands, "loopbeat status --local --loop "+loops[0].Name)
	case s.plan != "":
		here.commands = append(here.commands, "loopbeat status --local")
	case s.pattern.mission == "" && s.wrote(snapshot.Spine.Paths.State):
		here.commands = append(here.commands, `loopbeat add "What the agent should do first"`)
	}
	if paths := s.changed(snapshot); paths != "" && s.hasOrigin {
		here.commands = append(here.commands, "git add "+paths+` && git commit -m "Add loopbeat" && git push`)
		github.heading = "If the branch is protected, bring that commit in by a pull request.\n" + github.heading
	} else if paths != "" {
		here.commands = append(here.commands, "git add "+paths+` && git commit -m "Add loopbeat"`)
	}
	if !s.hasOrigin {
		here.commands = append(here.commands, "loopbeat try", "loopbeat run")
		if len(keys) > 0 {
			here.notes = append(here.notes,
				"loopbeat run needs the agent's CLI, and "+strings.Join(keys, " and ")+" in your shell.")
		}
		github.heading = "There is no origin, so work stays on local branches. Once the repository is on GitHub:"
	}
	for _, key := range keys {
		github.commands = append(github.commands, "gh secret set "+key)
	}
	if slices.ContainsFunc(loops, func(l config.Loop) bool { return l.Level >= config.DraftPulls }) {
		github.commands = append(github.commands,
			"gh api -X PUT 'repos/{owner}/{repo}/actions/permissions/workflow' "+
				"-F can_approve_pull_request_reviews=true")
		github.heading = strings.TrimSuffix(github.heading, ":") + " (gh api lets Actions open pull requests):"
		github.notes = append(github.notes,
			"If gh api answers 409, the organisation forbids that. An owner must first switch on\n"+
				`"Allow GitHub Actions to create and approve pull requests" in its Settings > Actions > General.`)
	}
	if s.hasOrigin { // after the setting, which it looks at
		github.commands = append(github.commands, "loopbeat try")
	}
	github.commands = append(github.commands, "gh workflow run loopbeat.yml")
	github.notes = append(github.notes,
		"If your copy of loopbeat is private, set Access under its Settings > Actions > General.\n"+
			"A public repository cannot use a private copy.",
		"In a public repository, GitHub disables the workflow after 60 days without activity.\n"+
			"gh workflow enable loopbeat.yml switches it on again.")
	if !s.hasOrigin {
		github.notes = nil // try and doctor find each of these, once there is a GitHub to ask.
	}
	return []stage{here, github}
}

func (s *initRun) wrote(name string) bool { return slices.Contains(s.done.Written, name) }

// changed gives, as shell words, the files that init writes or asks for lines in, and the plan that it was given.
// A new loop's folder is named as a whole.
func (s *initRun) changed(snapshot *store.Snapshot) string {
	paths := slices.Concat(s.done.Written, missingWorkflows(snapshot))
	if s.writesLintConfig(snapshot) {
		paths = append(paths, lintConfigPath)
	}
	for _, addition := range s.done.Add {
		paths = append(paths, addition.File)
	}
	if s.plan != "" && len(paths) > 0 {
		paths = append(paths, s.plan)
	}
	for i, name := range paths {
		if strings.HasPrefix(name, ".loop/") && s.wrote(config.Path) {
			name = ".loop"
		}
		paths[i] = shellWord(name)
	}
	return strings.Join(distinct(paths), " ")
}

func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_./-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// String lists what was written, and what is left to do. Lines to add have the indentation that they need.
func (done Initialised) String() string {
	text := "Every file is there already; nothing was written.\n"
	if len(done.Written) > 0 {
		text = "Wrote, in " + done.Root + ":\n  " + strings.Join(done.Written, "\n  ") + "\n"
	}
	if len(done.detected) > 0 {
		text += "\nDetected, to run on each change:\n"
	}
	for _, command := range done.detected {
		text += "  " + command.Name + ": " + command.Run + "\n"
	}
	for _, addition := range done.Add {
		text += "\nAdd to " + addition.File + ", " + addition.Where + "\n\n" + addition.Lines
	}
	for _, stage := range done.stages {
		if len(stage.commands) > 0 {
			text += "\n" + stage.heading + "\n  " + strings.Join(stage.commands, "\n  ") + "\n"
		}
		for _, note := range stage.notes {
			text += "\n" + note + "\n"
		}
	}
	return text + "\nloopbeat try finds what would stop a beat, and costs nothing. " +
		"With --local it works before you commit.\n"
}
