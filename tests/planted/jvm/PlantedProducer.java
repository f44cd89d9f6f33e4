import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import lifetimecheck.Adapter;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerScope;

/** A library of bare JavaCPP pointers, in which each entry has another fault, or none. */
final class PlantedProducer implements Adapter<FloatPointer> {
  private record Cursor(FloatPointer owner, long address) implements LongSupplier {
    @Override
    public long getAsLong() {
      return address;
    }
  }

  private final List<Object> keptForever = new LinkedList<>();

  @Override
  public String name() {
    return "planted";
  }

  @Override
  public Map<String, Function<FloatPointer, Object>> exports() {
    return Map.of(
        "Bare", FloatPointer::address,
        "Checked", floats -> (LongSupplier) () -> checkedAddress(floats),
        "Buffer", FloatPointer::asBuffer,
        "Undocumented", floats -> new Cursor(floats, floats.address()));
  }

  @Override
  public Set<String> exportsThatEndWithTensor() {
    return Set.of("Bare", "Buffer");
  }

  @Override
  public Map<String, Consumer<FloatPointer>> operations() {
    return Map.of(
        "KeepsObject", floats -> keptForever.add(new Object()),
        "LosesMemory", PlantedProducer::losesMemory,
        "MakesGarbage", floats -> floats.toString());
  }

  @Override
  public void drop(FloatPointer tensor) {
    tensor.close();
  }

  @Override
  public FloatPointer make(String dtype, long[] shape) {
    return new FloatPointer(shape[0]).zero();
  }

  @Override
  public long locate(Object export) {
    return ((LongSupplier) export).getAsLong();
  }

  @Override
  public AutoCloseable openScope() {
    return new PointerScope();
  }

  @Override
  public Layout describe(FloatPointer tensor) {
    return new Layout(tensor.address(), "float32", new long[] {tensor.capacity()}, new long[] {1});
  }

  private static long checkedAddress(FloatPointer floats) {
    if (floats.isNull()) {
      throw new IllegalStateException("it is closed");
    }
    return floats.address();
  }

  private static void losesMemory(FloatPointer floats) {
    Pointer.malloc(32);
  }
}
