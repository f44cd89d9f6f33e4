package lifetimecheck;

import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;

/**
 * Forwards verbs to a library whose tensors have the type {@code T}, and judges nothing.
 *
 * <p>A jar holds one class that implements this, with a constructor that takes no arguments. An
 * exception from an import, an export, make, view or an operation is a refusal. Later releases add
 * only methods that have defaults.
 */
public interface Adapter<T> {
  /** Where elements lie. {@code dtype} is a name such as "float32"; strides count elements. */
  record Layout(long address, String dtype, long[] shape, long[] strides) {}

  /** Makes a tensor of a primitive array, by sharing or copying it. "uint8" comes as byte[]. */
  interface ArrayImport<T> {
    T apply(Object array, String dtype, long[] shape);
  }

  /**
   * Makes a tensor over native memory. Pass on each call of the library's deleter, with the address
   * that it was given. UnsupportedOperationException says that the library was never asked.
   */
  interface BlobImport<T> {
    T apply(Layout blob, LongConsumer deleter);
  }

  /** The target's name in case ids. */
  String name();

  default String version() {
    return "";
  }

  /** By the name of the function that findings blame. */
  default Map<String, ArrayImport<T>> arrayImports() {
    return Map.of();
  }

  /** By the name of the function that findings blame. */
  default Map<String, BlobImport<T>> blobImports() {
    return Map.of();
  }

  /**
   * By name. Each gives a view of all the tensor's elements, and returns just what its caller would
   * hold: a direct buffer, an address as a Long, or an object for locate. They need describe.
   */
  default Map<String, Function<T, Object>> exports() {
    return Map.of();
  }

  /** The exports that, as the library documents, end when their tensor is closed. */
  default Set<String> exportsThatEndWithTensor() {
    return Set.of();
  }

  /** By name. Each is looped on a live tensor, and closes what it was returned. */
  default Map<String, Consumer<T>> operations() {
    return Map.of();
  }

  /** Lets go of the tensor, as a careful user would. */
  void drop(T tensor);

  /** A contiguous tensor in the library's own memory. */
  default T make(String dtype, long[] shape) {
    throw new UnsupportedOperationException();
  }

  /** Where an export of another kind reads its first element. Throw if it refuses to be read. */
  default long locate(Object export) {
    throw new UnsupportedOperationException();
  }

  /** Begins a scope that closes the tensors which this thread makes in it. */
  default AutoCloseable openScope() {
    throw new UnsupportedOperationException();
  }

  /** A second tensor over all the same elements. */
  default T view(T tensor) {
    throw new UnsupportedOperationException();
  }

  /** Tells aliases from copies, and lets the values be read. */
  default Layout describe(T tensor) {
    throw new UnsupportedOperationException();
  }

  /** The library's own count of live native objects. */
  default long count() {
    throw new UnsupportedOperationException();
  }

  /** Waits for queued work. It is called before each collection. */
  default void sync() {}

  /** Whether several threads may use the library at once. */
  default boolean isThreadSafe() {
    return true;
  }
}
