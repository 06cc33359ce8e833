#!/bin/sh
# NLineInputFormat counts LF, CRLF and CR as line ends, and numbers its tasks by size.
printf 'a\r\nbb\rccc\ndddd\r\n\neeeeeeeeeeeeee\nf' > in.txt
hadoop jar "$STREAMING_JAR" -D mapreduce.input.lineinputformat.linespermap=2 \
  -input in.txt -output out -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -mapper cat -reducer NONE
