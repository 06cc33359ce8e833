#!/bin/sh
# An empty -reducer or -combiner passes records on unchanged.
hadoop jar "$STREAMING_JAR" -input in.txt -output out -mapper cat -combiner '' -reducer ''
