package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Setup is what GitHub shows of the settings that can keep a workflow from starting or from opening pull requests.
// What the token may not read is left empty.
type Setup struct {
	IsPublic        bool
	Owner           string
	InOrganisation  bool
	OrganisationBan bool              // the organisation lets no repository's Actions open pull requests
	States          map[string]string // of the workflows that GitHub knows, by path: active, or why it is disabled
	Copies          []Copy
}

// Copy is another repository, from which a workflow takes the action.
type Copy struct {
	Name      string // as the workflow has it
	IsVisible bool
	IsPrivate bool
	Owner     string
	Access    string // who may use a private one: none, user, organization or enterprise
}

const placeholderRepository = "loopbeat/loopbeat"

var actionRepository = lazy.Regexp(`^(\w[\w-]*/[\w.-]*[\w-][\w.-]*)(/[^@]*)?@`)

// repository gives the owner/name that a step takes the action from. It is empty for a path or an image.
func (s workflowStep) repository() string {
	if found := actionRepository().FindStringSubmatch(s.Uses.Value); found != nil {
		return found[1]
	}
	return ""
}

// WorkflowsAndCopies names what to ask GitHub about: the workflows that run a beat,
// and the repositories that any workflow takes the action from.
func (s Subject) WorkflowsAndCopies() (workflows, copies []string) {
	uses, _ := findActionUses(s.Files)
	for _, use := range uses {
		if use.runsOn(beatEvent()) {
			workflows = append(workflows, use.file)
		}
		if name := use.repository(); name != "" && name != placeholderRepository {
			copies = append(copies, name)
		}
	}
	slices.Sort(copies)
	return slices.Compact(workflows), slices.Compact(copies)
}

// examineSetup finds what keeps GitHub from starting a workflow at all.
func (e *examination) examineSetup() {
	setup := e.GitHub.Setup
	for _, file := range keysOf(setup.States) {
		e.examineWorkflowState(file, setup.States[file])
	}
	for _, source := range setup.Copies {
		if source.IsPrivate {
			e.examinePrivateCopy(source)
		}
	}
}

func (e *examination) examineWorkflowState(file, state string) {
	const code = "workflow_disabled"
	fix := "run gh workflow enable " + path.Base(file)
	switch state {
	case "disabled_inactivity":
		e.report(fatal, file, code, "GitHub has disabled this workflow, with all its triggers, "+
			"as it does in a public repository after 60 days without activity; %s", fix)
	case "disabled_fork":
		e.report(fatal, file, code, "GitHub has disabled this workflow, as it does with a schedule in a fork; %s", fix)
	case "disabled_manually":
		e.report(notReady, file, code, "someone has disabled this workflow; %s", fix)
	}
}

func (e *examination) examinePrivateCopy(source Copy) {
	const code = "action_not_shared"
	setup := e.GitHub.Setup
	setting := "Access under Settings > Actions > General of " + source.Name
	staysWithOwner := source.Access == "user" || source.Access == "organization"
	switch {
	case setup.IsPublic:
		e.report(fatal, "", code,
			"the action is in %s, which is private, and no public repository can use a private action; "+
				"make that copy public", source.Name)
	case source.Access == "":
		e.report(unseen, "", "action_access_unknown",
			"the action is in %s, which is private, and only its administrator's token can read whether it is shared; "+
				"look at %s", source.Name, setting)
	case source.Access == "none":
		e.report(fatal, "", code,
			"the action is in %s, which is private and shared with no other repository; set %s", source.Name, setting)
	case staysWithOwner && !strings.EqualFold(source.Owner, setup.Owner):
		e.report(fatal, "", code,
			"the action is in %s, which is private and shared only within %s; make it public, or use a copy in %s",
			source.Name, source.Owner, setup.Owner)
	}
}

// ForbidsPulls reports whether the repository or its organisation is known to keep Actions from opening pull requests.
func (g *GitHub) ForbidsPulls() bool {
	return g.Setup.OrganisationBan || g.Settings != nil && !g.Settings.OpensPulls
}

// HowToAllowPulls says where Actions get the right to open pull requests.
func (g *GitHub) HowToAllowPulls() string {
	const fix = "switch on " + pullSetting
	switch {
	case g.Setup.OrganisationBan:
		return fix + ", first of the organisation " + g.Setup.Owner + ", which forbids it, and then of the repository"
	case g.Setup.InOrganisation:
		return fix + ". If it is greyed out, or the API answers 409, " +
			"an owner must first do so in the settings of the organisation " + g.Setup.Owner
	}
	return fix
}
