package tasks

import (
	"cmp"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	specKitID   = lazy.Regexp(`^[*\[]*(T\d{2,}[A-Za-z]?(?:[.-]\d+)?)[*\]:.]*(?:\s+|$)`)
	specKitTags = lazy.Regexp(`^(?:\[(?:P|US\d+\w*)\]\s*)+`)
)

func hasSpecKitID(b *bullet) bool { return b.hasBox() && specKitID().MatchString(b.title) }

func (o *outline) isSpecKit() bool { return o.mostBoxesMatch(hasSpecKitID) }

// readSpecKit reads spec-kit's tasks.md, which has a line with an id like T012 for each task.
func (l *List) readSpecKit(o *outline) {
	l.Format = "spec-kit"
	l.InOrder = true
	l.beside = []string{"spec.md", "plan.md", "data-model.md", "research.md", "quickstart.md", "contracts"}
	for _, b := range o.bullets {
		if !hasSpecKitID(b) {
			continue
		}
		found := specKitID().FindStringSubmatch(b.title)
		task := o.task(b)
		task.ID = found[1]
		title := specKitTags().ReplaceAllString(strings.TrimPrefix(b.title, found[0]), "")
		task.Title = cmp.Or(plainTitle(title), task.ID)
		if b.parent != nil && hasSpecKitID(b.parent) {
			task.parent = specKitID().FindStringSubmatch(b.parent.title)[1]
		}
		l.Tasks = append(l.Tasks, task)
	}
	l.warnOfStrayBox(o, hasSpecKitID, `"- [ ] T012"`)
}
