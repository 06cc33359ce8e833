#!/bin/sh
# With slowmatch, the marks are regular expressions and do not count inside CDATA.
echo '<r><![CDATA[x]]><i n="1">a<![CDATA[</i>]]></i> <i n="22">b</i></r>' > in.txt
hadoop jar "$STREAMING_JAR" -input in.txt -output out -mapper cat -reducer NONE \
  -inputreader 'StreamXmlRecordReader,begin=<i n="\d+">,end=</i>,slowmatch=true'
