# shellcheck shell=sh
# The digests of release.txt, which .ci/publish writes and install.sh checks.

sha256() { if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi; }

# digest prints that of its input.
digest() { sha256 | cut -d ' ' -f 1; }

# source_digest covers all in the current folder that a build could read. A runner gets the action without git's history.
source_digest() {
	tool=sha256sum
	command -v $tool >/dev/null || tool="shasum -a 256"
	# shellcheck disable=SC2086 # the tool has arguments
	find go.mod go.sum ./*/ -type f ! -name release.txt -exec $tool {} + | sed 's|//|/|' | LC_ALL=C sort | digest
}

# released KEY prints a value of release.txt.
released() { awk -v key="$1" '$1 == key {print $2}' action/host/release.txt; }
