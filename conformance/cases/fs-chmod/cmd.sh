#!/bin/sh
# -chmod with octal and symbolic modes.
mkdir d
echo abc > d/a
for mode in 640 u+x,g-r o=rw a+X -w 600 a+X 9; do
  hadoop fs -chmod $mode d/a
  echo "$mode: exit $?: $(ls -l d/a | cut -c1-10)"
done
hadoop fs -chmod -R 750 d
ls -ld d d/a | cut -c1-10
