#!/bin/sh
# The first line of each error, which clients match.
mkdir d d/sub
echo a > d/a
echo b > b
try() { hadoop fs "$@" 2> errors; echo "$*: exit $?: $(head -n 1 errors)"; }
try -ls absent
try -ls 'absent*'
try -put absent d
try -cp b d/a absent
try -stat absent
try -test -e 'absent*'
try -rmr absent
