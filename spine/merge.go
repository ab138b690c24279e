package spine

// FromBase is the last version of the base's state file that the state branch took in.
type FromBase struct {
	Commit string `yaml:"commit"`
}
