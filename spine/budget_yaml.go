package spine

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

var (
	budgetBlock = lazy.Regexp(`^["']?(?:daily|weekly|per_run|kill_switch|denylist_paths)["']?\s*:\s*(?:$|[{\[#&])`)
	budgetKey   = lazy.Regexp(`(?:^\s+|[{,]\s*)"?max_(?:tokens|cost_usd|runs|duration_seconds|calls)"?\s*:`)
)

// yamlLines marks the lines of a budget that are YAML: each fence that holds a budget's keys, and
// such keys outside any. In .loop/, a file that has those keys and no such fence is YAML throughout.
func yamlLines(file *source) []bool {
	lines := file.lines()
	marked := make([]bool, len(lines))
	fenced := false
	bare := false
	for i := 0; i < len(lines); {
		end, isBudget := yamlBlock(lines, i, inLoopDir(file.path))
		for ; i < end; i++ {
			marked[i] = isBudget
			fenced = fenced || isBudget && lines[i].IsEnclosed()
			bare = bare || isBudget
		}
	}
	if bare && !fenced && inLoopDir(file.path) {
		for i, line := range lines {
			marked[i] = line.Kind != markdown.Rule && line.Kind != markdown.Markup && !isProse(line)
		}
	}
	return marked
}

// isProse recognises a sentence beside bare YAML.
func isProse(line markdown.Line) bool {
	label, _ := line.Field()
	isSentence := strings.Count(line.Content(), " ") >= 2 && (label == "" || strings.Count(label, " ") >= 2)
	if line.Indent > 0 {
		return false
	}
	return line.Kind == markdown.Quote || line.Kind == markdown.Text && isSentence
}

// yamlBlock gives the end of the fence, or of the key and what is indented under it, that starts at line i.
func yamlBlock(lines []markdown.Line, i int, strict bool) (end int, isBudget bool) {
	enclosed := lines[i].IsEnclosed()
	end = i
	for ; end < len(lines); end++ {
		line := lines[end]
		if end > i && !continuesYAML(lines[i], line) {
			break
		}
		opensBudget := (end == i || enclosed) && budgetBlock().MatchString(strings.TrimSpace(line.Shown))
		hasCap := strict && budgetKey().MatchString(line.Shown)
		isBudget = isBudget || opensBudget || hasCap
	}
	return end, isBudget
}

