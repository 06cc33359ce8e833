"""Word count for Hadoop Streaming: `map`, or `sum` as the combiner and the reducer."""
import itertools
import sys

if sys.argv[1] == "map":
    for line in sys.stdin:
        for word in line.split():
            sys.stdout.write(word + "\t1\n")
else:
    pairs = (line.split("\t") for line in sys.stdin)
    for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
        sys.stdout.write(f"{word}\t{sum(int(count) for _, count in group)}\n")
