package project

func (p project) golang() Conventions {
	if !p.has("go.mod") {
		return Conventions{}
	}
	checks := []Command{{"vet", "go vet ./..."}, {"test", "go test ./..."}}
	return Conventions{ProjectType: "go", TaskRunner: "go", Verify: checks}
}
