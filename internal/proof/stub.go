package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// stubs finds functions that only stand in for the work. One that was a stub before the change is left out.
func stubs(edits []codeEdit) (found []Warning) {
	var known []string
	var defined []function
	for _, e := range edits {
		known = append(known, stubNames(e.before.product().functions())...)
		defined = append(defined, e.after.product().functions()...)
	}
	for _, f := range defined {
		if !f.isStub(defined) {
			continue
		}
		if i := slices.Index(known, f.name); i >= 0 {
			known = slices.Delete(known, i, i+1)
			continue
		}
		name := verify.Clip(f.name, longestName)
		message := name + " is a stub, in place of the work"
		found = append(found, Warning{Kind: StubLeft, Path: f.file.path, Subject: name, Message: message})
	}
	return found
}

func stubNames(functions []function) (names []string) {
	for _, f := range functions {
		if f.isStub(nil) {
			names = append(names, f.name)
		}
	}
	return names
}

// function is a definition with a body.
type function struct {
	file      *codeFile
	name      string
	start, at int // of its decorators, and of its name
	body      source
	comments  string // those in it, and on the line above it
}

var (
	// The language's own pattern for JavaScript finds tests and their helpers, and no methods.
	scriptFunction = anyOf(
		`([\w$]+)\s*[=:]\s*(?:async\s*)?(?:\([^()]*\)(?::[^={};]+)?|[\w$]+)\s*=>`,
		`([\w$]+)(?:\s*[=:]\s*(?:async\s+)?function\s*|<[^<>()]*>)?\([^()]*\)(?::[^={};]+)?\s*\{`,
	)
	standIn      = lazy.Regexp(`(?i)mock|fake|stub|noop|dummy`)
	sampleFolder = lazy.Regexp(`(?i)(?:^|/)_?(?:examples?|templates?)/`)
	packagePath  = lazy.Regexp(`(?:^|/)(?:java|kotlin|com|org)/.*\.(?:java|kt)$`)
)

// projectPath leaves out the package of a Java or Kotlin file. Its folders, as in com/example, are only a name.
func projectPath(name string) string { return packagePath().ReplaceAllLiteralString(name, "/") }

func (f codeFile) functions() (all []function) {
	if f.language == nil || standIn().MatchString(f.path) || sampleFolder().MatchString(projectPath(f.path)) {
		return nil
	}
	definition := f.language.function()
	if f.language == languageOf(".js") {
		definition = scriptFunction()
	}
	for _, m := range definition.FindAllStringSubmatchIndex(f.bare, -1) {
		group := 2 + slices.IndexFunc(m[2:], func(at int) bool { return at >= 0 })
		at := m[group]
		name := f.bare[at:m[group+1]]
		from, to := f.bodyOf(m)
		if from > to || among(name, "if for while switch catch with") {
			continue
		}
		start := f.decorated(at)
		above := f.lineStart(max(0, start-1))
		lineEnd := to + strings.IndexByte(f.bare[to:]+"\n", '\n')
		all = append(all, function{
			file:     &f,
			name:     name,
			start:    start,
			at:       at,
			body:     f.slice(from, to),
			comments: f.commentsIn(above, lineEnd),
		})
	}
	return all
}

// bodyOf gives where the statements of a definition lie. from is after to if it has none.
func (f codeFile) bodyOf(match []int) (from, to int) {
	switch {
	case path.Ext(f.path) == ".py":
		return f.scan(match[1], ":") + 1, f.language.extent(f.source, match)
	case path.Ext(f.path) == ".rb":
		return f.scan(match[1], ";\n"), f.language.extent(f.source, match)
	case f.language != languageOf(".js"):
		to = f.language.extent(f.source, match)
	case f.bare[match[1]-1] == '{':
		to = f.closing(match[1] - 1)
	default:
		to = f.scan(match[1], ",;\n")
		if !strings.HasPrefix(strings.TrimSpace(f.bare[match[1]:to]), "{") {
			return match[1], to
		}
	}
	to = len(strings.TrimRight(f.bare[:to], " \t\r")) - 1
	if to < match[1] || f.bare[to] != '}' {
		return 1, 0
	}
	return f.opening(to) + 1, to
}

func (f codeFile) commentsIn(from, to int) string {
	var comments strings.Builder
	for i := from; i < to; i++ {
		if f.code[i] == ' ' || f.code[i] == '\n' {
			comments.WriteByte(f.text[i])
		}
	}
	return comments.String()
}

