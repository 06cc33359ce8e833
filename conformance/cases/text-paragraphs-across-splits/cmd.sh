#!/bin/sh
# A delimiter of two newlines gives paragraphs, each read once, when the file has several splits.
hadoop jar "$STREAMING_JAR" -D fs.local.block.size=8 -D 'textinputformat.record.delimiter=

' -input in.txt -output out -mapper 'grep -v ^$' -jobconf stream.non.zero.exit.is.failure=false
