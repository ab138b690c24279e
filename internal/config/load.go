package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	// Path is where the configuration usually is.
	Path = ".loop/config.yaml"
	// ownPath comes first, for repositories in which another tool has Path.
	ownPath = ".loop/loopbeat.yaml"
	// Limit is the size in bytes of the largest config that is read.
	Limit = 1 << 20
)

// Paths lists where Load looks, in order.
func Paths() []string { return []string{ownPath, Path, ".loop/config.yml"} }

// Load reads the configuration from a repository's files. The file is optional.
// With errors among the problems, the result is the defaults.
func Load(files fs.FS) (Config, spine.Problems) {
	for _, name := range Paths() {
		raw, err := textfile.ReadUpTo(files, name, Limit)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case errors.Is(err, textfile.ErrTooLarge):
			message := fmt.Sprintf("the file is over the limit of %d MB; move long commands to scripts, "+
				"or, if it is another tool's, put loopbeat's settings in %s", Limit>>20, ownPath)
			return defaults(name), spine.Problems{problem(name, 1, "too_large", message)}
		case err != nil:
			return defaults(name), spine.Problems{problem(name, 1, "unreadable", err.Error()+"; make it a plain file")}
		}
		text := textfile.Decode(raw)
		root, problems := parse(name, text)
		if name != ownPath && isForeign(root, files) {
			return defaults(ownPath), spine.Problems{{
				File: name, Line: 1, Severity: spine.Warning, Code: "foreign_file",
				Message: "this looks like another tool's file and is left alone; put loopbeat's settings in " + ownPath,
			}}
		}
		config := defaults(name)
		if root != nil {
			config, problems = resolve(name, root)
		}
		config.Found = true
		if line := textfile.InvalidLine(raw, text); line > 0 {
			problems = append(problems, spine.Problem{
				File: name, Line: line, Severity: spine.Warning, Code: "invalid_encoding",
				Message: "some bytes here are not UTF-8; save the config as UTF-8, as spine.encoding is only for other files",
			})
		}
		return config, problems
	}
	return defaults(Path), nil
}

func defaults(name string) Config {
	return Config{
		Path:          name,
		Spine:         Spine{Branch: "auto"},
		PollSeconds:   10,
		RetentionDays: 90,
		Dashboard:     true,
		loops:         map[string]Loop{DefaultLoop: defaultLoop()},
	}
}

func problem(file string, line int, code, message string) spine.Problem {
	return spine.Problem{File: file, Line: line, Severity: spine.Error, Code: code, Message: message}
}

// parse gives the file's one document, or nil if it is empty or broken.
func parse(name, text string) (*yaml.Node, spine.Problems) {
	if line := textfile.NULLine(text); line > 0 {
		const message = "this file holds NUL bytes; save the config as UTF-8, as spine.encoding is only for other files"
		return nil, spine.Problems{problem(name, line, "invalid_encoding", message)}
	}
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(line, "<<<<<<< ") {
			const message = "merge-conflict markers start here; keep one side and remove the markers"
			return nil, spine.Problems{problem(name, i+1, "merge_conflict", message)}
		}
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err == nil {
			err = checkStructure(&document)
		}
		switch {
		case err != nil:
			return nil, spine.Problems{spine.YAMLProblem(name, err)}
		case document.Content[0].Tag == "!!null":
		case root != nil:
			const message = "a second YAML document starts here; remove the --- line"
			return nil, spine.Problems{problem(name, document.Line, "invalid_yaml", message)}
		default:
			root = document.Content[0]
		}
	}
}

// isForeign tells another tool's config.yaml from ours with slips in it: most of
// its keys are nothing like ours, and there is no budget of ours beside it.
func isForeign(root *yaml.Node, files fs.FS) bool {
	if _, err := fs.Stat(files, ".loop/budget.md"); root == nil || err == nil {
		return false
	}
	ours := 0
	theirs := 0
	known := keysOf(wholeSchema())
	for key := range pairs(root) {
		if slices.Contains(known, key.Value) || spine.Nearest(key.Value, known) != "" {
			ours++
		} else {
			theirs++
		}
	}
	return theirs > max(1, ours)
}

func resolve(name string, root *yaml.Node) (Config, spine.Problems) {
	problems := append(validate(name, root), checkEncoding(name, root)...)
	if problems.Err() != nil {
		return defaults(name), problems
	}
	config := defaults(name)
	top := defaultLoop()
	var named struct {
		Loops yaml.Node `yaml:"loops"`
	}
	err := errors.Join(root.Decode(&config), root.Decode(&top), root.Decode(&named))
	config.loops[DefaultLoop] = top
	for key, overrides := range pairs(&named.Loops) {
		loopName := key.Value
		loop := top
		loop.Name = loopName
		loop.Plan = nil
		loop.MCP = maps.Clone(top.MCP)
		if loopName != DefaultLoop {
			loop.Kind = Kind{}
		}
		err = errors.Join(err, overrides.Decode(&loop))
		if loop.Plan == nil {
			loop.Plan = top.Plan
		}
		config.loops[loopName] = loop
	}
	if err != nil {
		return defaults(name), append(problems, spine.YAMLProblem(name, err))
	}
	refused := slices.Concat(checkVariables(config, root), checkBranches(config, root), checkHosts(config, root))
	if len(refused) > 0 {
		return defaults(name), append(problems, refused...)
	}
	return config, append(problems, checkPlanGate(config, root)...)
}

// checkEncoding refuses a spine.encoding that names no encoding.
func checkEncoding(name string, root *yaml.Node) spine.Problems {
	var settings struct {
		Spine struct{ Encoding yaml.Node }
	}
	_ = root.Decode(&settings) // validate reports a wrong shape
	value := target(&settings.Spine.Encoding)
	if _, err := textfile.Named(value.Value); err != nil {
		return spine.Problems{problem(name, value.Line, "invalid_value", "spine.encoding: "+err.Error())}
	}
	return nil
}

// pairs yields a mapping's keys and values, with aliases followed and merged mappings first.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for _, pair := range flatten(node) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

func flatten(node *yaml.Node) (list [][2]*yaml.Node) {
	node = target(node)
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		value := target(node.Content[i+1])
		if key.Tag == "!!merge" {
			for _, merged := range mergedBy(value) { // of two that have one key, the earlier counts
				list = append(flatten(merged), list...)
			}
		} else {
			list = append(list, [2]*yaml.Node{key, value})
		}
	}
	return list
}

func target(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
