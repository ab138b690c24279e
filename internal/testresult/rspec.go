package testresult

import "strings"

// rspecSettings has every Ruby process load hooks/rspec.rb. SPEC_OPTS would load it only after the project's
// own helper, which may end the process. RUBYOPT cannot quote a space.
func rspecSettings(hooks string) []setting {
	if strings.Contains(hooks, " ") {
		return nil
	}
	return []setting{{variable: "RUBYOPT", value: "-r" + hooks + "/rspec.rb", separator: " "}}
}
