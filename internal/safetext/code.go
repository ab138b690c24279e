package safetext

import (
	"slices"
	"strings"
	"unicode"
)

// Code shows a path or a command. GitHub acts on nothing in code, so it can be copied as it stands.
func Code(text string) string { return codeSpan(OneLine(text)) }

func codeSpan(code string) string {
	code, fence := fenceFor(code, "`")
	if strings.TrimSpace(code) == "" {
		return code
	}
	if fence != "`" {
		code = " " + code + " "
	}
	return fence + code + fence
}

// CodeBlock shows lines of code or of output. The language may be empty.
func CodeBlock(code, language string) string {
	drawn := []string{"mermaid", "math", "geojson", "topojson", "stl", "suggestion"}
	if slices.Contains(drawn, strings.ToLower(language)) {
		language = "text" // GitHub would show a picture in place of the code.
	}
	code, fence := fenceFor(Printable(code), "```")
	return fence + language + "\n" + strings.TrimSuffix(code, "\n") + "\n" + fence
}

// longestBacktickRun keeps a fence well within the length that GitHub's parser counts.
const longestBacktickRun = 32

// fenceFor gives code without the characters that nobody can see, and a fence that nothing in it can close.
func fenceFor(code, shortest string) (shown, fence string) {
	run := strings.Repeat("`", longestBacktickRun)
	shown = strings.ReplaceAll(strings.Map(dropUnseenInCode, code), run, run+" ")
	fence = shortest
	for strings.Contains(shown, fence) {
		fence += "`"
	}
	return shown, fence
}

// dropUnseenInCode keeps the two joiners that are part of emoji, and of the spelling of some languages.
func dropUnseenInCode(r rune) rune {
	if unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Join_Control, r) {
		return -1
	}
	return r
}

// Cell makes code fit in a table's cell.
func Cell(markdown string) string { return strings.ReplaceAll(markdown, "|", `\|`) }
