#!/bin/sh
# BinaryPartitioner hashes a range of the key's bytes; a negative offset counts from the end.
{ seq 1000 37 1900; printf '\303\251\377x\n'; } > in.txt
hadoop jar "$STREAMING_JAR" -D mapreduce.job.reduces=5 \
  -D mapreduce.partition.binarypartitioner.left.offset=1 -D mapreduce.partition.binarypartitioner.right.offset=-2 \
  -input in.txt -output out -mapper cat -reducer cat -partitioner org.apache.hadoop.mapred.lib.BinaryPartitioner
