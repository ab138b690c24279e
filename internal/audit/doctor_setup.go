package audit

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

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
// and the repositories that any workflow takes the action from, each with the tags and branches that are named.
func (s Subject) WorkflowsAndCopies() (workflows []string, copies map[string][]string) {
	copies = map[string][]string{}
	uses, _ := findActionUses(s.Files)
	for _, use := range uses {
		if use.runsOn(beatEvent()) {
			workflows = append(workflows, use.file)
		}
		name := use.repository()
		if name == "" || name == placeholderRepository {
			continue
		}
		refs := copies[name]
		_, ref, _ := strings.Cut(use.Uses.Value, "@")
		if !gitrepo.IsCommitID(ref) && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
		copies[name] = refs
	}
	return slices.Compact(workflows), copies
}

// examineSetup finds what keeps GitHub from starting a workflow at all.
func (e *examination) examineSetup() {
	setup := e.GitHub.Setup
	for _, file := range keysOf(setup.States) {
		e.examineWorkflowState(file, setup.States[file])
	}
	for _, source := range setup.Sources {
		if !source.IsVisible {
			e.report(unseen, "", "action_access_unknown",
				"this token cannot tell whether a workflow may use the action in %s, which it cannot find; "+
					"check the name, and if it is private, set Access under its Settings > Actions > General",
				source.Name)
		}
		for _, ref := range source.MissingRefs {
			e.report(fatal, "", "action_ref_missing",
				"a workflow takes the action from %s@%s, which is no tag or branch there; "+
					"see that its release has finished (the first one stops until its package is public)",
				source.Name, ref)
		}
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

func (e *examination) examinePrivateCopy(source ghclient.ActionSource) {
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
