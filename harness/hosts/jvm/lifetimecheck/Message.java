package lifetimecheck;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** A view of the struct in bridge.hpp, which documents it. */
final class Message {
  enum Request {
    OPEN, DECLARATION, IMPORT_ARRAY, IMPORT_BLOB, VIEW, OPERATE, DROP, DESCRIBE, FIND_ARRAY,
    COLLECT, COUNT, MAKE, EXPORT, RELEASE, FORGET, ENTER_SCOPE, LEAVE_SCOPE
  }

  enum Reply { DONE, FAILED, UNSUPPORTED }

  /** In the order of the struct, where they follow the request. */
  enum Field { TENSOR, VALUE, KEY, ADDRESS, RANK }

  private static final Request[] REQUESTS = Request.values();
  private static final int HIGHEST_RANK = 80;
  private static final int SHAPE = (1 + Field.values().length) * Long.BYTES;
  private static final int STRIDES = SHAPE + HIGHEST_RANK * Long.BYTES;
  private static final int TEXT = STRIDES + HIGHEST_RANK * Long.BYTES;
  private static final int TEXT_SIZE = 512;

  private final ByteBuffer bytes;

  Message(long address) {
    bytes = Engine.memory(address, TEXT + TEXT_SIZE);
  }

  Request request() {
    return REQUESTS[bytes.get(0)];
  }

  long get(Field field) {
    return bytes.getLong((1 + field.ordinal()) * Long.BYTES);
  }

  void set(Field field, long value) {
    bytes.putLong((1 + field.ordinal()) * Long.BYTES, value);
  }

  Adapter.Layout layout() {
    StringBuilder dtype = new StringBuilder();
    for (int at = TEXT; bytes.get(at) != 0; at++) {
      dtype.append((char) bytes.get(at));
    }
    return new Adapter.Layout(
        get(Field.ADDRESS), dtype.toString(), extentsAt(SHAPE), extentsAt(STRIDES));
  }

  void setLayout(Adapter.Layout layout) {
    int rank = layout.shape().length;
    if (rank > HIGHEST_RANK) {
      throw new UnsupportedOperationException("too many axes");
    }
    set(Field.ADDRESS, layout.address());
    set(Field.RANK, rank);
    for (int axis = 0; axis < rank; axis++) {
      bytes.putLong(SHAPE + axis * Long.BYTES, layout.shape()[axis]);
      bytes.putLong(STRIDES + axis * Long.BYTES, layout.strides()[axis]);
    }
    setText(layout.dtype());
  }

  void setText(String text) {
    byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
    int size = Math.min(encoded.length, TEXT_SIZE - 1);
    bytes.put(TEXT, encoded, 0, size).put(TEXT + size, (byte) 0);
  }

  private long[] extentsAt(int start) {
    long[] extents = new long[(int) get(Field.RANK)];
    for (int axis = 0; axis < extents.length; axis++) {
      extents[axis] = bytes.getLong(start + axis * Long.BYTES);
    }
    return extents;
  }
}
