#!/bin/sh
# MultipleTextOutputFormat itself writes plain parts, and none for a reducer without records.
printf 'a\t1\nb\t2\n' > in.txt
hadoop jar "$STREAMING_JAR" -D mapreduce.job.reduces=4 \
  -input in.txt -output out -mapper cat -reducer cat -outputformat org.apache.hadoop.mapred.lib.MultipleTextOutputFormat
