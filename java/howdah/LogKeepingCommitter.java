package howdah;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.TaskAttemptContext;

/**
 * Hadoop's own committer, which also saves the end of a failed attempt's stderr as the file
 * {@code ${howdah.task.logs}/ATTEMPT_ID}. YARN's logs outlive a job only with log aggregation, which
 * is off by default and lags.
 */
public final class LogKeepingCommitter extends FileOutputCommitter {
  private static final int KEPT_BYTES = 64 * 1024;
  /** Streaming fails the attempt as soon as its command exits, while a thread still copies the last lines. */
  private static final long LAST_LINES_MS = 500;

  @Override
  public void abortTask(TaskAttemptContext context) throws IOException {
    String folder = context.getJobConf().get("howdah.task.logs");
    // Set in a task's container, but not in the application master's, which also calls this.
    String stderr = System.getenv("STDERR_LOGFILE_ENV");
    try {
      if (folder != null && stderr != null) {
        Thread.sleep(LAST_LINES_MS);
        Path target = new Path(folder, context.getTaskAttemptID().toString());
        byte[] tail = tailOf(new File(stderr));
        try (OutputStream out = target.getFileSystem(context.getJobConf()).create(target)) {
          out.write(tail);
        }
      }
    } catch (InterruptedException cause) {
      Thread.currentThread().interrupt();
    } finally {
      super.abortTask(context);
    }
  }

  private static byte[] tailOf(File log) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(log, "r")) {
      long length = file.length();
      byte[] tail = new byte[(int) Math.min(length, KEPT_BYTES)];
      file.seek(length - tail.length);
      file.readFully(tail);
      return tail;
    }
  }
}
