package howdah;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.EOFException;
import java.io.IOException;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.lib.KeyFieldBasedComparator;
import org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner;
import org.apache.hadoop.streaming.PipeMapRed;
import org.apache.hadoop.streaming.io.IdentifierResolver;
import org.apache.hadoop.streaming.io.InputWriter;
import org.apache.hadoop.streaming.io.OutputReader;

/** Adds {@code -io bistreaming}: a key and then a value, each as bare bytes after a 4-byte length. */
public final class Bistreaming extends IdentifierResolver {
  private static final String BYTE_ORDER = "stream.bistreaming.byte.order";
  private static final int MAX_LENGTH = 256 << 20;

  @Override
  public void resolve(String identifier) {
    if (!identifier.trim().equalsIgnoreCase("bistreaming")) {
      super.resolve(identifier);
      return;
    }
    setInputWriterClass(Writer.class);
    setOutputReaderClass(Reader.class);
    setOutputKeyClass(BytesWritable.class);
    setOutputValueClass(BytesWritable.class);
  }

  private static boolean isBigEndian(PipeMapRed pipe) {
    return pipe.getConfiguration().getTrimmed(BYTE_ORDER, "").equalsIgnoreCase("big");
  }

  public static final class Writer extends InputWriter<Writable, Writable> {
    private final DataOutputBuffer serialised = new DataOutputBuffer();
    private DataOutput out;
    private boolean isBig;

    @Override
    public void initialize(PipeMapRed pipe) {
      out = pipe.getClientOutput();
      isBig = isBigEndian(pipe);
    }

    @Override
    public void writeKey(Writable key) throws IOException {
      writeValue(key);
    }

    @Override
    public void writeValue(Writable value) throws IOException {
      if (value instanceof BinaryComparable) {
        frame(((BinaryComparable) value).getBytes(), ((BinaryComparable) value).getLength());
      } else {
        value.write(serialised.reset());
        frame(serialised.getData(), serialised.getLength());
      }
    }

    private void frame(byte[] bytes, int length) throws IOException {
      out.writeInt(isBig ? length : Integer.reverseBytes(length));
      out.write(bytes, 0, length);
    }
  }

  public static final class Reader extends OutputReader<BytesWritable, BytesWritable> {
    private final BytesWritable key = new BytesWritable();
    private final BytesWritable value = new BytesWritable();
    private DataInput in;
    private boolean isBig;

    @Override
    public void initialize(PipeMapRed pipe) {
      in = pipe.getClientInput();
      isBig = isBigEndian(pipe);
    }

    @Override
    public boolean readKeyValue() throws IOException {
      int first;
      try {
        first = in.readUnsignedByte();
      } catch (EOFException end) {
        return false;
      }
      try {
        read(key, first);
        read(value, in.readUnsignedByte());
      } catch (EOFException cause) {
        throw badFrames("ends inside a record");
      }
      return true;
    }

    private void read(BytesWritable target, int firstByte) throws IOException {
      int written = firstByte << 24 | in.readUnsignedByte() << 16 | in.readUnsignedShort();
      int length = isBig ? written : Integer.reverseBytes(written);
      if (length < 0 || length > MAX_LENGTH) throw badFrames("has a length over the limit of 256 MiB");
      target.setSize(length);
      in.readFully(target.getBytes(), 0, length);
    }

    private IOException badFrames(String fault) {
      String message = "The bistreaming output " + fault + ". If the script writes the other byte order, add: -D "
          + BYTE_ORDER + (isBig ? "=little" : "=big");
      // Of a job's last attempt, the user sees only the stderr.
      System.err.println(message);
      return new IOException(message);
    }

    @Override
    public BytesWritable getCurrentKey() {
      return key;
    }

    @Override
    public BytesWritable getCurrentValue() {
      return value;
    }

    @Override
    public String getLastOutput() {
      return null;
    }
  }

  /** Hadoop's own would look for fields in the key's hex dump. */
  public static final class FieldPartitioner extends KeyFieldBasedPartitioner<Object, Object> {
    @Override
    public int getPartition(Object key, Object value, int partitions) {
      Text text = new Text();
      text.set(((BytesWritable) key).getBytes(), 0, ((BytesWritable) key).getLength());
      return super.getPartition(text, value, partitions);
    }
  }

  /** Hadoop's own skips a Text's length, where these keys have four bytes. */
  public static final class FieldComparator extends KeyFieldBasedComparator<Object, Object> {
    @Override
    public int compare(byte[] a, int aStart, int aLength, byte[] b, int bStart, int bLength) {
      return super.compare(asText(a, aStart, aLength), 0, aLength - 3, asText(b, bStart, bLength), 0, bLength - 3);
    }

    /** The length is only skipped, so a zero will do. The spare byte is for a look past an empty field. */
    private static byte[] asText(byte[] key, int start, int length) {
      byte[] text = new byte[length - 2];
      System.arraycopy(key, start + 4, text, 1, length - 4);
      return text;
    }
  }
}
