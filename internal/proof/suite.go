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
	isTest     bool
	at         int // in the file
	text       source
	decisive   source   // without titles and messages
	tokens     []string // of that, without the name
	words      []string // the names and values among tokens, sorted
	assertions []assertion
	skips      []string
	calls      []call
}

// call names a function, and what stands before the dot if there is one.
type call struct{ receiver, name string }

// testFile is the test code in one file.
type testFile struct {
	path           string
	language       *language
	tests, helpers []*unit
	rest           *unit
	code           string
}

var (
	testPath = anyOf(
		`(?:^|/)(?:__tests__|tests?|spec|testutils?)/`,
		`^testing/|/testing/.*\.go$`, // Elsewhere, such a folder is often a library's kit for its users.
		`(?:^|[/._-])(?:tests?|conftest|test_?(?:helper|util)s?)\.\w+$`,
		`(?:^|[/._-])spec\.[cm]?[jt]sx?$|[._-]spec\.(?:rb|lua|cr|coffee|sh)$`,
		`(?:^|/)test[_-][^/]*$`,
		`(?:^|/)(?:Test\w*|\w*(?:Tests?|TestCase|IT))\.java$`,
	)
	dataPath = anyOf(
		`(?i)(?:^|/)(?:testdata|fixtures?|__snapshots__|snapshots|golden|expected)/`,
		`[./_-](?:golden|snap|expected)(?:\.\w+)?$`,
		`^expected\.`,
	)
	inlineTests = lazy.Regexp(`#\[(?:cfg\((?:(?:all|any)\((?:.*, *)?)?test\b|(?:\w+::)*test\b)`)
	focus       = anyOf(
		`\b(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b`,
		`(?m:^\s*f(?:it|describe)\()`,
		`\{ *only *: *true`,
	)
	called = lazy.Regexp(`(?:([\w)\]]+)\.)?(\w+)!?\(`)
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
	f.code = text.code
	f.split(text)
	return f
}

// inlineModules keeps only the items of a Rust file that are marked as tests.
func inlineModules(s source) source {
	var product [][]int
	from := 0
	for _, test := range inlineTestRanges(s) {
		product = append(product, []int{from, test[0]})
		from = test[1]
	}
	return s.without(append(product, []int{from, len(s.bare)}))
}

// inlineTestRanges gives the start and the end of each such item.
func inlineTestRanges(s source) (ranges [][]int) {
	end := 0
	for _, m := range inlineTests().FindAllStringIndex(s.bare, -1) {
		if m[0] >= end {
			start := max(end, s.decorated(m[0]))
			end = braced(s, []int{m[0], m[0]})
			ranges = append(ranges, []int{start, end})
		}
	}
	return ranges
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
		u.at = start
		if l.runs().MatchString(f.path) && l.isTest(s, name, start, at) {
			u.name = title(u)
			u.isTest = true
			f.tests = append(f.tests, u)
		} else {
			f.helpers = append(f.helpers, u)
		}
	}
	f.dropShadowed()
	f.rest = f.unit("", s.without(taken))
	f.rest.name = "the code outside the tests"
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

var tableOfCases = lazy.Regexp(`^[\s\w.]*\.(?:each|for|skipIf|runIf)\(`)

// title is a test's name, or the string that stands for one in JavaScript.
func title(u *unit) string {
	if among(u.name, "it xit fit test xtest t.test") {
		text := u.text
		if m := tableOfCases().FindStringIndex(text.bare); m != nil {
			text = text.slice(text.closing(m[1]-1), len(text.bare))
		}
		all := text.tokens()
		if i := slices.IndexFunc(all, isString); i >= 0 {
			return all[i]
		}
	}
	return u.name
}

func (f *testFile) unit(name string, s source) *unit {
	l := f.language
	u := &unit{file: f, name: name, text: s, assertions: l.assertions(s)}
	remarks := l.remark().FindAllStringIndex(s.bare, -1)
	for _, a := range u.assertions {
		remarks = append(remarks, a.message)
	}
	u.decisive = s.without(remarks)
	u.tokens = u.decisive.tokens()
	u.tokens = slices.DeleteFunc(u.tokens, func(t string) bool { return t == name })
	u.words = words(u.tokens)
	for _, m := range l.skip().FindAllStringIndex(s.bare, -1) {
		u.skips = append(u.skips, strings.Trim(s.code[m[0]:m[1]], ".({ \r"))
	}
	for _, m := range called().FindAllStringSubmatch(s.bare, -1) {
		u.calls = append(u.calls, call{receiver: m[1], name: m[2]})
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

// helper finds the function that a call means. One in the caller's file hides all others.
// Of several that may be meant it takes the one that asserts most, so that a namesake takes nothing away.
func (s suite) helper(c call, from *testFile) (found *unit) {
	for _, f := range append(suite{from}, s...) {
		for _, h := range f.helpers {
			assertsMore := found == nil || len(h.assertions) > len(found.assertions)
			if h.name == c.name && assertsMore && from.canMean(c, h) {
				found = h
			}
		}
		if found != nil && f == from && c.receiver == "" {
			break
		}
	}
	return found
}

// canMean reports whether a call in this file can reach a helper of its name.
func (f *testFile) canMean(c call, helper *unit) bool {
	other := helper.file
	if other.language != f.language {
		return false
	}
	header := strings.TrimLeft(helper.text.bare, "\r\n")
	isMethod := strings.HasPrefix(header, "func (") || takesSelf().MatchString(header)
	if isMethod && c.receiver == "" {
		return false
	}
	sharesPackage := among(path.Ext(f.path), ".go .java") && path.Dir(f.path) == path.Dir(other.path)
	if other == f || sharesPackage {
		return isMethod || c.receiver == "this" || c.receiver == ""
	}
	module := strings.TrimSuffix(path.Base(other.path), path.Ext(other.path))
	if among(module, "__init__ index mod") || path.Ext(f.path) == ".go" {
		module = path.Base(path.Dir(other.path))
	}
	return module == "conftest" || strings.Contains(f.code, module)
}

var takesSelf = lazy.Regexp(`^(?:\s*[@#].*\n)*[^(]*\(\s*(?:&(?:mut )?)?(?:self|cls)\b`)

// expand returns u, and each helper as often as it is called from there.
func (s suite) expand(u *unit) []*unit {
	const most = 1000
	var all []*unit
	var visit func(chain []*unit)
	visit = func(chain []*unit) {
		last := chain[len(chain)-1]
		all = append(all, last)
		for _, c := range last.calls {
			if h := s.helper(c, last.file); h != nil && len(all) < most && !slices.Contains(chain, h) {
				visit(append(chain, h))
			}
		}
	}
	visit([]*unit{u})
	return all
}
