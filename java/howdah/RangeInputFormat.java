package howdah;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.security.TokenCache;

/**
 * Gives each map task one line of a manifest, and then the untouched bytes that the line names.
 *
 * <p>The job's one {@code -input} is the manifest: UTF-8, with LF after each line.
 *
 * <pre>
 * howdah-splits 1
 * START TAB LENGTH TAB URI TAB NOTE
 * ...
 * </pre>
 *
 * START and LENGTH count bytes, in decimal. URI is percent-encoded and is no glob; without a scheme it
 * is on the default file system. If LENGTH is 0 it is not opened, and may be empty. NOTE is for the
 * task alone: any text without CR or LF. Hadoop numbers tasks by size, so the split's own number
 * belongs there. For a task that reads several ranges, START, LENGTH and URI are lists with a space
 * between items. The ranges' bytes come in that order, and no record holds bytes of two.
 *
 * <p>With {@code -io rawbytes} the mapper reads records of the form
 * {@code int32be(key length) key int32be(value length) value}:
 *
 * <pre>
 * first:  key = the whole line, without its LF    value = empty
 * others: key = empty                             value = the next 1 to 65,536 bytes of the range
 * </pre>
 *
 * If the first START is above 0 and at most {@code howdah.count.lines.within}, the first value is instead the number
 * of LFs before START, in decimal.
 *
 * <p>If the file ends before the range does, the attempt fails, but the mapper first sees a plain end of input.
 */
public final class RangeInputFormat implements InputFormat<BytesWritable, BytesWritable> {
  private static final String HEADER = "howdah-splits 1";
  private static final int CHUNK_BYTES = 64 * 1024;

