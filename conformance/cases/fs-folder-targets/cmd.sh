#!/bin/sh
# Copies of folders, and destinations that exist, are missing or end in a slash.
mkdir -p out d/sub
echo a > d/a
echo b > d/sub/b
try() { hadoop fs "$@"; echo "$*: exit $?"; }
try -put d out/copy
try -put d out/copy
try -put d out/copy
try -put -f d out/copy
try -put d/a out/absent/
try -put d/a out/absent/a
try -get d/sub/ out/got
try -moveFromLocal d out/moved
try -rmdir --ignore-fail-on-non-empty out/got
try -getmerge out/got out/new/merged
echo piped | try -put - out/deep/piped
test -e d || echo 'source gone'
