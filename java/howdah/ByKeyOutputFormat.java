package howdah;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputFormat;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SequenceFileAsBinaryOutputFormat;
import org.apache.hadoop.mapred.TextOutputFormat;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Writes each record to KEY/part-NNNNN in the format that {@code howdah.output.format} names, by the rules
 * of src/streaming/stock/files-by-key.ts. Records wait in one scratch file, so only one output file is ever open.
 */
public final class ByKeyOutputFormat extends FileOutputFormat<Writable, Writable> {
  private static final int HELD_BYTES = 8 << 20;
  private static final int MAX_FOLDERS = 100_000;
  private static final int MAX_NAME_BYTES = 255;
  private static final int MAX_PATH_BYTES = 700;

  @Override
  public RecordWriter<Writable, Writable> getRecordWriter(
      FileSystem fs, JobConf job, String partName, Progressable progress) throws IOException {
    return new Sorter(fs, new JobConf(job), partName, progress);
  }

  private static String folderOf(Writable key) throws IOException {
    boolean isBare = key instanceof Text || key.getClass() == BytesWritable.class;
    BinaryComparable bytes = isBare ? (BinaryComparable) key : new Text(key.toString());
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes.getBytes(), 0, bytes.getLength())).toString();
    } catch (CharacterCodingException cause) {
      throw refusal(key.toString(), "it is not printable UTF-8");
    }
  }

  private static void check(String folder) throws IOException {
    if (folder.chars().anyMatch(c -> c < ' ' || c == 127)) throw refusal(folder, "it is not printable UTF-8");
    if (folder.contains(":")) throw refusal(folder, "Hadoop allows no \":\" in a name");
    for (String name : folder.split("/", -1)) {
      if (name.equals("..") || folder.startsWith("/")) throw refusal(folder, "it would lead out of the output folder");
      if (name.isEmpty()) throw refusal(folder, "it has an empty name");
      if (name.startsWith(".") || name.startsWith("_")) {
        throw refusal(folder, "jobs do not read names that start with _ or .");
      }
      if (name.matches("part-\\d{5}(\\.\\w+)?")) throw refusal(folder, "that name is for part files");
      if (name.getBytes(UTF_8).length > MAX_NAME_BYTES || folder.getBytes(UTF_8).length > MAX_PATH_BYTES) {
        throw refusal(folder, "a name may have " + MAX_NAME_BYTES + " bytes, and the whole " + MAX_PATH_BYTES);
      }
    }
  }

  private static IOException refusal(String key, String fault) {
    return new IOException("The key \"" + key + "\" cannot name a folder in the output: " + fault
        + ". Print a relative name, such as 2024/05, before the first tab.");
  }

  private static final class Sorter implements RecordWriter<Writable, Writable> {
    private final FileSystem fs;
    private final JobConf job;
    private final String partName;
    private final Progressable progress;
    private final RandomAccessFile scratch;
    private final Map<String, DataOutputBuffer> held = new HashMap<>();
    /** The offset and the length of each stretch of the scratch file that holds a folder's records. */
    private final Map<String, List<long[]>> extents = new HashMap<>();
    private long heldBytes;
    private Writable key;
    private Writable value;
    private IOException failure;

    Sorter(FileSystem fs, JobConf job, String partName, Progressable progress) throws IOException {
      this.fs = fs;
      this.job = job;
      this.partName = partName;
      this.progress = progress;
      File file = Files.createTempFile("howdah-", null).toFile();
      scratch = new RandomAccessFile(file, "rw");
      Files.delete(file.toPath());
    }

    /** A failure waits for the close. Thrown here, it would break the script's pipe, and the script be blamed. */
    @Override
    public void write(Writable key, Writable value) {
      try {
        if (failure == null) hold(key, value);
      } catch (IOException cause) {
        failure = cause;
      }
    }

    private void hold(Writable nextKey, Writable nextValue) throws IOException {
      if (key == null) {
        key = ReflectionUtils.newInstance(nextKey.getClass(), job);
        value = ReflectionUtils.newInstance(nextValue.getClass(), job);
      }
      String folder = folderOf(nextKey);
      if (!extents.containsKey(folder)) {
        check(folder);
        if (extents.size() == MAX_FOLDERS) {
          throw new IOException("One task's keys name more than " + MAX_FOLDERS + " output folders. Use more reducers.");
        }
        extents.put(folder, new ArrayList<>(1));
      }
      DataOutputBuffer records = held.computeIfAbsent(folder, name -> new DataOutputBuffer());
      heldBytes -= records.getLength();
      nextKey.write(records);
      nextValue.write(records);
      heldBytes += records.getLength();
      if (heldBytes >= HELD_BYTES) store();
    }

    private void store() throws IOException {
      for (Map.Entry<String, DataOutputBuffer> folder : held.entrySet()) {
        DataOutputBuffer records = folder.getValue();
        extents.get(folder.getKey()).add(new long[] {scratch.getFilePointer(), records.getLength()});
        scratch.write(records.getData(), 0, records.getLength());
      }
      held.clear();
      heldBytes = 0;
    }

    @Override
    public void close(Reporter reporter) throws IOException {
      try {
        if (failure != null) {
          // Of a job's last attempt, the user sees only the stderr.
          System.err.println(failure.getMessage());
          throw failure;
        }
        store();
        writeFolders(reporter);
      } finally {
        // Hadoop closes a failed task's writer again.
        failure = null;
        held.clear();
        extents.clear();
        scratch.close();
      }
    }

    @SuppressWarnings("unchecked")
    private void writeFolders(Reporter reporter) throws IOException {
      OutputFormat<Writable, Writable> format = (OutputFormat<Writable, Writable>)
          ReflectionUtils.newInstance(job.getClass("howdah.output.format", TextOutputFormat.class), job);
      Writable rowKey = key;
      if (job.getBoolean("howdah.output.drops.key", false)) {
        job.setOutputKeyClass(NullWritable.class);
        rowKey = SequenceFileAsBinaryOutputFormat.class.isInstance(format) ? new BytesWritable() : NullWritable.get();
      }
      DataInputBuffer in = new DataInputBuffer();
      for (Map.Entry<String, List<long[]>> folder : extents.entrySet()) {
        RecordWriter<Writable, Writable> out = format.getRecordWriter(fs, job, folder.getKey() + "/" + partName, progress);
        for (long[] extent : folder.getValue()) {
          byte[] records = new byte[(int) extent[1]];
          scratch.seek(extent[0]);
          scratch.readFully(records);
          for (in.reset(records, records.length); in.available() > 0; out.write(rowKey, value)) {
            key.readFields(in);
            value.readFields(in);
          }
          progress.progress();
        }
        out.close(reporter);
      }
    }
  }
}