// yamlText keeps the line numbers, and mends the tabs, hard spaces and bullets that editors leave.
func yamlText(lines []markdown.Line, marked []bool) string {
	var text strings.Builder
	for i, line := range lines {
		if content := strings.TrimSpace(line.Shown); marked[i] && content != "" {
			if strings.HasPrefix(content, "* ") || strings.HasPrefix(content, "+ ") {
				content = "-" + content[1:]
			}
			text.WriteString(strings.Repeat(" ", line.Indent) + strings.ReplaceAll(content, "\u00a0", " "))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// readYAMLBudget reads a budget's YAML, and gives the lines that are not YAML.
func readYAMLBudget(file *source, caps *limits.Set, constraints *Constraints) (prose []markdown.Line) {
	marked := yamlLines(file)
	for i, line := range file.lines() {
		if !marked[i] {
			prose = append(prose, line)
		}
	}
	r := yamlBudget{Set: caps, file: file.path, constraints: constraints}
	decoder := yaml.NewDecoder(strings.NewReader(yamlText(file.lines(), marked)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return prose
		} else if err != nil {
			r.report(budgetSyntax(file, err))
			return nil
		}
		r.document(document.Content[0])
	}
}

var unquotedGlob = lazy.Regexp(`^\s*- +\*`)

func budgetSyntax(file *source, err error) Problem {
	for _, line := range file.lines() {
		if unquotedGlob().MatchString(line.Shown) && !strings.Contains(line.Shown, "** ") {
			const message = "not valid YAML: a pattern cannot start with *; put it in quotes"
			return errorAt(file.path, line.Number, "invalid_yaml", message)
		}
	}
	problem := YAMLProblem(file.path, err)
	if strings.Contains(file.text, "\n\t") && strings.Contains(file.text, "\n ") {
		problem.Message += ", and do not mix tabs with spaces"
	}
	return problem
}

type yamlBudget struct {
	*limits.Set
	file        string
	constraints *Constraints
	loop        string // whose caps are being read; empty for those that all loops share
}

func (r yamlBudget) refuse(node *yaml.Node, code, message string) {
	r.Refuse(diag.At(r.file, node.Line), code, message)
}

func (r yamlBudget) report(refusals ...Problem) {
	for _, p := range refusals {
		r.Refuse(diag.At(p.File, p.Line), p.Code, p.Message)
	}
}

// each visits a mapping's known keys, and refuses the others and any that is repeated.
func (r yamlBudget) each(node *yaml.Node, name string, known []string, visit func(key string, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		message := name + ` must hold keys; write one a line, as "key: value", from: ` + strings.Join(known, ", ")
		r.refuse(node, "invalid_value", message)
		return
	}
	isKnown := map[string]bool{}
	for _, key := range known {
		isKnown[key] = true
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		value := pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		switch {
		case seen[key.Value] > 0:
			message := fmt.Sprintf("%q is also on line %d; keep one of the two", key.Value, seen[key.Value])
			r.refuse(key, "duplicate_key", message)
		case isKnown[key.Value]:
			seen[key.Value] = key.Line
			visit(key.Value, value)
		default:
			fix := name + " takes " + strings.Join(known, ", ")
			if nearest := Nearest(key.Value, known); nearest != "" {
				fix = fmt.Sprintf("did you mean %q?", nearest)
			}
			r.refuse(key, "unknown_key", fmt.Sprintf("unknown key %q; %s", key.Value, fix))
		}
	}
}

func (r yamlBudget) document(root *yaml.Node) {
	keys := []string{"daily", "weekly", "per_run", "loops", "kill_switch", "denylist_paths"}
	r.each(root, "the budget", keys, func(key string, value *yaml.Node) {
		switch key {
		case "loops":
			r.namedLoops(value)
		case "kill_switch":
			r.killSwitch(value)
		case "denylist_paths":
			r.report(r.constraints.denyList(r.file, key, value)...)
		default:
			r.caps(key, value)
		}
	})
}

func (r yamlBudget) namedLoops(node *yaml.Node) {
	var names []string
	for pair := range slices.Chunk(node.Content, 2) {
		names = append(names, pair[0].Value)
	}
	r.each(node, "loops", names, func(name string, periods *yaml.Node) {
		r.loop = plaintext.LoopName(name)
		r.each(periods, name, []string{"daily", "weekly", "per_run"}, r.caps)
	})
}

func (r yamlBudget) caps(period string, node *yaml.Node) {
	var known []string
	for _, key := range budget.Keys() {
		if name, found := strings.CutPrefix(string(key), period+"_"); found {
			known = append(known, name)
		}
	}
	r.each(node, period, known, func(name string, value *yaml.Node) {
		key := budget.Key(period + "_" + name)
		if figure, err := key.Parse(value.Value); err != nil {
			r.refuse(value, "invalid_value", err.Error())
		} else if r.loop != "" {
			r.CapLoop(r.loop, key, limits.StatedAt(figure, diag.At(r.file, value.Line)))
		} else {
			r.CapAll(key, limits.StatedAt(figure, diag.At(r.file, value.Line)))
		}
	})
}

func (r yamlBudget) killSwitch(node *yaml.Node) {
	var found []budget.Switch
	reason := ""
	read := func(key string, value *yaml.Node) {
		source := diag.At(r.file, value.Line)
		switch words := markdown.Words(value.Value); {
		case value.Kind != yaml.ScalarNode:
			r.refuse(value, "invalid_value", key+" takes one value; write it on the same line")
		case key == "reason":
			reason = plaintext.OneLine(value.Value)
		case value.Tag == "!!null" || value.Value == "":
		case key == "enabled" && switches.IsOff(words):
		case key == "enabled" && switches.IsOn(words):
			found = append(found, budget.Switch{On: true, Source: source.String()})
		case key == "enabled":
			r.UnclearSwitch(source, value.Value, "write true or false")
		default:
			until, err := budget.ParseUntil(value.Value)
			if err != nil {
				r.refuse(value, "invalid_value", err.Error())
				return
			}
			found = append(found, budget.Switch{Until: until, Source: source.String()})
		}
	}
	if node.Kind == yaml.ScalarNode {
		read("enabled", node)
	} else {
		r.each(node, "kill_switch", []string{"enabled", "reason", "paused_until"}, read)
	}
	for _, s := range found {
		s.Reason = reason
		r.Switches = append(r.Switches, s)
	}
}

// continuesYAML reports whether a line belongs to the fence, or to the key, that starts on another.
func continuesYAML(first, line markdown.Line) bool {
	if first.IsEnclosed() || line.IsEnclosed() {
		return first.IsEnclosed() == line.IsEnclosed()
	}
	listsPath := line.Kind == markdown.Bullet && strings.HasPrefix(first.Shown, "denylist_paths")
	under := line.Indent > 0 || line.Kind <= markdown.Hidden || listsPath
	return under && line.Kind != markdown.Markup
}
