#!/bin/sh
# CombineTextInputFormat cuts files at the maximum size, and packs the pieces until a split reaches it.
seq 100 160 > a.txt
hadoop jar "$STREAMING_JAR" -D mapreduce.input.fileinputformat.split.maxsize=100 \
  -input a.txt -output out -inputformat org.apache.hadoop.mapred.lib.CombineTextInputFormat -mapper 'paste -s -d ,' -reducer cat
