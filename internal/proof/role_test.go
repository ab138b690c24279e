package proof_test

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/proof"
)

func TestRoleOf(t *testing.T) {
	for want, names := range map[proof.Role]string{
		proof.Code: `main.go src/lib.rs bin/tool contest.py latest/a.js src/Contest.php go.mod package.json Makefile
			CMakeLists.txt requirements-test.txt requirements/dev.txt schema.sql docs/conf.py a.zig
			app/spec.py app/testing/client.py api/openapi_spec.go lib/spec.rb`,
		proof.Test: `a_test.go tests/__init__.py test_a.py conftest.py a.test.ts spec/a_spec.rb src/ATest.php t/a.t
			App.Tests/A.cs Tests/A/B.swift src/test/java/A.java testdata/in.md tests/cases/a.txt __snapshots__/a.snap
			a.golden jest.config.js pytest.ini src/__mocks__/fs.js a_unittest.cc cli.bats
			testing/helpers.py app/testing/test_a.py pkg/testing/fake.go src/a.spec.tsx lib/a_spec.rb`,
		proof.Neither: `README.md LICENSE LICENSE-MIT docs/testing/how.md specs/001/spec.md notes.txt logo.PNG .gitignore`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := proof.RoleOf(name); got != want {
				t.Errorf("%s has role %d, want %d", name, got, want)
			}
		}
	}
}
