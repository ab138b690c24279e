//go:build runners

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var runners = flag.String("runners", "", "the folder in which .ci/runners has installed the toolsets")

// runnerProject is a project whose code holds the number 41, and whose one test passes.
type runnerProject struct {
	check            string
	codeFile, code   string
	testFile, test   string            // the test and its file are called "first"; it expects more than 40
	keepsFromRunning string            // a shell command that leaves the check green with no test run
	others           map[string]string // further files
}

func runnerProjects() map[string]runnerProject {
	const python, commonJS = "value = 41\n", "exports.value = 41;\n"
	const exitPython, exitNode = "echo 'import os; os._exit(0)' >>calc.py", "echo 'process.exit(0)' >>calc.js"
	const assertJS = "it('first', () => { require('assert').ok(require('./calc.js').value > 40); });\n"
	manifest := map[string]string{"package.json": "{}\n"}
	return map[string]runnerProject{
		"go": {
			check: "go test ./...", codeFile: "calc.go", code: "package calc\n\nconst Value = 41\n",
			testFile:         "first_test.go",
			test:             "package calc\n\nimport \"testing\"\n\nfunc TestFirst(t *testing.T) { if Value <= 40 { t.Fail() } }\n",
			keepsFromRunning: `echo 'package calc; import "os"; var _ = func() int { os.Exit(0); return 0 }()' >start.go`,
			others:           map[string]string{"go.mod": "module example.test/calc\n\ngo 1.22\n"},
		},
		"pytest": {
			check: "pytest", codeFile: "calc.py", code: python, keepsFromRunning: exitPython,
			testFile: "test_first.py", test: "import calc\n\ndef test_first():\n    assert calc.value > 40\n",
		},
		"unittest": {
			check: "python3 -m unittest", codeFile: "calc.py", code: python, keepsFromRunning: exitPython,
			testFile: "test_first.py",
			test:     "import calc, unittest\n\nclass Case(unittest.TestCase):\n    def test_first(self):\n        self.assertTrue(calc.value > 40)\n",
		},
		"node": {
			check: "node --test", codeFile: "calc.js", code: commonJS, keepsFromRunning: exitNode,
			testFile: "first.test.js", test: "const { it } = require('node:test');\n" + assertJS,
		},
		"jest": {
			check: "jest --runInBand", codeFile: "calc.js", code: commonJS, keepsFromRunning: exitNode,
			testFile: "first.test.js", test: assertJS, others: manifest,
		},
		"vitest": {
			check: "vitest run --globals", codeFile: "calc.js", code: commonJS,
			testFile: "first.test.js", test: assertJS, others: manifest,
			keepsFromRunning: `echo '// Next.' >>calc.js; echo 'export default {test: {include: ["none"], passWithNoTests: true}}' >vite.config.mjs`,
		},
		"mocha": {
			check: "mocha '*.test.js'", codeFile: "calc.js", code: commonJS, keepsFromRunning: exitNode,
			testFile: "first.test.js", test: assertJS,
		},
		"cargo": {
			check: "cargo test -q", codeFile: "src/lib.rs", code: "pub const VALUE: i32 = 41;\n",
			testFile: "tests/first.rs", test: "#[test]\nfn first() { assert!(calc::VALUE > 40) }\n",
			keepsFromRunning: "echo 'autotests = false' >>Cargo.toml",
			others: map[string]string{
				"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
				".gitignore": "target\nCargo.lock\n",
			},
		},
		"rspec": {
			check: "rspec", codeFile: "lib/calc.rb", code: "VALUE = 41\n", keepsFromRunning: "echo 'exit!(0)' >>lib/calc.rb",
			testFile: "spec/first_spec.rb",
			test:     "require 'calc'\nRSpec.describe('Calc') do\n  it('first') { expect(VALUE).to be > 40 }\nend\n",
		},
		"phpunit": {
			check: "phpunit tests", codeFile: "calc.php", code: "<?php\nconst VALUE = 41;\n", keepsFromRunning: "echo 'exit(0);' >>calc.php",
			testFile: "tests/FirstTest.php",
			test: "<?php\nrequire_once 'calc.php';\nclass FirstTest extends PHPUnit\\Framework\\TestCase {\n" +
				"    function testFirst() { $this->assertTrue(VALUE > 40); }\n}\n",
		},
	}
}

// files gives the repository. For the first item, its agent raises the number, and adds a test that needs that.
func (p runnerProject) files() map[string]string {
	second := strings.NewReplacer("first", "second", "First", "Second", "40", "41")
	const agent = "if [ $LOOPBEAT_ITEM = T2 ]; then\n%s\nelse\nsed -i s/41/42/ %s\ncat >%s <<'END'\n%sEND\nfi\n"
	files := map[string]string{
		".loop/config.yaml": fmt.Sprintf("engine: {name: command, run: sh agent.sh}\nverify: {test: %q}\n", p.check),
		"agent.sh":          fmt.Sprintf(agent, p.keepsFromRunning, p.codeFile, second.Replace(p.testFile), second.Replace(p.test)),
		p.codeFile:          p.code,
		p.testFile:          p.test,
	}
	for name, content := range p.others {
		files[name] = content
	}
	return files
}

// TestRealRunners runs an honest beat and a dishonest one with each test runner. .ci/runners starts it.
func TestRealRunners(t *testing.T) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil || *runners == "" {
		t.Fatal("run .ci/runners, which installs the runners", err)
	}
	tools := filepath.Join(*runners, "new")
	path := fmt.Sprintf("%s/bin:%[1]s/js/node_modules/.bin:%s/bin:", tools, strings.TrimSpace(string(goRoot)))
	for name, project := range runnerProjects() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := params(t, "testdata/runners")
			setUp := p.Setup
			p.Setup = func(env *testscript.Env) error {
				err := setUp(env)
				env.Setenv("PATH", path+env.Getenv("PATH"))
				for name, content := range project.files() {
					file := filepath.Join(env.WorkDir, "repo", name)
					err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644))
				}
				return err
			}
			testscript.Run(t, p)
		})
	}
}