var (
	promise = anyOf(
		`\b(?:TODO|FIXME|XXX)\b`,
		`(?im)^[\s/#*"]*(?:todo|stub|placeholder|not (?:yet )?implemented)\b`,
	)
	// This promise is of the whole function, and not of something more such as "TODO: implement caching".
	promiseOfAll = lazy.Regexp(`(?im)\b(?:TODO|FIXME)\W+implement(?: +(?:this|it|me|properly|correctly))*\W*$`)
	// These end a function that says that it is not written.
	givesUp    = lazy.Regexp(`^(?:raise|throw|panic!?|unimplemented!|return .*(?:errors\.New|Errorf|Err))`)
	notWritten = lazy.Regexp(`(?i)not ?(?:yet )?implemented|unimplemented|\btodo\b|implement me`)
	byDesign   = anyOf(
		`(?i)implemented (?:on|for|by|in)\b|\b(?:un)?support(?:s|ed)?\b`,
		`subclass|overrid|abstract|derived|must `,
	)
	leftToDo     = lazy.Regexp(`\btodo!\(|\b(?:NotImplementedError|panic|Error)\("_*"`)
	abstractMark = anyOf(
		`(?i)abstract|overload|\bABC|\bProtocol\b`,
		`^class \w*(?:Base|Interface|Mixin)\w*(?:[(: ]|$)`,
	)
)

// emptyWords make a value out of nothing.
const emptyWords = `return pass nil None null NULL nullptr undefined void Ok Some Default default Vec vec String new
	to_string into Optional empty List Map of Collections emptyList Promise resolve list dict set
	_ ( ) [ ] { } , . : ! =`

func (f function) isStub(defined []function) bool {
	if f.leavesAPartToDo() {
		return true
	}
	const longest = 300
	body := strings.TrimSpace(f.body.code)
	if len(body) > longest && len(strings.Fields(body)) > longest/4 {
		return false
	}
	isPromised := promise().MatchString(f.comments)
	trimmed := strings.TrimSpace(f.body.bare)
	isOneStatement := source{trimmed, trimmed}.scan(0, ";\n") >= len(strings.TrimSuffix(trimmed, ";"))
	if isOneStatement && givesUp().MatchString(trimmed) && notWritten().MatchString(body) {
		return !byDesign().MatchString(body) && !f.isAbstract(defined, isPromised)
	}
	isMakeshift := isOneStatement && promiseOfAll().MatchString(f.comments)
	return isPromised && (isMakeshift || f.doesNothing()) && !f.isAbstract(nil, true)
}

// leavesAPartToDo finds a branch that fails with "TODO".
func (f function) leavesAPartToDo() bool {
	return slices.ContainsFunc(leftToDo().FindAllStringIndex(f.body.bare, -1), func(m []int) bool {
		text := strings.ToLower(f.body.code[m[0]:m[1]])
		return text == "todo!(" || strings.HasSuffix(text, `todo"`) || strings.Contains(text, "todo: ")
	})
}

// doesNothing reports whether the body at most returns constants, empty values or its own parameters.
func (f function) doesNothing() bool {
	header := f.file.slice(f.at, f.at+strings.IndexByte(f.file.bare[f.at:]+"\n", '\n'))
	if at := strings.Index(header.bare, "{"); at >= 0 {
		header = header.slice(0, at)
	}
	signature := header.tokens()
	all := f.body.tokens()
	for i, t := range all {
		isUsed := i+1 < len(all) && among(all[i+1], "( . [")
		isPassedOn := isName(t) && !isUsed && slices.Contains(signature, t)
		isEmpty := isLiteral(t) || among(t, emptyWords)
		if !isEmpty && !isPassedOn {
			return false
		}
	}
	return true
}

// isAbstract reports whether a method is left for subclasses to write.
// One that promises no work also counts if the changed files define it again.
func (f function) isAbstract(defined []function, isPromised bool) bool {
	line := f.file.bare[f.file.lineStart(f.at):]
	if indent(line) == 0 || among(path.Ext(f.file.path), ".go .rs") {
		return false
	}
	if abstractMark().MatchString(f.file.bare[f.start:f.at]) {
		return true
	}
	if isPromised {
		return false
	}
	if class := strings.LastIndex(f.file.bare[:f.at], "class "); class >= 0 {
		header, _, _ := strings.Cut(f.file.bare[f.file.lineStart(class):], "\n")
		if abstractMark().MatchString(strings.TrimPrefix(strings.TrimSpace(header), "export ")) {
			return true
		}
	}
	return slices.ContainsFunc(defined, func(other function) bool {
		return other.name == f.name && (other.file != f.file || other.at > f.at)
	})
}
