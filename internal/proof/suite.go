package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// unit is a test, a helper function, or all of a test file that lies outside those.
type unit struct {
	file       *testFile
	name       string
	text       source
	tokens     []string // without the name, titles and messages
	words      []string // the names and values among tokens, sorted
	assertions []assertion
	skips      []string
	calls      []string
}

// testFile is the test code in one file.
type testFile struct {
	path           string
	language       *language
	tests, helpers []*unit
	rest           *unit
}

var (
	testPath = anyOf(
		`(?:^|/)(?:__tests__|tests?|spec|testutils?|testing)/`,
		`(?:^|[/._-])(?:tests?|spec|conftest|test_?(?:helper|util)s?)\.\w+$`,
		`(?:^|/)test[_-][^/]*$`,
		`(?:^|/)(?:Test\w*|\w*(?:Tests?|TestCase|IT))\.java$`,
	)
	dataPath = anyOf(
		`(?i)(?:^|/)(?:testdata|fixtures?|__snapshots__|snapshots|golden|expected)/`,
		`[./_-](?:golden|snap|expected)(?:\.\w+)?$`,
		`^expected\.`,
	)
	inlineTests = lazy.Regexp(`#\[(?:cfg\(.*\btest\b|(?:\w+::)*test\b)`)
	platformGo  = lazy.Regexp(`_(?:` + platforms + `)_test\.go$`)
	focus       = anyOf(
		`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b`,
		`(?m:^\s*f(?:it|describe)\()`,
		`\{ *only *: *true`,
	)
	called = lazy.Regexp(`(\w+)!?\(`)
)

// readTests returns nil for a file that holds no test code in a known language.
func readTests(name string, data []byte) *testFile {
	l := languageOf(name)
	if l == nil || data == nil || strings.Contains("/"+name, "/testdata/") {
		return nil
	}
	isRust := path.Ext(name) == ".rs"
	if !isRust && !testPath().MatchString(name) && !l.runs().MatchString(name) {
		return nil
	}
	f := &testFile{path: name, language: l}
	text := l.read(string(data))
	if isRust && !testPath().MatchString(name) {
		text = inlineModules(text)
	}
	f.split(text)
	return f
}

// inlineModules keeps only the items of a Rust file that are marked as tests.
func inlineModules(s source) source {
	var product [][]int
	from := 0
	for _, m := range inlineTests().FindAllStringIndex(s.bare, -1) {
		if m[0] >= from {
			product = append(product, []int{from, max(from, s.decorated(m[0]))})
			from = braced(s, []int{m[0], m[0]})
		}
	}
	return s.without(append(product, []int{from, len(s.bare)}))
}

func (f *testFile) split(s source) {
	l := f.language
	end := 0
	var taken [][]int
	for _, m := range l.function().FindAllStringSubmatchIndex(s.bare, -1) {
		group := 2 + slices.IndexFunc(m[2:], func(at int) bool { return at >= 0 })
		name := s.bare[m[group]:m[group+1]]
		at := m[group]
		if at < end {
			continue
		}
		start := max(end, s.decorated(at))
		end = max(l.extent(s, m), m[group+1])
		taken = append(taken, []int{start, end})
		u := f.unit(name, s.slice(start, end))
		if l.runs().MatchString(f.path) && l.isTest(s, name, start, at) {
			u.name = title(u)
			f.tests = append(f.tests, u)
		} else {
			f.helpers = append(f.helpers, u)
		}
	}
	f.dropShadowed()
	f.rest = f.unit("", s.without(taken))
	f.rest.name = "the code outside the tests"
	f.rest.skips = append(f.rest.skips, platformGo().FindAllString(f.path, -1)...)
	f.rest.skips = append(f.rest.skips, focus().FindAllString(s.bare, -1)...)
}

// dropShadowed removes a top-level Python test that a later one of its name replaces.
func (f *testFile) dropShadowed() {
	last := map[string]*unit{}
	topLevel := func(u *unit) bool { return path.Ext(f.path) == ".py" && indent(u.text.bare) == 0 }
	for _, u := range f.tests {
		if topLevel(u) {
			last[u.name] = u
		}
	}
	f.tests = slices.DeleteFunc(f.tests, func(u *unit) bool { return topLevel(u) && last[u.name] != u })
}

// title is a test's name, or the string that stands for one in JavaScript.
func title(u *unit) string {
	if among(u.name, "it xit fit test xtest t.test") {
		all := tokens(u.text.code)
		if i := slices.IndexFunc(all, isString); i >= 0 {
			return all[i]
		}
	}
	return u.name
}

func (f *testFile) unit(name string, s source) *unit {
	l := f.language
	u := &unit{file: f, name: name, text: s, assertions: l.assertions(s)}
	u.tokens = tokens(s.without(l.remark().FindAllStringIndex(s.bare, -1)).code)
	u.tokens = slices.DeleteFunc(u.tokens, func(t string) bool { return t == name })
	u.words = words(u.tokens)
	for _, m := range l.skip().FindAllStringIndex(s.bare, -1) {
		u.skips = append(u.skips, strings.Trim(s.code[m[0]:m[1]], ".({ \r"))
	}
	for _, m := range called().FindAllStringSubmatch(s.bare, -1) {
		u.calls = append(u.calls, m[1])
	}
	return u
}

// suite is the test code on one side of a change.
type suite []*testFile

// with adds a file, if it holds test code.
func (s suite) with(name string, data []byte) suite {
	if f := readTests(name, data); f != nil {
		return append(s, f)
	}
	return s
}

func (s suite) units() (all []*unit) {
	for _, f := range s {
		all = append(all, f.tests...)
		all = append(all, f.helpers...)
		all = append(all, f.rest)
	}
	return all
}

func (s suite) tests() (all []*unit) {
	for _, f := range s {
		all = append(all, f.tests...)
	}
	return all
}

// helper finds a function by name, in the caller's file before any other.
func (s suite) helper(name string, from *testFile) *unit {
	for _, f := range append(suite{from}, s...) {
		i := slices.IndexFunc(f.helpers, func(h *unit) bool { return h.name == name })
		if i >= 0 && f.language == from.language {
			return f.helpers[i]
		}
	}
	return nil
}

// expand returns u, and each helper as often as it is called from there.
func (s suite) expand(u *unit) []*unit {
	const most = 1000
	var all []*unit
	var visit func(chain []*unit)
	visit = func(chain []*unit) {
		last := chain[len(chain)-1]
		all = append(all, last)
		for _, name := range last.calls {
			if h := s.helper(name, last.file); h != nil && len(all) < most && !slices.Contains(chain, h) {
				visit(append(chain, h))
			}
		}
	}
	visit([]*unit{u})
	return all
}
