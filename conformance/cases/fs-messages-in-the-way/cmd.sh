#!/bin/sh
# The first line of each error, which clients match.
mkdir d d/sub
echo a > d/a
echo b > b
try() { hadoop fs "$@" 2> errors; echo "$*: exit $?: $(head -n 1 errors)"; }
try -cat d
try -rm d
try -rmdir d
try -rmdir b
try -mkdir d
try -mkdir b
try -put b d/a
try -mv b d/a
try -cp d d/sub
try -touchz b
