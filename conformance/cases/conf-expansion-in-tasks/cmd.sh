#!/bin/sh
# ${name} expands in -cmdenv too, and sees defaults and what the job and the task set.
hadoop jar "$STREAMING_JAR" -D mapreduce.input.fileinputformat.split.minsize=1000000 -D t.day=17 \
  -D 't.task=${mapred.task.partition}/${t.day}/${mapreduce.task.ismap}/${mapreduce.map.input.start}' \
  -D 't.job=${mapreduce.job.reduces}/${mapreduce.job.queuename}' -D 't.stuck=${t.nothing}/${mapreduce.task.ismap}' \
  -D mapred.max.split.size=256m -cmdenv 'DAY=${t.day}' -cmdenv 'TASK=${t.task}' -cmdenv 'LAST=${t.nothing}' \
  -numReduceTasks 0 -input in.txt -output out -mapper 'printenv t_task t_job t_stuck DAY TASK LAST'
