package fakegithub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// An object is JSON. GitHub's have up to 75 required fields, most of no interest here.
type object map[string]any

// fill gives each of the space-separated fields the same value.
func (o object) fill(value any, fields string) object {
	for field := range strings.FieldsSeq(fields) {
		o[field] = value
	}
	return o
}

// links adds FIELD_url under base for each of the space-separated fields.
func (o object) links(base, fields string) object {
	for field := range strings.FieldsSeq(fields) {
		o[field+"_url"] = base + "/" + field
	}
	return o
}

func timestamp(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Format(time.RFC3339))
}

// orNull gives JSON's null for an empty string, as GitHub does.
func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

type reply struct {
	status  int
	body    any
	headers [][2]string
}

func found(body any) reply   { return reply{status: http.StatusOK, body: body} }
func created(body any) reply { return reply{status: http.StatusCreated, body: body} }
func notFound() reply        { return refusal(http.StatusNotFound, "Not Found") }
func unreadable() reply      { return refusal(http.StatusBadRequest, "Problems parsing JSON") }

func refusal(status int, message string) reply {
	return reply{status: status, body: object{"message": message, "documentation_url": "https://docs.github.com/rest"}}
}

func forbidden() reply {
	return refusal(http.StatusForbidden, "Resource not accessible by integration")
}

func invalid(resource string, why error) reply {
	r := refusal(http.StatusUnprocessableEntity, "Validation Failed")
	r.body.(object)["errors"] = []object{{"resource": resource, "code": "custom", "message": why.Error()}}
	return r
}

// A validationError is a broken rule, in GitHub's words.
type validationError string

func (b validationError) Error() string { return string(b) }

func (p reply) with(name, value string) reply {
	p.headers = append(p.headers, [2]string{name, value})
	return p
}

func (p reply) write(w http.ResponseWriter, r *http.Request) {
	body, err := json.Marshal(p.body)
	if err != nil {
		panic(err) // Replies hold only strings, numbers, lists and objects.
	}
	h := w.Header()
	h.Set("Content-Type", "application/json; charset=utf-8")
	for _, pair := range p.headers {
		h.Set(pair[0], pair[1])
	}
	if r.Method == http.MethodGet && p.status == http.StatusOK {
		h.Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(body)))
		if r.Header.Get("If-None-Match") == h.Get("ETag") {
			p.status = http.StatusNotModified
			body = nil
		}
	}
	w.WriteHeader(p.status)
	if p.status != http.StatusNoContent {
		_, _ = w.Write(body)
	}
}

func decode(r *http.Request, into any) bool {
	return json.NewDecoder(r.Body).Decode(into) == nil
}
