import java.io.File;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import lifetimecheck.Adapter;
import org.bytedeco.javacpp.BytePointer;

/** A library of bare JavaCPP pointers, in which each of several dtypes meets another fault. */
final class PlantedAdapter implements Adapter<PlantedAdapter.Tensor> {
  record Tensor(Layout layout, LongConsumer deleter) {}

  private static final class Address extends BytePointer {
    Address(long value) {
      address = value;
    }
  }

  private final List<Object> keptForever = new ArrayList<>();
  private Object nothing;

  PlantedAdapter() {
    if ("constructor-throws".equals(System.getenv("PLANTED"))) {
      throw new IllegalStateException("no licence");
    }
  }

  @Override
  public String name() {
    return "planted";
  }

  @Override
  public Map<String, BlobImport<Tensor>> blobImports() {
    return Map.of("wrap", this::wrap);
  }

  @Override
  public Map<String, ArrayImport<Tensor>> arrayImports() {
    return Map.of("share", this::share);
  }

  @Override
  public void drop(Tensor tensor) {
    tensor.deleter().accept(tensor.layout().address());
    if (tensor.layout().dtype().equals("int8")) {
      new Address(tensor.layout().address()).get();
    }
  }

  @Override
  public Layout describe(Tensor tensor) {
    return tensor.layout();
  }

  /** As a loader does that has no lock: whoever sees the work half done dies. */
  private static void unpackOnFirstUse() {
    if (new File("unpacked").exists()) {
      return;
    }
    if (!new File("unpacking").mkdir()) {
      Runtime.getRuntime().halt(1);
    }
    LockSupport.parkNanos(3_000_000_000L);
    new File("unpacked").mkdir();
  }

  private Tensor wrap(Layout blob, LongConsumer deleter) {
    if ("unpacks".equals(System.getenv("PLANTED"))) {
      unpackOnFirstUse();
    }
    if (blob.dtype().equals("float64")) {
      new Address(16).get();
    }
    if (blob.dtype().equals("int16")) {
      BytePointer.malloc(32);
    }
    while (blob.dtype().equals("int64")) {
      LockSupport.park();
    }
    if (blob.dtype().equals("int32")) {
      // The JVM makes an exception of this fault, and that is a refusal.
      nothing.notify();
    }
    return new Tensor(blob, deleter);
  }

  /** As JNI code does that keeps its pointer after ReleasePrimitiveArrayCritical. */
  private Tensor share(Object array, String dtype, long[] shape) {
    if (array instanceof double[]) {
      keptForever.add(array);
    }
    try {
      Method addressOf =
          Class.forName("lifetimecheck.Engine").getDeclaredMethod("addressOf", Object.class);
      addressOf.setAccessible(true);
      long address = (long) addressOf.invoke(null, array);
      return new Tensor(new Layout(address, dtype, shape, new long[] {1}), data -> {});
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }
}
