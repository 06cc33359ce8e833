package howdah;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Reads each group of files under properties of its own, such as an input format and a mapper. Hadoop's
 * MultipleInputs can vary only classes, and every script is the same class.
 *
 * <p>The job's one {@code -input} is a manifest with a line for each group, in which every name, value and
 * glob is URL-encoded:
 *
 * <pre>
 * NAME=VALUE&amp;NAME=VALUE... TAB GLOB TAB GLOB...
 * </pre>
 */
public final class GroupedInputFormat implements InputFormat<Object, Object> {
  @Override
  public InputSplit[] getSplits(JobConf job, int wantedCount) throws IOException {
    Path manifest = FileInputFormat.getInputPaths(job)[0];
    List<InputSplit> splits = new ArrayList<>();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(manifest.getFileSystem(job).open(manifest), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String[] fields = line.split("\t");
        Path[] files = new Path[fields.length - 1];
        for (int at = 0; at < files.length; at++) files[at] = new Path(decode(fields[at + 1]));
        // The copy shares the job's credentials, so the tokens that a format obtains reach the tasks.
        JobConf group = new JobConf(job);
        apply(fields[0], group);
        FileInputFormat.setInputPaths(group, files);
        for (InputSplit split : group.getInputFormat().getSplits(group, group.getNumMapTasks())) {
          FileSplit range = split instanceof FileSplit ? (FileSplit) split : null;
          Path file = range == null ? manifest : range.getPath();
          splits.add(new Member(fields[0], split, file, range == null ? 0 : range.getStart()));
        }
      }
    }
    return splits.toArray(new InputSplit[0]);
  }

  /** A task opens its reader before it makes its mapper, and both from this one configuration. */
  @Override
  @SuppressWarnings("unchecked")
  public RecordReader<Object, Object> getRecordReader(InputSplit split, JobConf job, Reporter reporter)
      throws IOException {
    Member member = (Member) split;
    apply(member.properties, job);
    return job.getInputFormat().getRecordReader(member.inner, job, reporter);
  }

  private static void apply(String properties, JobConf job) throws IOException {
    for (String property : properties.split("&")) {
      String[] sides = property.split("=", 2);
      job.set(decode(sides[0]), decode(sides[1]));
    }
  }

  private static String decode(String encoded) throws IOException {
    return URLDecoder.decode(encoded, "UTF-8");
  }

  /** As a FileSplit, it gives the task {@code mapreduce_map_input_file} and its kin. */
  public static final class Member extends FileSplit implements Configurable {
    private String properties;
    private InputSplit inner;
    private Configuration conf;

    /** For Hadoop, which then calls setConf and readFields. */
    public Member() {}

    Member(String properties, InputSplit inner, Path file, long start) throws IOException {
      super(file, start, inner.getLength(), inner.getLocations());
      this.properties = properties;
      this.inner = inner;
    }

    @Override
    public void write(DataOutput out) throws IOException {
      super.write(out);
      Text.writeString(out, properties);
      Text.writeString(out, inner.getClass().getName());
      inner.write(out);
    }

    @Override
    public void readFields(DataInput in) throws IOException {
      super.readFields(in);
      properties = Text.readString(in);
      try {
        inner = (InputSplit) ReflectionUtils.newInstance(conf.getClassByName(Text.readString(in)), conf);
      } catch (ClassNotFoundException cause) {
        throw new IOException(cause);
      }
      inner.readFields(in);
    }

    @Override
    public void setConf(Configuration conf) {
      this.conf = conf;
    }

    @Override
    public Configuration getConf() {
      return conf;
    }
  }
}
