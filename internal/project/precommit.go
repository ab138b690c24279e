package project

import "strings"

// addPreCommit adds the hooks of pre-commit, which serve any language, where CI runs them.
func (p project) addPreCommit(c *Conventions) {
	settings := p.text(".pre-commit-config.yaml")
	if settings == "" {
		return
	}
	inCI := p.ci.first("pre-commit run", "prek run")
	hasService := strings.Contains("\n"+settings, "\nci:") // the settings of pre-commit.ci
	if !inCI.found() && !hasService {
		c.Notes = append(c.Notes, "no workflow was seen to run pre-commit, so its hooks are not among the checks")
		return
	}
	run := "pre-commit run --all-files"
	if strings.Contains(settings, "no-commit-to-branch") {
		run = "SKIP=no-commit-to-branch " + run
	}
	c.Tools = appendNew(c.Tools, pipInstall("pre-commit"))
	// Hooks fail when they rewrite a file, which is the point of a fix. The check tells what they could not mend.
	c.Fix = append(c.Fix, run+" || true")
	c.addCheck("pre-commit", run)
	for _, formatter := range []string{"prettier", "markdownlint", "mdformat", "yamllint", "editorconfig-checker"} {
		if strings.Contains(settings, formatter) {
			c.Formatters = appendNew(c.Formatters, formatter)
		}
	}
}
