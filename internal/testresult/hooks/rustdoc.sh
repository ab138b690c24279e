#!/bin/sh
# Cargo runs this in place of rustdoc, which runs doc tests itself.
rustdoc=$(dirname "${CARGO:-/}")/rustdoc
[ -x "$rustdoc" ] || rustdoc=rustdoc
exec "$(dirname "$0")/cargo.sh" "${LOOPBEAT_RUSTDOC:-$rustdoc}" "$@"
