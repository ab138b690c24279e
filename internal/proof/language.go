package proof

import (
	"cmp"
	"path"
	"strings"
	"sync"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// language is how tests are written in one language. It is read by pattern, not parsed,
// so that a file which no longer compiles can be judged too.
type language struct {
	extensions string
	lexer      lazy.Pattern
	runs       lazy.Pattern // the paths in which the runner looks for tests
	function   lazy.Pattern // a definition; the first group that matches is its name
	extent     func(s source, match []int) (end int)
	isTest     func(s source, name string, start, nameAt int) bool
	assertion  lazy.Pattern
	skip       lazy.Pattern // keeps a test, or all in its scope, from running or failing
	remark     lazy.Pattern // text that decides nothing: imports, titles and messages
}

const (
	slashComment = `(//[^\n]*|/\*(?s:.*?)\*/)`
	doubleQuoted = `"(?:\\.|[^"\\\n])*"`
	singleQuoted = `'(?:\\.|[^'\\\n])*'`
	character    = `'(?:\\.[^'\n]*|[^'\\\n])'`
)

// anyOf is the regular expression that has these alternatives. A flag in one holds for those after it too.
func anyOf(alternatives ...string) lazy.Pattern { return lazy.Regexp(strings.Join(alternatives, "|")) }

var languages = sync.OnceValue(func() []*language {
	return []*language{golang(), python(), javascript(), rust(), java()}
})

// codeLanguages are those whose code is read, and whose tests are not. They say only how functions are written.
var codeLanguages = sync.OnceValue(func() []*language {
	const quotedText = doubleQuoted + "|" + singleQuoted
	return []*language{
		{
			extensions: ".rb",
			lexer:      lazy.Regexp(`(#[^\n]*)|` + quotedText),
			function:   lazy.Regexp(`\bdef (?:self\.)?(\w+[?!]?)`),
			extent:     func(s source, m []int) int { return s.indentedEnd(m[0]) },
		},
		{
			extensions: ".php .kt .swift",
			lexer:      lazy.Regexp(slashComment + "|" + quotedText),
			function:   lazy.Regexp(`\bfun(?:c|ction)? (\w+)`),
			extent:     braced,
		},
		{
			extensions: ".cs .c .cc .cpp .h .hpp",
			lexer:      lazy.Regexp(slashComment + "|" + doubleQuoted + "|" + character),
			function:   lazy.Regexp(`(?m)^[ \t]*\w[\w<>\[\],:.? ]*[ *&](\w+)\([^(){};]*\)\s*\{`),
			extent:     func(s source, m []int) int { return s.closing(m[1] - 1) },
		},
	}
})

// languageOf gives nil unless the file's tests can be read.
func languageOf(name string) *language { return findLanguage(name, languages()) }

// codeLanguageOf gives nil unless the file's code can be read.
func codeLanguageOf(name string) *language {
	return cmp.Or(languageOf(name), findLanguage(name, codeLanguages()))
}

func findLanguage(name string, all []*language) *language {
	for _, l := range all {
		if among(path.Ext(name), l.extensions) {
			return l
		}
	}
	return nil
}

func golang() *language {
	testName := lazy.Regexp(`^(?:Test|Fuzz|Example)(?:[^a-z]|$)`)
	return &language{
		extensions: ".go",
		lexer:      lazy.Regexp(slashComment + "|" + doubleQuoted + "|" + character + "|`[^`]*`"),
		runs:       lazy.Regexp(`^(?:[^_./][^/]*/)*[^_./][^/]*_test\.go$`),
		function:   lazy.Regexp(`(?m)^func (?:\([^)]*\) *)?(\w+)`),
		extent:     func(s source, m []int) int { return s.scan(m[1], "\n") },
		isTest: func(_ source, name string, _, _ int) bool {
			return testName().MatchString(name) && name != "TestMain"
		},
		assertion: anyOf(
			`\b(?:t|tb|b|f|tt|T\(\))\.(?:Error|Fatal|Fail)\w*\(`,
			`\b(?:assert|require|is|qt)\.[A-Z]\w*\(`,
			`\bExpect\(`,
		),
		skip: anyOf(
			`\.Skip(?:f|Now)?\(`,
			`\b(?:if|for) false\b`,
		),
		remark: lazy.Regexp(`(?m)^import (?:\([^)]*\)|.*)|\.(?:Error|Fatal|Log|Skip)f?\(\s*"_*"|\.Run\("_*"|` +
			`\.Logf?\(.*|\b(?:name|desc): +"_*"`),
	}
}

func python() *language {
	return &language{
		extensions: ".py",
		lexer:      lazy.Regexp(`(#[^\n]*)|"""(?s:.*?)"""|'''(?s:.*?)'''|` + doubleQuoted + "|" + singleQuoted),
		runs:       lazy.Regexp(`(?:^|/)(?:test[^/]*|[^/]*_test)\.py$`),
		function:   lazy.Regexp(`\bdef (\w+)`),
		extent:     func(s source, m []int) int { return s.indentedEnd(m[0]) },
		isTest: func(s source, name string, _, at int) bool {
			return strings.HasPrefix(name, "test") && collected(s, at)
		},
		assertion: anyOf(
			`\bassert\b`,
			`\.assert\w+\(`,
			`\b(?:self|pytest)\.(?:fail|raises|warns)\(`,
			`\braise AssertionError`,
		),
		skip: anyOf(
			`\b(?:mark|pytest)\.(?:skip|skipif|xfail|importorskip|exit)\b`,
			`@(?:unittest\.)?(?:skip\w*|expectedFailure)\b`,
			`\b[sS]kipTest\b`,
			`\bif (?:False|0):`,
		),
		remark: lazy.Regexp(`(?m)^\s*(?:from \S+ )?import .*|\bprint\(.*|\b(?:id|reason)="_*"|` +
			`\bmark\.(?:filterwarnings|timeout|usefixtures)\(.*`),
	}
}

var testClass = lazy.Regexp(`^class (?:Test|\w*Mixin|\w+\(.*(?:Test|Case|Base))`)

// collected reports whether the function at the offset is at the top level, or in a class that a runner takes.
func collected(s source, at int) bool {
	start := s.lineStart(at)
	depth := indent(s.bare[start:])
	for depth > 0 && start > 0 {
		end := start - 1
		start = s.lineStart(end)
		line := strings.TrimSpace(s.bare[start:end])
		if line != "" && line[0] != ')' && indent(s.bare[start:end]) < depth {
			return holdsTests(s, line)
		}
	}
	return true
}

// holdsTests judges the header of a block. A class that others inherit from is run through them.
func holdsTests(s source, header string) bool {
	class, ok := strings.CutPrefix(header, "class ")
	if !ok {
		return !strings.HasPrefix(header, "def ")
	}
	class = class[:strings.IndexAny(class+":", "(:")]
	isInherited := strings.Contains(s.bare, class+",") || strings.Contains(s.bare, class+"):")
	return isInherited || testClass().MatchString(header)
}

func javascript() *language {
	const template = "`(?s:\\\\.|[^`\\\\])*`"
	const regexLiteral = `[(,=:]\s?/(?:\\.|\[[^\]\n]*\]|[^/*\\\n ])(?:\\.|\[[^\]\n]*\]|[^/\\\n])*/[a-z]*[,.;)\n]`
	return &language{
		extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts",
		lexer:      anyOf(slashComment, doubleQuoted, singleQuoted, template, regexLiteral),
		runs:       lazy.Regexp(`(?:^|/)(?:__tests__|tests?|spec)/|(?:^|[/._-])(?:test|spec)\.\w+$|(?:^|/)test-[^/]*$`),
		function: lazy.Regexp(`(?:^|[^.\w$])([xf]?it|x?test|t\.test)(?:\.\w+)*[("]|\bfunction (\w+)|` +
			`\b(?:const|let) (\w+) = (?:async )?(?:function\b|\([^)]*\)[^=\n]*=>|\w+ =>)`),
		extent: func(s source, m []int) int { return s.statementEnd(max(m[2], m[4], m[6])) },
		isTest: func(s source, name string, _, at int) bool {
			return among(name, "it xit fit test xtest t.test") && !strings.HasSuffix(s.bare[:at], "function ")
		},
		assertion: anyOf(
			`\bexpect(?:\.soft)?\(`,
			`\bassert(?:\.\w+)*\(`,
			`\.should\b`,
			`\bt\.(?:is|not|true|false|ok|\w*[eE]qual|throws\w*)\(`,
			`\b(?:strictEqual|deepEqual|deepStrictEqual)\(`,
			`\bthrow new\b`,
		),
		skip: anyOf(
			`\b(?:it|test|describe|suite|context|t|this)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fixme|failing|fails)\b`,
			`\bx(?:it|test|describe)\(`,
			`\{ *(?:skip|todo) *:`,
			`\bif \((?:false|0)\)`,
		),
		remark: lazy.Regexp(`(?m)^import\b[^"]*"_*"|\brequire\("_*"\)|\bconsole\.\w+\(.*|^"_*";?$|` +
			`\b(?:x?it|x?test|describe\w*|suite|context)(?:\.\w+)*\(\s*"_*"`),
	}
}

func rust() *language {
	const rawString = `\bb?r(?s:###".*?"###|##".*?"##|#".*?"#|".*?")`
	attribute := lazy.Regexp(`#\[(?:\w+::)*(?:test|rstest|test_case)\b`)
	return &language{
		extensions: ".rs",
		lexer:      lazy.Regexp(slashComment + "|" + rawString + `|"(?s:\\.|[^"\\])*"|` + character),
		runs:       lazy.Regexp(`\.rs$`),
		function:   lazy.Regexp(`\bfn (\w+)`),
		extent:     braced,
		isTest:     func(s source, _ string, start, at int) bool { return attribute().MatchString(s.bare[start:at]) },
		assertion:  lazy.Regexp(`\b(?:\w+_)?assert\w*!|\bpanic!`),
		skip: anyOf(
			`#\[(?:ignore|should_panic)\b`,
			`\bif false\b`,
		),
		remark: lazy.Regexp(`\.expect\("_*"\)|\be?println!.*`),
	}
}

func java() *language {
	annotation := lazy.Regexp(`@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b`)
	return &language{
		extensions: ".java",
		lexer:      lazy.Regexp(slashComment + `|"""(?s:.*?)"""|` + doubleQuoted + "|" + character),
		runs:       lazy.Regexp(`(?:^|/)(?:Test\w*|\w*(?:Tests?|TestCase|IT))\.java$`),
		function:   lazy.Regexp(`(?:\bvoid|\b(?:private|static|public|protected) [\w<>\[\], .?]*[\w>\]]) (\w+)\(`),
		extent:     func(s source, m []int) int { return braced(s, []int{m[0], m[1] - 1}) },
		isTest: func(s source, name string, start, at int) bool {
			head := s.bare[start:at]
			junit3 := strings.HasPrefix(name, "test") && strings.Contains(s.bare, "extends TestCase")
			isHidden := strings.Contains(head, "private ") || strings.Contains(head, "static ")
			return !isHidden && (junit3 || annotation().MatchString(head))
		},
		assertion: lazy.Regexp(`\b(?:assert(?:[A-Z]\w*)?|fail|verify)\(|\bassert |\bthrow new AssertionError`),
		skip: anyOf(
			`@(?:[\w.]+\.)?(?:Disabled|Ignore|Enabled[A-Z])\w*`,
			`\bassum(?:e|ing)[A-Z]\w*\(`,
			`\benabled *= *false`,
			`\bif \(false\)`,
		),
		remark: lazy.Regexp(`@DisplayName\("_*"\)|\bSystem\.(?:out|err)\..*`),
	}
}

// braced returns the end of the body that follows a definition's name.
func braced(s source, match []int) int {
	open := s.scan(match[1], "{;")
	if open < len(s.bare) && s.bare[open] == '{' {
		return s.closing(open)
	}
	return open
}
