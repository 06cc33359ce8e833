#!/bin/sh
# Keys that are numbers are hashed and sorted as numbers.
python3 numbers_seq.py
for type in Int Long Float Double; do
  hadoop jar "$STREAMING_JAR" -D mapreduce.job.reduces=3 -D mapreduce.job.output.key.class=org.apache.hadoop.io.${type}Writable \
    -input $type.seq -output out/$type -inputformat SequenceFileInputFormat
done
hadoop jar "$STREAMING_JAR" -D 'mapreduce.job.output.key.comparator.class=org.apache.hadoop.io.LongWritable$DecreasingComparator' \
  -input Long.seq -output out/decreasing -inputformat SequenceFileInputFormat
