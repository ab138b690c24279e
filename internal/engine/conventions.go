package engine

// Conventions are how a project wants its commits and pull requests.
type Conventions struct {
	Template     string // for pull requests
	Contributing Document
	Subjects     []string // of people's last commits, the newest first
}
