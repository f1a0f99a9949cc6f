#!/usr/bin/env bash
# fetch-sources.sh FOLDER PACKAGE...: unpacks each of Debian's source packages that is missing into
# FOLDER/PACKAGE. It asks this machine's own mirror, with lists of its own, so it needs neither root
# nor a deb-src line. apt checks the archive's signature as usual.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

mkdir -p "$1"
cd "$1"
shift
exec 9<.
flock 9

missing=()
for package; do [[ -d $package ]] || missing+=("$package"); done
((${#missing[@]})) || exit 0

work=$(mktemp -d "$PWD/partial.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir "$work/lists"

debian_mirrors deb-src >"$work/sources.list"
if [[ ! -s $work/sources.list ]]; then
  echo "cannot fetch the source of ${missing[*]}: apt knows no mirror of Debian. Run apt-get update." >&2
  exit 1
fi

apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o "Dir::State::Lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work"
  -o "APT::Sandbox::User=$(id -un)" -o Acquire::Retries=3)
"${apt[@]}" update --error-on=any
for package in "${missing[@]}"; do
  (cd "$work" && "${apt[@]}" source --download-only --only-source "$package" >/dev/null)
  dpkg-source --no-copy -x "$work/$package"_*.dsc "$work/$package" &>"$work/log" ||
    { cat "$work/log" >&2 && exit 1; }
  # The files keep their release's date, which would make objects of an older source look current.
  find "$work/$package" -type f -exec touch {} +
  mv "$work/$package" .
done
