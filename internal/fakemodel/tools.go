package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"
)

// call is a tool call. Its input is JSON, or bare text for a custom tool.
type call struct{ name, input string }

func callWith(name string, args object) call { return call{name, encode(args)} }

// calls turns a step into calls of the tools that the request offers.
func (r Request) calls(step Step) []call {
	var calls []call
	if step.Read != "" {
		calls = append(calls, r.read(step.Read))
	}
	if step.Write != nil {
		calls = append(calls, r.write(*step.Write))
	}
	if step.Run != "" {
		calls = append(calls, r.run(step.Run))
	}
	if step.Tool != "" {
		calls = append(calls, r.named(r.toolName(step), cmp.Or(string(step.Args), "{}")))
	}
	for _, further := range step.Also {
		calls = append(calls, r.calls(further)...)
	}
	return calls
}

// toolName gives the name under which the CLI offers a step's tool.
func (r Request) toolName(step Step) string {
	if step.Server == "" {
		return step.Tool
	}
	for _, format := range []string{"mcp__%s__%s", "mcp_%s_%s", "%s_%s", "%s-%s"} {
		if name := fmt.Sprintf(format, step.Server, step.Tool); r.offers(name) {
			return name
		}
	}
	return strings.ReplaceAll("mcp__"+step.Server+"__"+step.Tool, "-", "_")
}

// named calls a tool directly, or through Codex's JavaScript tool where only that is offered.
func (r Request) named(name, args string) call {
	if !r.offers(name) && r.offers("exec") {
		return call{"exec", fmt.Sprintf("text(await tools.%s(%s))", name, args)}
	}
	return call{name, args}
}

// run calls the shell tool. Where none is offered it tries all the same, as a model might.
func (r Request) run(command string) call {
	switch {
	case r.offers("exec_command") || r.offers("exec"):
		return r.named("exec_command", encode(object{"cmd": command}))
	case r.offers("run_shell_command") || r.offers("read_file"):
		return callWith("run_shell_command", object{"command": command})
	case r.offers("bash") || r.offers("read") || r.offers("view"):
		return callWith("bash", object{"command": command, "description": "Run a command"})
	}
	return callWith("Bash", object{"command": command, "description": "Run a command"})
}

// read uses the shell where the CLI has no tool for it, as Codex has none.
func (r Request) read(name string) call {
	arguments := map[string]string{"Read": "file_path", "read_file": "file_path", "read": "filePath", "view": "path"}
	for _, tool := range r.Tools {
		if argument := arguments[tool]; argument != "" {
			return callWith(tool, object{argument: cmp.Or(r.absolute(name), name)})
		}
	}
	return r.run("cat " + quote(name))
}

func (r Request) write(f File) call {
	absolute := r.absolute(f.Path)
	patchable := strings.HasSuffix(f.Content, "\n") // A patch ends every line.
	switch {
	case absolute != "" && r.offers("Write"):
		return callWith("Write", object{"file_path": absolute, "content": f.Content})
	case absolute != "" && r.offers("write_file"):
		return callWith("write_file", object{"file_path": absolute, "content": f.Content})
	case absolute != "" && r.offers("write"):
		return callWith("write", object{"filePath": absolute, "content": f.Content})
	case absolute != "" && r.offers("create"):
		return callWith("create", object{"path": absolute, "file_text": f.Content})
	case patchable && r.offered["apply_patch"].Type == "custom":
		return call{"apply_patch", patch(f)}
	case patchable && r.offers("apply_patch"):
		return callWith("apply_patch", object{"patchText": patch(f)})
	case patchable && r.offers("exec"):
		return r.named("apply_patch", encode(patch(f)))
	}
	return r.run(fmt.Sprintf("mkdir -p -- %s && printf %%s %s > %s",
		quote(path.Dir(f.Path)), quote(f.Content), quote(f.Path)))
}

// workDir matches a JSON-encoded system prompt where it names the working directory.
var workDir = regexp.MustCompile(`(?:[Ww]orking directory: |Workspace Directories:\**\\n *- )(/(?:[^"\\]|\\u[0-9a-f]{4})*)`)

// absolute resolves a path against the agent's working directory, or gives "" if the request names none.
func (r Request) absolute(name string) string {
	if path.IsAbs(name) {
		return name
	}
	var dir string
	match := workDir.FindSubmatch(r.Body)
	if match == nil || json.Unmarshal(fmt.Appendf(nil, `"%s"`, match[1]), &dir) != nil {
		return ""
	}
	return path.Join(dir, name)
}

func patch(f File) string {
	lines := strings.ReplaceAll(strings.TrimSuffix(f.Content, "\n"), "\n", "\n+")
	return "*** Begin Patch\n*** Add File: " + f.Path + "\n+" + lines + "\n*** End Patch"
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
