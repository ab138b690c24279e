package spine

import (
	"slices"
	"strings"
)

// OwnedFiles gives the paths that are spine or policy files, or would be taken for one.
// Everything below .loop/ is the spine's too, whether it is listed or not.
func (s *Spine) OwnedFiles() []string {
	owned := []string{
		s.Paths.State, s.Paths.Budget, s.Paths.Log, s.Paths.Constraints,
		loopDir, rootBudget, rootLog, rootConstraints, gatePath, missionPath,
	}
	if s.Contract != nil {
		owned = append(owned, s.Contract.paths...)
	}
	if s.Layout == Root {
		owned = append(owned, rootState)
	}
	for _, state := range s.ownStates {
		owned = append(owned, state.Path())
	}
	return owned
}

// Owns reports whether a path, in any letter case, is a spine or policy file, or would be taken for one.
func (s *Spine) Owns(name string) bool {
	name = strings.ToLower(name)
	isName := func(owned string) bool { return strings.EqualFold(owned, name) }
	return inLoopDir(name) || slices.ContainsFunc(s.OwnedFiles(), isName)
}
