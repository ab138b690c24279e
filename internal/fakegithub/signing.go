package fakegithub

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// verifiedDir, in the bare repository, has an empty file for each commit that the server signed. The hook reads it.
const verifiedDir = "verified"

const signature = "-----BEGIN PGP SIGNATURE-----\n\nc2lnbmVkIGJ5IHRoZSBmYWtl\n-----END PGP SIGNATURE-----"

// createCommit signs for a bot that leaves the author, the committer and the signature to GitHub.
func (s *Server) createCommit(r *http.Request) reply {
	var asked struct {
		Message, Tree                string
		Parents                      []string
		Author, Committer, Signature any
	}
	if !decode(r, &asked) {
		return unreadable()
	}
	if !canPush(caller(r)) {
		return notFound()
	}
	if kind, _ := s.git.run("cat-file", "-t", "--end-of-options", asked.Tree); kind != "tree" {
		return refusal(http.StatusUnprocessableEntity, "Tree SHA does not exist")
	}
	headers := "tree " + asked.Tree + "\n"
	parents := []object{}
	for _, parent := range asked.Parents {
		if s.git.commit(parent) != parent {
			return refusal(http.StatusUnprocessableEntity, "Parent SHA does not exist or is not a commit object")
		}
		headers += "parent " + parent + "\n"
		parents = append(parents, object{"sha": parent}.fill(s.apiURL()+"/git/commits/"+parent, "url html_url"))
	}

	now := time.Now()
	author := object{"name": caller(r), "email": caller(r) + "@users.noreply.github.invalid", "date": timestamp(now)}
	committer := object{"name": "GitHub", "email": "noreply@github.invalid", "date": timestamp(now)}
	headers += fmt.Sprintf("author %s <%s> %d +0000\n", author["name"], author["email"], now.Unix())
	headers += fmt.Sprintf("committer %s <%s> %d +0000\n", committer["name"], committer["email"], now.Unix())
	verification := object{"verified": false, "reason": "unsigned"}.fill(nil, "signature payload verified_at")
	signs := isBot(caller(r)) && asked.Author == nil && asked.Committer == nil && asked.Signature == nil
	if signs {
		verification = object{
			"verified": true, "reason": "valid", "verified_at": timestamp(now),
			"signature": signature, "payload": headers + "\n" + asked.Message,
		}
		headers += "gpgsig " + strings.ReplaceAll(signature, "\n", "\n ") + "\n"
	}

	id, err := s.git.writeCommit(headers + "\n" + asked.Message)
	if err == nil && signs {
		err = s.git.markVerified(id)
	}
	if err != nil {
		return s.broken(r, err)
	}
	return created(object{
		"sha": id, "node_id": "C_" + id, "message": asked.Message, "parents": parents,
		"author": author, "committer": committer, "verification": verification,
		"tree": object{"sha": asked.Tree, "url": s.apiURL() + "/git/trees/" + asked.Tree},
	}.fill(s.apiURL()+"/git/commits/"+id, "url html_url"))
}

func (g *bareRepo) writeCommit(content string) (id string, err error) {
	file := filepath.Join(g.dir, "NEW_COMMIT")
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		return "", err
	}
	return g.run("hash-object", "-w", "-t", "commit", file)
}

func (g *bareRepo) markVerified(commit string) error {
	if err := os.MkdirAll(filepath.Join(g.dir, verifiedDir), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(g.dir, verifiedDir, commit), nil, 0o644)
}

// unverified gives the commits of a range, such as main..topic, that the server has not signed.
func (g *bareRepo) unverified(span string) (commits []string, err error) {
	listing, err := g.run("rev-list", "--end-of-options", span, "--")
	for commit := range strings.FieldsSeq(listing) {
		if _, err := os.Stat(filepath.Join(g.dir, verifiedDir, commit)); err != nil {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

func (s *Server) doUnverified(args []string) (string, error) {
	commits, err := s.git.unverified(args[0])
	return strings.Join(append(commits, ""), "\n"), err
}

// checkSignatures blocks the merge of unsigned commits into a base that wants signatures, whatever the method.
func (s *Server) checkSignatures(p *pull) error {
	if !strings.HasSuffix(s.protected.of(p.base), "signatures") {
		return nil
	}
	commits, err := s.git.unverified(p.baseCommit + ".." + p.head)
	if len(commits) > 0 {
		return fmt.Errorf("merging is blocked: commits must have verified signatures, and %.7s has none", commits[0])
	}
	return err
}
