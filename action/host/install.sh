#!/usr/bin/env bash
# Puts loopbeat into the file $1: at a release the released program, and otherwise one that is built here.
# RELEASE_TOKEN is tried where the release is private.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=action/host/digest.sh
. action/host/digest.sh
program=$1
archive=$program.tar.gz
rm -f "$program"

# build COMMAND WHY says why, with a prefix that may be a command to the runner.
build() {
	rm -f "$archive"
	echo "${1}loopbeat is built from source, since $2"
	exec bash action/host/build.sh "$program"
}

[ -f action/host/release.txt ] || build "" "this commit is not a release"
version=$(released version)
repository=$(released repository)
[ "$(source_digest)" = "$(released source)" ] || build "" "this commit differs from the release $version"

case $(uname -m) in
x86_64) arch=amd64 ;;
aarch64 | arm64) arch=arm64 ;;
*) arch=$(uname -m) ;;
esac
target=$(uname -s | tr '[:upper:]' '[:lower:]')_$arch
name=loopbeat_${version#v}_$target
wanted=$(released "$target")
[ -n "$wanted" ] || build "" "the release $version has no program for $target"

get() { curl --silent --show-error --fail --location --retry 2 --max-time 120 "$@"; }

# ask PATH TYPE gives the token on curl's input, since every user can read its arguments.
# curl does not send it on to the host that the API redirects to.
ask() {
	get --header @- --header "Accept: $2" "$GITHUB_API_URL/repos/$repository/releases/$1" \
		<<<"Authorization: Bearer $RELEASE_TOKEN"
}

get_public() { get "$GITHUB_SERVER_URL/$repository/releases/download/$version/$name.tar.gz"; }

get_private() {
	[ -n "${RELEASE_TOKEN:-}" ] &&
		id=$(ask "tags/$version" application/json | jq -e --arg name "$name.tar.gz" '.assets[] | select(.name == $name).id') &&
		ask "assets/$id" application/octet-stream
}

if ! get_public >"$archive" && ! get_private >"$archive"; then
	build "::warning title=loopbeat::" "the release $version of $repository could not be downloaded. If that repository \
is private, the job's own token cannot read it; make it public, or give github-token one that may read its contents"
fi

# Only this one file leaves the archive, and it cannot run before it is checked.
tar -xzOf "$archive" "$name/loopbeat" >"$program" || true
rm "$archive"
found=$(digest <"$program")
if [ "$found" != "$wanted" ]; then
	rm "$program"
	echo "::error title=loopbeat::$name.tar.gz of $repository does not hold the program that was released: its SHA-256 is \
$found, and the action's commit names $wanted. Nothing was run. Find out who changed the file, and make a new release"
	exit 2
fi
chmod +x "$program"
echo "loopbeat $version, as released"
