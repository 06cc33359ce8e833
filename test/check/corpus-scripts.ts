// The scripts of the Streaming jobs in the corpus.
const python = (body: string) => `import itertools, os, random, sys, time\n${body}\n`;
const eachLine = (body: string, before = "", after = "") =>
  python(
    `${before}\nfor n, line in enumerate(sys.stdin):\n    line = line.rstrip("\\n")\n    ${body}\n${after}`,
  );
const eachGroup = (body: string, before = "", after = "", separator = "\\t") =>
  python(`${before}
rows = (line.rstrip("\\t\\n").split("${separator}") for line in sys.stdin)
for key, group in itertools.groupby(rows, lambda row: row[0]):
    rest = [row[1:] for row in group]
    values = [row[0] for row in rest if row]
    ${body}
${after}`);
const awkGroups = (
  add: string,
  result: string,
  end = "END { if (NR) flush() }",
) => `BEGIN { FS = OFS = "\\t" }
function flush() { print key, ${result}; sum = n = 0 }
NR > 1 && $1 != key { flush() }
{ key = $1; ${add} }
${end}\n`;

export const SCRIPTS: Record<string, string> = {
  "words.py": eachLine(`for word in line.split(): print(word + "\\t1")`),
  "words.awk": `{ for (i = 1; i <= NF; i++) print $i "\\t1" }\n`,
  "words-in-table.py": eachLine(
    "for word in line.split(): counts[word] = counts.get(word, 0) + 1",
    "counts = {}",
    `for word in set(counts): print(f"{word}\\t{counts[word]}")`,
  ),
  "words-with-comma.py": eachLine(`for word in line.split(): print(f"{word},{len(line)}")`),
  "words-aggregate.awk": `{ for (i = 1; i <= NF; i++) print "LongValueSum:" $i "\\t1" }\n`,
  "words-not-stopped.py": eachLine(
    `for word in line.split():\n        if word not in stop: print(word + "\\t1")`,
    `stop = open("stop.txt").read().split() if os.path.exists("stop.txt") else []`,
  ),
  "words-need-stop.py": eachLine(
    `for word in line.split():\n        if word not in stop: print(word + "\\t1")`,
    `stop = open("stop.txt").read().split()`,
  ),
  "words-with-scratch.py": python(`import tempfile
with tempfile.TemporaryFile("w+") as scratch:
    scratch.write(sys.stdin.read())
    scratch.seek(0)
    for word in scratch.read().split(): print(word + "\\t1")`),
  "skip-first.py": eachLine(`if n > 0: print(line.replace(",", "\\t"))`),
  "skip-first.awk": `BEGIN { FS = "," } NR > 1 { print $1 "\\t" $2 }\n`,
  "skip-header.py": eachLine(`if line != "city,price": print(line.replace(",", "\\t"))`),
  "skip-first-of-file.py": eachLine(
    `if n > 0 or os.environ["mapreduce_map_input_start"] != "0": print(line.replace(",", "\\t"))`,
  ),
  "dict-reader.py": python(
    `import csv\nfor row in csv.DictReader(sys.stdin): print(row["city"] + "\\t" + row["price"])`,
  ),
  "number-lines.awk": `{ print NR "\\t" $0 }\n`,
  "sessions.py": eachGroup(`print(f"{len(values)}\\t1")`),
  "block-ids.awk": `/^id / { id = $2; next } NF { print id "\\t" $0 }\n`,
  "sample.py": eachLine(`if random.random() < 0.5: print(line)`),
  "sample-by-hash.py": eachLine(`if zlib.crc32(line.encode()) % 2: print(line)`, "import zlib"),
  "stamp.py": eachLine(`print(f"{line}\\t{int(time.time())}")`),
  "salt.py": eachLine(`print(f"{random.randrange(4)}\\t{line}")`),
  "unsalt.py": eachLine(`print(line.split("\\t", 1)[1])`),
  "tag.py": eachLine(
    `key, rest = line.split("\\t", 1)\n    print(key, "A" if "users" in os.environ["map_input_file"] else "B", rest, sep="\\t")`,
  ),
  "tag-by-relative-path.py": eachLine(
    `key, rest = line.split("\\t", 1)
    if os.environ["map_input_file"].startswith("./users"): print(key, "A", rest, sep="\\t")
    elif rest.count("\\t") == 1: print(key, "B", rest, sep="\\t")`,
  ),
  "wrong-separator.py": eachLine(
    `fields = line.split(";")\n    if len(fields) == 2: print(*fields, sep="\\t")`,
  ),
  "audit.py": eachLine(`print(line)`, `open(os.environ["AUDIT"], "a").write("started\\n")`),
  "pairs.awk": `{ print $1 "\\t" $2 "\\t1" }\n`,

  "sum.py": eachGroup(`print(key, sum(map(int, values)), sep="\\t")`),
  "sum.awk": awkGroups("sum += $2", "sum"),
  "sum-floats.py": eachGroup(
    `total = 0\n    for value in values: total += float(value)\n    print(key, total, sep="\\t")`,
  ),
  "sum-without-last.awk": awkGroups("sum += $2", "sum", ""),
  "sum-with-comma.py": eachGroup(`print(key, sum(map(int, values)), sep=",")`, "", "", ","),
  "sum-upper.py": eachGroup(`print(key.upper(), sum(map(int, values)), sep="\\t")`),
  "sum-if-large.py": eachGroup(`if sum(map(int, values)) > 3: print(key, sum(map(int, values)), sep="\\t")`),
  "sum-and-count.awk": awkGroups(`sum += $2; n += (NF > 2 ? $3 : 1)`, "sum, n"),
  "sum-labelled.py": eachGroup(`print(f"{key}\\ttotal={sum(map(int, values))} items")`),
  "mean-of-parts.awk": awkGroups(`sum += $2; n += (NF > 2 ? $3 : 1)`, "sum / n"),
  "mean-needs-parts.py": eachGroup(
    `print(key, sum(int(r[0]) for r in rest) / sum(int(r[1]) for r in rest), sep="\\t")`,
  ),
  "mean.py": eachGroup(`print(key, sum(map(float, values)) / len(values), sep="\\t")`),
  "mean.awk": awkGroups("sum += $2; n++", "sum / n"),
  "count.awk": awkGroups("n++", "n"),
  "max.py": eachGroup(`print(key, max(map(int, values)), sep="\\t")`),
  "median.py": eachGroup(`print(key, sorted(map(int, values))[len(values) // 2], sep="\\t")`),
  "first.py": eachGroup(`print(key, *rest[0], sep="\\t")`),
  "last.awk": awkGroups("last = $2", "last"),
  "list.py": eachGroup(`print(key, ",".join(values), sep="\\t")`),
  "list-sorted.py": eachGroup(`print(key, ",".join(sorted(set(values))), sep="\\t")`),
  "list-set.py": eachGroup(`print(key, ",".join(set(values)), sep="\\t")`),
  "top.py": eachGroup(
    `totals.append((sum(map(int, values)), key))`,
    "totals = []",
    `for total, key in sorted(totals)[-3:]: print(key, total, sep="\\t")`,
  ),
  "rank.awk": `BEGIN { FS = "\\t" } $1 != key { print ++rank "\\t" $1; key = $1 }\n`,
  "join-user-first.py": eachGroup(`name = None
    for row in rest:
        if row[0] == "A": name = row[1]
        elif name: print(key, name, *row[1:], sep="\\t")`),
  "join-buffered.py": eachGroup(`names = [row[1] for row in rest if row[0] == "A"]
    for row in rest:
        if row[0] == "B": print(key, names[0], *row[1:], sep="\\t")`),
  "join-left.py": eachGroup(`print(key, len(rest), sep="\\t")`),
  "never.awk": `$2 > 100000 { print }\n`,
  "hoard.py": eachLine(`rows.append(line.split("\\t"))`, "rows = []", `print("rows", len(rows), sep="\\t")`),
};
