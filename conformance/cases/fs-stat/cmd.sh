#!/bin/sh
# -stat prints its fields and, by default, the time that -touch set. -setrep names each file.
export TZ=UTC
mkdir d
echo abc > d/a
chmod 640 d/a
hadoop fs -stat '%a %A %b %F %n %r %o 100%% %z' d/a
hadoop fs -touch -m -t 20200102:030405 d/a
hadoop fs -stat d/a
hadoop fs -stat %Y d/a
hadoop fs -setrep -w 1 d
