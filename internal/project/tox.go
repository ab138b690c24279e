package project

import "strings"

// addTox adds the environments that CI names as checks, and one for the tests on the Python that is there.
// It reports whether tox is used: where CI runs it, or where it alone knows what the tests need.
func (p project) addTox(c *Conventions, env pythonEnvironment) bool {
	calls := p.ci.all("tox")
	knowsAlone := env.manager == "pip" && !env.declares("pytest") && strings.Contains(p.text("tox.ini"), "[testenv]")
	if calls == nil && (!knowsAlone || p.ci.runs("pytest", "unittest")) {
		return false
	}
	tests := toxSelection{"-e", "py"}
	for _, inCI := range calls {
		if inCI.covered || !inCI.job.isOrdinary() {
			continue
		}
		for _, selection := range toxSelections(inCI) {
			switch name := selection.name; {
			case name == "test" || name == "tests":
				tests = selection
			case namesCheck(name) && !testWord().MatchString(name):
				c.addCheck(name, env.launcher()+selection.command())
			}
		}
	}
	if !p.ci.runs("pytest", "unittest") && p.testsNeedCheck(p.ci.first("tox")) {
		c.addCheck("test", env.launcher()+tests.command())
	}
	return true
}

// toxSelection picks environments by name, factor or label.
type toxSelection struct{ option, name string }

func (s toxSelection) command() string { return "tox " + s.option + " " + s.name }

func toxSelections(c call) (selections []toxSelection) {
	for _, option := range []string{"-e", "-f", "-m"} {
		for _, name := range strings.Split(strings.Join(c.valuesOf(option), ","), ",") {
			selections = append(selections, toxSelection{option, name})
		}
	}
	return selections
}

func (p project) toxPackages() []string {
	if strings.Contains(p.text("tox.ini", "tox.toml", "pyproject.toml"), "uv-venv") {
		return []string{"tox", "tox-uv"}
	}
	return []string{"tox"}
}
