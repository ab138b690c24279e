#!/bin/sh
# Cargo starts each program through this script. It keeps a copy of the output of a test binary, or of doc tests.
reports=${LOOPBEAT_TEST_REPORTS-}
program=$1
case "$reports:$program" in
?*:*/deps/*) target=${program##*/} && target=${target%-*} ;;
?*:*rustdoc) target=doc ;;
*) exec "$@" ;;
esac
case "$target: $* " in
*" --list "*) exec "$@" ;;
doc:*" --test "*) ;;
doc:*) exec "$@" ;;
esac
unset LOOPBEAT_TEST_REPORTS

# These options would hide the tests' names, or mix the tests' output in with them. Rustdoc gets them after --test-args.
for argument; do
	shift
	case $argument in
	--test-args) prefix=--test-args= && continue ;;
	-q | --quiet | --nocapture | --no-capture) ;;
	*) set -- "$@" "${prefix-}$argument" ;;
	esac
	prefix=
done
unset RUST_TEST_NOCAPTURE

# A pipe would stay open for as long as any process that a test left behind.
report=$(mktemp "$reports/cargo.XXXXXXXX") || exec "$@"
printf '%s\n' "${CARGO_MANIFEST_DIR:-.}" "$target" >"$report"
"$@" >>"$report"
status=$?
tail -n +3 "$report"
exit $status
