package trial

import (
	"maps"
	"slices"
)

// setup says which workflows are on, and which could not be seen. Their troubles are among those of Health.
func (d Delivery) setup() (findings []Finding) {
	setup := d.GitHub.Setup
	for _, file := range slices.Sorted(maps.Keys(setup.States)) {
		finding := Finding{Status: Passed, Code: "workflow_enabled", Message: file + " is enabled"}
		switch state := setup.States[file]; {
		case state == "":
			finding.Status = Unseen
			finding.Message = "whether " + file + " is enabled: GitHub does not show it to this token"
		case state != "active":
			continue
		case setup.IsPublic:
			finding.Message += "; in a public repository, GitHub disables one with a schedule after 60 quiet days"
		}
		findings = append(findings, finding)
	}
	return findings
}
