package project

func (p project) golang() Conventions {
	if !p.has("go.mod") {
		return Conventions{}
	}
	return Conventions{ProjectType: "go", TaskRunner: "go", Verify: []Command{{"vet", "go vet ./..."}, {"test", "go test ./..."}}}
}
