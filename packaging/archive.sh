#!/usr/bin/env bash
# Builds lorebase-VERSION-SYSTEM.tar.gz and its checksum for this machine's system, and prints the archive's path.
#
# Usage: packaging/archive.sh [FOLDER [PROGRAM]]
#   FOLDER   where to put them; target/dist by default
#   PROGRAM  a program that is already built, to pack in place of a new one
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
folder="${1:-$checkout/target/dist}"
program="${2:-}"

if [ -z "$program" ]; then
    target="${CARGO_TARGET_DIR:-$checkout/target}"
    cargo build --release --locked --bin lorebase --manifest-path "$checkout/Cargo.toml" --target-dir "$target"
    program="$target/release/lorebase"
fi

version="$("$program" --version)"
name="lorebase-${version##* }-$(uname -m)-$(uname -s | tr '[:upper:]' '[:lower:]')"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
contents="$scratch/$name"

mkdir -p "$contents/completions" "$folder"
install -m 755 "$program" "$contents/lorebase"
strip "$contents/lorebase"
"$program" completions bash >"$contents/completions/lorebase.bash"
"$program" completions zsh >"$contents/completions/_lorebase"
"$program" completions fish >"$contents/completions/lorebase.fish"
cp -R "$checkout"/{LICENSE,README.md,README.zh.md,CHANGELOG.md,ARCHITECTURE.md,CONTRIBUTING.md,docs,samples,skills,packaging/lorebase.service} "$contents"

tar --create --gzip --owner=0 --group=0 --numeric-owner --file "$folder/$name.tar.gz" --directory "$scratch" "$name"
(cd "$folder" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$folder/$name.tar.gz"
