package fakegithub

import (
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

func sameLabel(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

func (i *issue) hasLabels(names []string) bool {
	for _, name := range names {
		if !slices.ContainsFunc(i.labels, sameLabel(name)) {
			return false
		}
	}
	return true
}

// withLabels gives a new list with the names that were missing at its end.
func withLabels(labels []string, names ...string) []string {
	labels = slices.Clone(labels)
	for _, name := range names {
		if !slices.ContainsFunc(labels, sameLabel(name)) {
			labels = append(labels, name)
		}
	}
	return labels
}

// A labelling is a label put on or taken off.
type labelling struct {
	event, name, by string
	at              time.Time
}

// relabel records what changes: a label that was there already makes no event.
func (i *issue) relabel(by string, labels []string) {
	note := func(event string, names, except []string) {
		for _, name := range names {
			if !slices.ContainsFunc(except, sameLabel(name)) {
				i.labellings = append(i.labellings, labelling{event, name, by, time.Now()})
			}
		}
	}
	note("unlabeled", i.labels, labels)
	note("labeled", labels, i.labels)
	i.labels = labels
}

func (i *issue) label(by string, names ...string) error {
	return edit{by: by, Labels: new(withLabels(i.labels, names...))}.apply(i)
}

func (i *issue) unlabel(name string) error {
	if !i.hasLabels([]string{name}) {
		return validationError("Label does not exist")
	}
	return edit{by: maintainer, Labels: new(slices.DeleteFunc(slices.Clone(i.labels), sameLabel(name)))}.apply(i)
}

func (s *Server) addLabels(r *http.Request, i *issue) reply {
	var request struct{ Labels []string }
	if !decode(r, &request) {
		return unreadable()
	}
	if err := i.label(caller(r), request.Labels...); err != nil {
		return invalid("Label", err)
	}
	return found(render(i.labels, s.labelJSON))
}

func (s *Server) labelJSON(name string) object {
	return object{
		"id": crc32.ChecksumIEEE([]byte(name)), "node_id": "LA_" + name, "name": name, "description": "",
		"url": s.apiURL() + "/labels/" + url.PathEscape(name), "color": "ededed", "default": false,
	}.fill(nil, "archived_at archived_by")
}
