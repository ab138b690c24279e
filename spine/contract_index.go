package spine

// idIndex finds the entries of a list by id, so that a long chain of tasks is not searched once for each task.
// Callers own the list and may add or remove entries, so the index is rebuilt when the list has changed.
type idIndex struct {
	positions map[string]int // of the first entry with each id
	length    int
	lastID    string
}

// find gives the position of an id in a list of that length.
func (x *idIndex) find(id string, length int, idAt func(int) string) (int, bool) {
	if length == 0 {
		return 0, false
	}
	i, found := x.positions[id]
	unchanged := length == x.length && idAt(length-1) == x.lastID
	if unchanged && (!found || idAt(i) == id) {
		return i, found
	}
	*x = idIndex{positions: make(map[string]int, length), length: length, lastID: idAt(length - 1)}
	for i := length - 1; i >= 0; i-- {
		x.positions[idAt(i)] = i
	}
	i, found = x.positions[id]
	return i, found
}
