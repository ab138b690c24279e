package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"
)

// Request is a model call as the server saw it.
type Request struct {
	Path   string
	Model  string
	Header http.Header
	Body   []byte
	Limit  int64    // the output limit; 0 if there is none
	Tools  []string // the names of the tools offered
	Stream bool
	Billed Counts // what a provider would charge, also if the call hung or was cut

	offered    map[string]tool
	wantsUsage bool
	wantsJSON  bool
}

// tool is an entry of a tool list on any wire.
type tool struct {
	Type, Name           string
	Function             *tool
	Tools                []tool
	FunctionDeclarations []tool

	namespace string
}

// body holds the fields of all four wires.
type body struct {
	Model  string
	Stream bool
	Tools  []tool
	Input  json.RawMessage

	MaxTokens           int64 `json:"max_tokens"`
	MaxOutputTokens     int64 `json:"max_output_tokens"`
	MaxCompletionTokens int64 `json:"max_completion_tokens"`
	Thinking            struct {
		Budget int64 `json:"budget_tokens"`
	}
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	GenerationConfig struct {
		MaxOutputTokens  int64
		ResponseMimeType string
	}
}

func readRequest(r *http.Request, raw []byte) (Request, error) {
	var b body
	if err := json.Unmarshal(raw, &b); err != nil {
		return Request{}, err
	}
	request := Request{
		Path: r.URL.Path, Model: b.Model, Header: r.Header, Body: raw, Stream: b.Stream,
		Limit:      cmp.Or(b.MaxCompletionTokens, b.MaxTokens, b.MaxOutputTokens, b.GenerationConfig.MaxOutputTokens),
		offered:    map[string]tool{},
		wantsUsage: b.StreamOptions.IncludeUsage,
		wantsJSON:  b.GenerationConfig.ResponseMimeType == "application/json",
	}
	if model, method, ok := strings.Cut(path.Base(r.URL.Path), ":"); ok {
		request.Model = model
		request.Stream = method == "streamGenerateContent"
	}
	if budget := b.Thinking.Budget; budget != 0 && (budget < 1024 || budget >= request.Limit) {
		return Request{}, errors.New("thinking.budget_tokens must be at least 1024 and less than max_tokens")
	}
	request.offer(b.Tools, "")
	var items []tool
	if json.Unmarshal(b.Input, &items) == nil { // Codex can list its tools in an input item.
		for _, item := range items {
			request.offer(item.Tools, "")
		}
	}
	return request, nil
}

func (r *Request) offer(tools []tool, namespace string) {
	for _, t := range tools {
		switch {
		case t.Function != nil:
			r.offer([]tool{*t.Function}, "")
		case t.Tools != nil:
			r.offer(t.Tools, t.Name)
		case t.FunctionDeclarations != nil:
			r.offer(t.FunctionDeclarations, "")
		case t.Name != "" || t.Type != "":
			t.Name = cmp.Or(t.Name, t.Type)
			t.namespace = namespace
			r.offered[t.Name] = t
			r.Tools = append(r.Tools, t.Name)
		}
	}
}

func (r Request) offers(name string) bool {
	_, ok := r.offered[name]
	return ok
}
