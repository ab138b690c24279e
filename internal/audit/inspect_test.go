package audit

import "testing"

func TestCanFail(t *testing.T) {
	for command, want := range map[string]bool{
		"make test": true, "echo start && make test": true, "set -e\nmake test": true, "lint || true\nmake test": true, "exit 1": true,
		"./echo.sh": true, `grep -q "a || true" x`: true, `"$PWD/check"`: true, "echo ok | grep ok": true,
		"": false, "true": false, ":": false, "exit 0": false, `echo "a; make test"`: false, "# make test": false,
		"make test || true": false, "make test || echo failed": false, "set -e; echo ok": false,
	} {
		if canFail(command) != want {
			t.Errorf("canFail(%q) is %t", command, !want)
		}
	}
}
