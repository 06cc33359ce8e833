#!/bin/sh
# find, the orders of ls, and the headers and units of du and count.
mkdir -p d/sub
head -c 2048 /dev/zero > d/even.TXT
head -c 1048570 /dev/zero > d/sub/nearly.txt
head -c 5 /dev/zero > d/sub/small
touch -t 202001010000 d/sub/small
hadoop fs -find d -iname '*.txt' | sort
hadoop fs -find d/ -name 's*' -print0 | tr '\0' '\n' | sort
hadoop fs -ls -C -S -r d/sub
hadoop fs -ls -C -t ./d/sub/
hadoop fs -ls -C -r d
hadoop fs -du -h -v d/even.TXT d/sub/nearly.txt
hadoop fs -dus 'd/*'
hadoop fs -count -q -v -h d
hadoop fs -count -u d
