#!/usr/bin/awk -f
# Prints "word TAB 1" for each word of a line.
{
  count = split(tolower($0), words, /[^a-z]+/)
  for (i = 1; i <= count; i++) if (words[i] != "") print words[i] "\t1"
}
