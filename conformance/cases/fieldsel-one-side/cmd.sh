#!/bin/sh
# A spec with no key fields: the mapper's value becomes its key, and the reducer writes no key.
printf 'a\tb\tc\t\t\n\td\te\n' > in.txt
hadoop jar "$STREAMING_JAR" -D stream.map.output=text \
  -D mapreduce.fieldsel.map.output.key.value.fields.spec=:1- -D mapreduce.fieldsel.reduce.output.key.value.fields.spec=:1,0 \
  -input in.txt -output out -mapper org.apache.hadoop.mapred.lib.FieldSelectionMapReduce -reducer org.apache.hadoop.mapred.lib.FieldSelectionMapReduce
