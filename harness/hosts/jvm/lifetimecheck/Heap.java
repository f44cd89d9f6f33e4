package lifetimecheck;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Makes the arrays that are lent, follows them without keeping them alive, and collects. */
final class Heap {
  private final Map<Long, WeakReference<Object>> lent = new ConcurrentHashMap<>();
  private final List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans();
  private WeakReference<Object> canary = new WeakReference<>(new Object());

  /** A field, so that the compiler cannot leave an allocation out. */
  private volatile byte[] garbage;

  Object lend(long key, Adapter.Layout values) {
    int length = 1;
    for (long extent : values.shape()) {
      length *= (int) extent;
    }
    // Garbage in front of the array gives a compaction a reason to move it.
    garbage = new byte[256];
    garbage = null;
    Object array = Array.newInstance(elementType(values.dtype()), length);
    if (values.address() != 0) {
      fill(array, values.address());
    }
    lent.put(key, new WeakReference<>(array));
    return array;
  }

  /** Its address, or 0 once it is dead. */
  long find(long key) {
    WeakReference<Object> reference = lent.get(key);
    Object array = reference == null ? null : reference.get();
    if (array != null) {
      return Engine.addressOf(array);
    }
    lent.remove(key);
    return 0;
  }

  /** Returns whether the JVM has collected by itself since the last call. */
  boolean collect(boolean overwrite) {
    boolean collectedByItself = canary.refersTo(null);
    System.gc();
    for (int i = 0; overwrite && i < 1024; i++) {
      garbage = new byte[2048];
      Arrays.fill(garbage, (byte) 7);
    }
    canary = new WeakReference<>(new Object());
    return collectedByItself;
  }

  /** What the last collection left alive. Runtime's figures jump as soon as a thread allocates. */
  long liveBytes() {
    long bytes = 0;
    for (MemoryPoolMXBean pool : pools) {
      MemoryUsage usage = pool.getCollectionUsage();
      bytes += usage == null ? 0 : usage.getUsed();
    }
    return bytes;
  }

  private static Class<?> elementType(String dtype) {
    return switch (dtype) {
      case "bool" -> boolean.class;
      case "int8", "uint8" -> byte.class;
      case "int16" -> short.class;
      case "int32" -> int.class;
      case "int64" -> long.class;
      case "float32" -> float.class;
      case "float64" -> double.class;
      default -> throw new UnsupportedOperationException("no array holds " + dtype);
    };
  }

  private static void fill(Object array, long address) {
    // The size is only a bound: each case reads as much as its array holds.
    ByteBuffer source = Engine.memory(address, (long) Array.getLength(array) * Long.BYTES);
    if (array instanceof boolean[] booleans) {
      for (int i = 0; i < booleans.length; i++) {
        booleans[i] = source.get(i) != 0;
      }
    } else if (array instanceof byte[] bytes) {
      source.get(bytes);
    } else if (array instanceof short[] shorts) {
      source.asShortBuffer().get(shorts);
    } else if (array instanceof int[] ints) {
      source.asIntBuffer().get(ints);
    } else if (array instanceof long[] longs) {
      source.asLongBuffer().get(longs);
    } else if (array instanceof float[] floats) {
      source.asFloatBuffer().get(floats);
    } else {
      source.asDoubleBuffer().get((double[]) array);
    }
  }
}