  @Override
  public InputSplit[] getSplits(JobConf job, int wantedCount) throws IOException {
    Path[] inputs = FileInputFormat.getInputPaths(job);
    if (inputs.length != 1) throw new IOException("Expected one manifest as input, got " + inputs.length);
    Path manifest = inputs[0];
    List<InputSplit> splits = new ArrayList<>();
    List<Path> files = new ArrayList<>();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(manifest.getFileSystem(job).open(manifest), UTF_8))) {
      if (!HEADER.equals(lines.readLine())) {
        throw new IOException(manifest + " does not start with the line \"" + HEADER + "\"");
      }
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        try {
          List<FileSplit> parts = partsOf(line, manifest);
          splits.add(locate(line, parts, job));
          for (FileSplit part : parts) files.add(part.getPath());
        } catch (IllegalArgumentException cause) {
          throw new IOException(manifest + ", line " + (splits.size() + 2) + ": " + cause.getMessage(), cause);
        }
      }
    }
    // Under Kerberos, tasks can read only from the file systems whose tokens the job carries.
    TokenCache.obtainTokensForNamenodes(job.getCredentials(), files.toArray(new Path[0]), job);
    return splits.toArray(new InputSplit[0]);
  }

  /** An empty range gets the path `unopened`. */
  private static List<FileSplit> partsOf(String line, Path unopened) {
    String[] fields = line.split("\t", 4);
    if (fields.length < 4) throw new IllegalArgumentException("expected START, LENGTH, URI and NOTE");
    String[] starts = fields[0].split(" ", -1);
    String[] lengths = fields[1].split(" ", -1);
    String[] uris = fields[2].split(" ", -1);
    if (lengths.length != starts.length || uris.length != starts.length) {
      throw new IllegalArgumentException("START, LENGTH and URI differ in their number of items");
    }
    List<FileSplit> parts = new ArrayList<>();
    for (int at = 0; at < starts.length; at++) {
      long start = Long.parseLong(starts[at]);
      long length = Long.parseLong(lengths[at]);
      if (start < 0 || length < 0) throw new IllegalArgumentException("START or LENGTH is negative");
      Path file = length == 0 ? unopened : new Path(URI.create(uris[at]));
      parts.add(new FileSplit(file, length == 0 ? 0 : start, length, new String[0]));
    }
    return parts;
  }

  /** The task is as long as all its parts, and runs near the first. */
  private static Range locate(String line, List<FileSplit> parts, JobConf job) throws IOException {
    long length = 0;
    for (FileSplit part : parts) length += part.getLength();
    FileSplit first = parts.get(0);
    Path file = first.getPath();
    String[] hosts = new String[0];
    if (first.getLength() > 0) {
      long middle = first.getStart() + first.getLength() / 2;
      BlockLocation[] blocks = file.getFileSystem(job).getFileBlockLocations(file, middle, 1);
      if (blocks.length > 0) hosts = blocks[0].getHosts();
    }
    return new Range(line, file, first.getStart(), length, hosts);
  }

  @Override
  public RecordReader<BytesWritable, BytesWritable> getRecordReader(
      InputSplit split, JobConf job, Reporter reporter) throws IOException {
    return new RangeReader((Range) split, job);
  }

  /** As a FileSplit, it gives the task {@code mapreduce_map_input_file} and its kin. */
  public static final class Range extends FileSplit {
    private final Text line = new Text();

    /** For Hadoop, which then calls readFields. */
    public Range() {}

    Range(String line, Path file, long start, long length, String[] hosts) {
      super(file, start, length, hosts);
      this.line.set(line);
    }

    @Override
    public void write(DataOutput out) throws IOException {
      super.write(out);
      line.write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      super.readFields(in);
      line.readFields(in);
    }
  }

  private static final class RangeReader implements RecordReader<BytesWritable, BytesWritable> {
    private final Range range;
    private final JobConf job;
    private final Iterator<FileSplit> parts;
    private final boolean countsLines;
    private FileSplit part;
    private FSDataInputStream in;
    private long leftInPart;
    private boolean sentLine;
    private long sentBytes;

    RangeReader(Range range, JobConf job) throws IOException {
      this.range = range;
      this.job = job;
      parts = partsOf(range.line.toString(), range.getPath()).iterator();
      long start = range.getStart();
      countsLines = start > 0 && start <= job.getLong("howdah.count.lines.within", 0);
      openNextPart(countsLines);
    }

    private void openNextPart(boolean staysAtTop) throws IOException {
      close();
      part = parts.next();
      leftInPart = part.getLength();
      in = leftInPart == 0 ? null : part.getPath().getFileSystem(job).open(part.getPath());
      if (in != null && !staysAtTop) in.seek(part.getStart());
    }

    /** Leaves the stream at the range's start. */
    private long countLinesBefore() throws IOException {
      byte[] chunk = new byte[CHUNK_BYTES];
      long lines = 0;
      for (long left = range.getStart(); left > 0; left -= chunk.length) {
        int size = (int) Math.min(chunk.length, left);
        in.readFully(chunk, 0, size);
        for (int at = 0; at < size; at++) if (chunk[at] == '\n') lines++;
      }
      return lines;
    }

    @Override
    public boolean next(BytesWritable key, BytesWritable value) throws IOException {
      if (!sentLine) {
        key.set(range.line.getBytes(), 0, range.line.getLength());
        byte[] count = (countsLines ? Long.toString(countLinesBefore()) : "").getBytes(UTF_8);
        value.set(count, 0, count.length);
        sentLine = true;
        return true;
      }
      while (leftInPart == 0 && parts.hasNext()) openNextPart(false);
      int size = (int) Math.min(CHUNK_BYTES, leftInPart);
      if (size == 0) return false;
      key.setSize(0);
      value.setSize(size);
      try {
        in.readFully(value.getBytes(), 0, size);
      } catch (EOFException cause) {
        long end = part.getStart() + part.getLength();
        throw new IOException(part.getPath() + " ends before byte " + end + ": it changed after planning", cause);
      }
      leftInPart -= size;
      sentBytes += size;
      return true;
    }

    @Override
    public BytesWritable createKey() {
      return new BytesWritable();
    }

    @Override
    public BytesWritable createValue() {
      return new BytesWritable();
    }

    @Override
    public long getPos() {
      return range.getStart() + sentBytes;
    }

    @Override
    public float getProgress() {
      return range.getLength() == 0 ? 1 : (float) sentBytes / range.getLength();
    }

    @Override
    public void close() throws IOException {
      if (in != null) in.close();
    }
  }
}
