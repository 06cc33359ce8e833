#!/bin/sh
# The first line of each error, which clients match.
mkdir d d/sub
echo a > d/a
echo b > b
try() { hadoop fs "$@" 2> errors; echo "$*: exit $?: $(head -n 1 errors)"; }
try -rm -r ''
try -test b
try -ls -lR d
try -head b b
