package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// view is how the folders of an ordinary user look to commands that run as nobody. A runner's home holds both
// its toolchains and its credentials, and its mode keeps nobody from both. So in the commands' own mount namespace
// an empty folder covers it, and only the toolchains are put back. The zero value changes nothing.
type view struct {
	Covered []string
	Shown   []string // symlinks, files and folders under Covered; no symlink lies above one
}

// planView needs the sandbox's user, and what is hidden from it and open to it.
func (s *Sandbox) planView() view {
	var v view
	wanted := slices.Concat(s.toolPlaces(), s.open)
	v.Covered = resolveAll([]string{Getenv(s.options.Environ, "HOME")})
	for _, path := range resolveAll(wanted) { // such as a tool cache in the runner's own folder
		if closed := s.user.barrier(filepath.Dir(path)); closed != "" && !s.isHidden(path) {
			v.Covered = append(v.Covered, closed)
		}
	}
	v.Covered = slices.DeleteFunc(v.Covered, func(dir string) bool { return dir == "/" || !isOwnFolder(dir) })
	v.Covered = outermost(v.Covered)

	v.Shown = slices.Clone(s.open)
	for _, path := range wanted {
		target, err := filepath.EvalSymlinks(path)
		if err != nil || s.isHidden(target) {
			continue
		}
		v.Shown = append(v.Shown, linksTo(path)...)
		if v.liesBelowCover(target) {
			v.Shown = append(v.Shown, s.visibleParts(target)...)
		}
	}
	v.Shown = outermost(slices.DeleteFunc(v.Shown, func(path string) bool { return !v.liesBelowCover(path) }))
	return v
}

// toolPlaces lists what the environment names: the tool cache, every path in a variable that commands get, and the
// programs on PATH. A program's folder comes with the one above it, where its libraries are.
func (s *Sandbox) toolPlaces() []string {
	o := s.options
	places := []string{Getenv(o.Environ, "RUNNER_TOOL_CACHE")}
	for _, entry := range slices.Concat(toolchains(Getenv(o.Environ, "HOME")), inherited(o), o.Variables) {
		_, value, _ := strings.Cut(entry, "=")
		places = append(places, filepath.SplitList(value)...)
	}
	for _, folder := range filepath.SplitList(Getenv(o.Environ, "PATH")) {
		if !filepath.IsAbs(folder) || s.isHidden(resolve(folder)) {
			continue
		}
		places = append(places, folder, filepath.Dir(resolve(folder)))
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type() == os.ModeSymlink {
				link := filepath.Join(folder, entry.Name())
				installed := filepath.Dir(resolve(link))
				places = append(places, link, installed, filepath.Dir(installed))
			}
		}
	}
	places = slices.DeleteFunc(places, func(path string) bool { return !filepath.IsAbs(path) })
	slices.Sort(places)
	return slices.Compact(places)
}

// visibleParts gives path, or where something below it is hidden, all the rest of it.
// A folder that is closed to other users stays so.
func (s *Sandbox) visibleParts(path string) (parts []string) {
	info, err := os.Lstat(path)
	if err != nil || slices.Contains(s.hidden, path) || !s.user.mayUse(info) {
		return nil
	}
	if !slices.ContainsFunc(s.hidden, func(hidden string) bool { return within(hidden, path) }) {
		return []string{path}
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		parts = append(parts, s.visibleParts(filepath.Join(path, entry.Name()))...)
	}
	return parts
}

// linksTo gives every symlink that the system follows to find path, which must exist.
func linksTo(path string) (links []string) {
	path = filepath.Clean(path)
	above := filepath.Dir(path)
	if above == path {
		return nil
	}
	links = linksTo(above)
	target, err := os.Readlink(path)
	if err != nil {
		return links
	}
	above = resolve(above)
	links = append(links, filepath.Join(above, filepath.Base(path)))
	if !filepath.IsAbs(target) {
		target = filepath.Join(above, target)
	}
	if _, err := os.Stat(target); err == nil && !within(path, target) {
		links = append(links, linksTo(target)...)
	}
	return links
}

func isOwnFolder(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return false
	}
	owner, _ := ownerOf(info)
	return owner.UID == os.Geteuid()
}

// outermost sorts paths, and leaves out those that another holds.
func outermost(paths []string) (kept []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if nearest(kept, path) == "" {
			kept = append(kept, path)
		}
	}
	return kept
}

func (v view) liesBelowCover(path string) bool {
	cover := nearest(v.Covered, path)
	return cover != "" && cover != path
}

// barrier returns the outermost part of path that keeps the sandbox's user out, or "" if none does.
func (s *Sandbox) barrier(path string) string {
	if len(s.view.Covered) == 0 {
		return s.user.barrier(path)
	}
	if parent := filepath.Dir(path); parent != path {
		if closed := s.barrier(parent); closed != "" {
			return closed
		}
	}
	target := resolve(path)
	if cover := nearest(s.view.Covered, target); cover != "" && nearest(s.view.Shown, target) == "" {
		leadsToShown := slices.ContainsFunc(s.view.Shown, func(shown string) bool { return within(shown, target) })
		if leadsToShown {
			return ""
		}
		return cover
	}
	if info, err := os.Stat(path); err == nil && !s.user.mayUse(info) {
		return path
	}
	return ""
}
