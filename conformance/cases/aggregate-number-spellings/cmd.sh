#!/bin/sh
# aggregate reads numbers as Java does, and orders strings by UTF-16 units.
printf '%s\t%s\n' LongValueSum:a +5 LongValueSum:a -007 longvaluemax:b:c +03 DoubleValueSum:d ' 1.5f' DoubleValueSum:d .5e1 \
  DoubleValueSum:e -Infinity DoubleValueSum:f 2e23 > in.txt
printf 'StringValueMax:s\t\357\275\236\nStringValueMax:s\t\360\237\230\200\n' >> in.txt
hadoop jar "$STREAMING_JAR" -input in.txt -output out -mapper cat -reducer aggregate
