#!/bin/sh
# An XML record belongs to the split that its begin mark starts in.
seq 1 30 | sed 's,.*,<i>&</i>,' > in.txt
hadoop jar "$STREAMING_JAR" -D mapreduce.input.fileinputformat.split.minsize=45 -D fs.local.block.size=45 \
  -input in.txt -output out -inputreader 'StreamXmlRecordReader,begin=<i>,end=</i>' -mapper 'paste -s -d ,' -reducer cat
