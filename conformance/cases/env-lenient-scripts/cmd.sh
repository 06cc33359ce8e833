#!/bin/sh
# One -cmdenv sets two variables, a script with no #! embeds Python, and a map-only job reads no sort settings.
mkdir p q; touch p/__init__.py q/__init__.py
printf 'python3 -c "\nimport os, sys\nsys.stdin.read()\nprint(os.environ[\\"A\\"], os.environ[\\"B\\"])"\n' > m.sh
hadoop jar "$STREAMING_JAR" -D mapreduce.input.fileinputformat.split.minsize=1000000 \
  -D mapreduce.job.output.key.comparator.class=com.example.Absent -cmdenv 'A=1 B=2=3' -numReduceTasks 0 \
  -input in.txt -output out -mapper m.sh -file m.sh -file p/__init__.py -file q/__init__.py >&2
