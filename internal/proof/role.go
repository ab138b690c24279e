package proof

import "github.com/loopbeat/loopbeat/internal/lazy"

// Role is what a file is to a project's checks.
type Role int

// The roles. A file of an unknown kind is Code, so that the rule holds for any language.
const (
	Code    Role = iota // with manifests and build files. A Rust file may hold tests too
	Test                // with their helpers, their data and their runner's settings
	Neither             // prose, pictures and git's own settings
)

var (
	// moreTestPaths has the conventions of the languages whose tests are not read.
	moreTestPaths = anyOf(
		`(?:^|/)(?:__mocks__|e2e|cypress|(?:unit|integration)[_-]?tests?|androidTest|testFixtures)/`,
		`(?:^|/)test[_-]?(?:helpers?|utils?|support)/`,
		`(?:^|/)(?:[\w.]*Tests|[\w.]+\.Test)/`,
		`(?:Tests?|Spec|Suite)\.(?:php|kt|scala|groovy|cs|fs|swift|hs|m)$`,
		`(?:_unittest|_SUITE|\.cy|\.e2e|\.test-d)\.\w+$`,
		`\.(?:t|bats|feature|phpt)$`,
	)
	runnerSettings = anyOf(
		`(?:^|/)(?:jest|vitest|karma|playwright|cypress)\.(?:config|conf|setup|workspace)\.\w+$`,
		`(?:^|/)(?:pytest\.ini|phpunit\.xml(?:\.dist)?|\.rspec|\.mocharc\.\w+|setupTests\.\w+)$`,
	)
	testFolder = lazy.Regexp(`(?:^|/)(?:__tests__|tests?)/`)
	prosePath  = anyOf(
		`(?:^|/)(?:README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS|CODEOWNERS)(?:-[A-Z]+)?$`,
		`(?:^|/)\.(?:gitignore|gitattributes|editorconfig|mailmap)$`,
		`(?i)\.(?:md|mdx|markdown|rst|adoc|org|pdf|png|jpe?g|gif|svg|webp|ico)$`,
	)
	plainText = lazy.Regexp(`\.txt$`)
	buildText = lazy.Regexp(`(?:^|/)(?:CMakeLists\.txt|[^/]*(?:requirements|constraints)[^/]*|requirements/[^/]+)$`)
)

// RoleOf tells a file's role from its path in the repository.
func RoleOf(name string) Role {
	switch {
	case dataPath().MatchString(name), testFolder().MatchString(name):
		return Test
	case prosePath().MatchString(name):
		return Neither
	case plainText().MatchString(name) && buildText().MatchString(name):
		return Code
	case testPath().MatchString(name), moreTestPaths().MatchString(name), runnerSettings().MatchString(name):
		return Test
	case plainText().MatchString(name):
		return Neither
	}
	return Code
}
