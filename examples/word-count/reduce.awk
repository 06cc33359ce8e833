#!/usr/bin/awk -f
# Lines arrive sorted by word, so a total is complete when the word changes.
BEGIN { FS = OFS = "\t" }
NR > 1 && $1 != word { print word, total; total = 0 }
{ word = $1 ""; total += $2 }
END { if (NR > 0) print word, total }
