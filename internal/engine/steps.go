package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// This file takes in what an agent says and does, for the progress log and the transcript.

// addMessage takes in a whole message of the agent's.
func (t *tracker) addMessage(text string) {
	t.final = t.final[:0]
	t.extendMessage(text)
	t.endMessage()
}

// extendMessage adds a piece to the latest message.
func (t *tracker) extendMessage(text string) {
	t.worked = true
	t.final = append(t.final, text...)
	if len(t.final) > 2*maxAnswer {
		t.final = append(t.final[:0], t.final[len(t.final)-maxAnswer:]...)
	}
}

// endMessage shows the latest message, once all its pieces have come.
func (t *tracker) endMessage() {
	if len(t.final) > 0 {
		t.output.line(string(t.final))
		t.Transcript.Step("says", string(t.final))
	}
}

// addNestedMessage takes in a message of a nested agent, which is never the answer.
func (t *tracker) addNestedMessage(text string) {
	if text != "" {
		t.Transcript.Step("a nested agent says", text)
	}
}

// toolInput is the arguments of a tool call: an object, or a text such as a patch.
type toolInput struct{ json.RawMessage }

// inputOf makes the input of a tool whose CLI gives its one argument alone.
func inputOf(name, value string) toolInput {
	return toolInput{json.RawMessage(object{name: value}.String())}
}

// subject is the argument that says most about the call, under the names that the CLIs give it.
func (in toolInput) subject() string {
	members := membersOf(in.RawMessage)
	if len(members) == 0 {
		return wordsOf(in.RawMessage, 0)
	}
	for _, name := range strings.Fields("command filepath pattern path query url description patchtext") {
		for _, m := range members {
			if plainName(m.name) == name {
				return wordsOf(m.value, 0)
			}
		}
	}
	return ""
}

// text has the arguments without JSON's escapes, which would hide a secret from scrubbing.
func (in toolInput) text() string {
	var lines []string
	for _, m := range membersOf(in.RawMessage) {
		lines = append(lines, m.name+": "+wordsOf(m.value, 0))
	}
	if len(lines) == 0 {
		return wordsOf(in.RawMessage, 0)
	}
	return strings.Join(lines, "\n")
}

// addToolCall takes in a tool call. What the agent said before it is not its final message.
func (t *tracker) addToolCall(tool string, in toolInput) {
	t.worked = true
	t.final = t.final[:0]
	t.output.line("> " + tool + " " + t.shortSubject(in))
	t.Transcript.Step("calls "+tool, in.text())
}

// shortSubject gives paths from the repository's root.
func (t *tracker) shortSubject(in toolInput) string {
	return strings.ReplaceAll(in.subject(), t.Sandbox.Work()+"/", "")
}

func (t *tracker) addNestedToolCall(tool string, in toolInput) {
	t.Transcript.Step("a nested agent calls "+tool, in.text())
}

// addToolResult takes in what a tool gave back. A call that the CLI refused has failed.
func (t *tracker) addToolResult(text string, failed bool) {
	if failed {
		t.Transcript.Step("the tool failed, or was refused", text)
	} else {
		t.Transcript.Step("result", text)
	}
}

const mostRefusals = 5

// addRefusal takes in a tool call that the CLI would not make. In a role that writes,
// people are told of it, as the change may lack a part.
func (t *tracker) addRefusal(tool string, in toolInput) {
	subject := strings.Join(strings.Fields(clip(t.shortSubject(in), 200)), " ")
	refusal := fmt.Sprintf("%s refused the agent's call of %s (%s), so the change may lack that part.",
		t.cli.Name, clip(tool, 100), cmp.Or(subject, "no arguments"))
	if !t.Role.ReadOnly() && len(t.refusals) < mostRefusals && !slices.Contains(t.refusals, refusal) {
		t.refusals = append(t.refusals, refusal)
	}
}

// textOfBlocks reads a tool's result that is a text or a list of blocks. Of an image it keeps only the type.
func textOfBlocks(content json.RawMessage) string {
	var lines []string
	for _, entry := range entriesOf([]json.RawMessage{content}) {
		var block struct{ Type, Text string }
		if json.Unmarshal(entry, &block) != nil {
			block.Text = wordsOf(entry, 0)
		}
		lines = append(lines, cmp.Or(block.Text, block.Type))
	}
	return strings.Join(lines, "\n")
}
