package howdah;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.Progressable;

/**
 * Writes the files that a task names, byte for byte, in the attempt's folder for Hadoop to commit.
 *
 * <p>With {@code -io rawbytes} the reducer, or the mapper of a job without reducers, writes records of
 * the form {@code int32be(key length) key int32be(value length) value}:
 *
 * <pre>
 * key   = the file's name in UTF-8, relative to the output folder, with "/" between folders
 * value = bytes to append to it; an empty value still creates the file
 * </pre>
 *
 * Records of any number of files may come in any order. No other file is made, not even a part file.
 * Tasks must choose different names, because the committer lets the last one win.
 *
 * <p>The attempt fails on a name that is absolute or not UTF-8, holds NUL or ":" (which HDFS forbids),
 * has an empty, "." or ".." part, or starts with the committer's own "_temporary" or "_SUCCESS".
 */
public final class NamedFilesOutputFormat extends FileOutputFormat<BytesWritable, BytesWritable> {
  /** An open HDFS file costs buffers and threads, here and on the DataNodes. */
  private static final int MAX_OPEN_FILES = 16;

  @Override
  public RecordWriter<BytesWritable, BytesWritable> getRecordWriter(
      FileSystem ignored, JobConf job, String partName, Progressable progress) throws IOException {
    Path folder = getTaskOutputPath(job, partName).getParent();
    return new FilesWriter(folder.getFileSystem(job), folder, progress);
  }

  private static String nameIn(BytesWritable key) throws IOException {
    String name;
    try {
      name = UTF_8.newDecoder().decode(ByteBuffer.wrap(key.getBytes(), 0, key.getLength())).toString();
    } catch (CharacterCodingException cause) {
      throw new IOException("Refused an output name that is not UTF-8: " + key, cause);
    }
    String[] parts = name.split("/", -1);
    boolean refused = name.contains(":") || name.contains("\0");
    refused |= parts[0].equals("_temporary") || parts[0].equals("_SUCCESS");
    for (String part : parts) refused |= part.isEmpty() || part.equals(".") || part.equals("..");
    if (refused) throw new IOException("Refused the output name \"" + name + "\": not a plain relative path");
    return name;
  }

  /** Not every file system can append, so files past the limit wait on the local disk until the end. */
  private static final class FilesWriter implements RecordWriter<BytesWritable, BytesWritable> {
    private final FileSystem fs;
    private final Path folder;
    private final Progressable progress;
    private final Map<String, OutputStream> open = new HashMap<>();
    private final Map<String, File> waiting = new HashMap<>();

    FilesWriter(FileSystem fs, Path folder, Progressable progress) {
      this.fs = fs;
      this.folder = folder;
      this.progress = progress;
    }

    @Override
    public void write(BytesWritable key, BytesWritable value) throws IOException {
      String name = nameIn(key);
      if (!open.containsKey(name) && open.size() < MAX_OPEN_FILES) open.put(name, create(name));
      if (open.containsKey(name)) {
        open.get(name).write(value.getBytes(), 0, value.getLength());
        return;
      }
      if (!waiting.containsKey(name)) waiting.put(name, Files.createTempFile("howdah-", null).toFile());
      try (OutputStream out = new FileOutputStream(waiting.get(name), true)) {
        out.write(value.getBytes(), 0, value.getLength());
      }
    }

    private OutputStream create(String name) throws IOException {
      return fs.create(new Path(folder, name), progress);
    }

    @Override
    public void close(Reporter reporter) throws IOException {
      try {
        for (OutputStream out : open.values()) out.close();
        byte[] buffer = new byte[64 * 1024];
        for (Map.Entry<String, File> file : waiting.entrySet()) {
          try (InputStream in = new FileInputStream(file.getValue());
              OutputStream out = create(file.getKey())) {
            for (int size = in.read(buffer); size >= 0; size = in.read(buffer)) out.write(buffer, 0, size);
          }
          progress.progress();
        }
      } finally {
        for (File file : waiting.values()) file.delete();
        waiting.clear();
      }
    }
  }
}
