package project

func (p project) rust() Conventions {
	if !p.has("Cargo.toml") {
		return Conventions{}
	}
	return Conventions{ProjectType: "rust", TaskRunner: "cargo", Verify: []Command{{"test", "cargo test --workspace"}}}
}
