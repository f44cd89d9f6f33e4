import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import lifetimecheck.Adapter;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.javacpp.indexer.Indexer;
import org.bytedeco.pytorch.PointerConsumer;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.TensorOptions;
import org.bytedeco.pytorch.global.torch;
import org.bytedeco.pytorch.global.torch.ScalarType;

/**
 * JavaCPP's presets for PyTorch. It closes each object that it makes or is returned, and opens a
 * PointerScope only where a lifecycle does, since one hides what the presets themselves leave open.
 */
final class JavacppAdapter implements Adapter<Tensor> {
  private static final Map<String, ScalarType> TYPES =
      Map.ofEntries(
          Map.entry("bool", ScalarType.Bool),
          Map.entry("int8", ScalarType.Char),
          Map.entry("uint8", ScalarType.Byte),
          Map.entry("int16", ScalarType.Short),
          Map.entry("int32", ScalarType.Int),
          Map.entry("int64", ScalarType.Long),
          Map.entry("float16", ScalarType.Half),
          Map.entry("bfloat16", ScalarType.BFloat16),
          Map.entry("float32", ScalarType.Float),
          Map.entry("float64", ScalarType.Double),
          Map.entry("complex64", ScalarType.ComplexFloat),
          Map.entry("complex128", ScalarType.ComplexDouble));

  /** Only ten callbacks of a class can exist at once, so one serves all tensors. */
  private static final class Deleter extends PointerConsumer {
    /** Entries stay, so that a second call is passed on too. */
    private final Map<Long, LongConsumer> byAddress = new ConcurrentHashMap<>();

    /** Several blobs may have NULL data at once, and any of them will do for the next call. */
    private final Deque<LongConsumer> awaitingNull = new ConcurrentLinkedDeque<>();

    private volatile LongConsumer newest;

    void expect(long address, LongConsumer deleter) {
      byAddress.put(address, deleter);
      newest = deleter;
      if (address == 0) {
        awaitingNull.push(deleter);
      }
    }

    void stopAwaiting(LongConsumer deleter) {
      awaitingNull.remove(deleter);
    }

    @Override
    public void call(Pointer data) {
      long address = data == null ? 0 : data.address();
      LongConsumer awaiting = address == 0 ? awaitingNull.poll() : null;
      (awaiting != null ? awaiting : byAddress.getOrDefault(address, newest)).accept(address);
    }
  }

  private static final class Address extends Pointer {
    Address(long value) {
      address = value;
    }
  }

  private final Deleter sharedDeleter;

  JavacppAdapter() {
    Loader.load(torch.class);
    sharedDeleter = new Deleter();
  }

  @Override
  public String name() {
    return "javacpp";
  }

  @Override
  public String version() {
    String version = Tensor.class.getPackage().getImplementationVersion();
    return version == null ? "" : version;
  }

  @Override
  public Map<String, BlobImport<Tensor>> blobImports() {
    return Map.of("torch.from_blob", this::fromBlob);
  }

  @Override
  public Map<String, ArrayImport<Tensor>> arrayImports() {
    return Map.of("Tensor.create", JavacppAdapter::create);
  }

  @Override
  public Map<String, Function<Tensor, Object>> exports() {
    return Map.of(
        "createBuffer", Tensor::createBuffer,
        "createIndexer", Tensor::createIndexer,
        "data_ptr", Tensor::data_ptr);
  }

  /** Pointer and PointerScope document that closing frees the native object. */
  @Override
  public Set<String> exportsThatEndWithTensor() {
    return exports().keySet();
  }

  @Override
  public Map<String, Consumer<Tensor>> operations() {
    return Map.of(
        "createBuffer", Tensor::createBuffer,
        "createIndexer", tensor -> tensor.<Indexer>createIndexer().close());
  }

  @Override
  public void drop(Tensor tensor) {
    tensor.close();
  }

  @Override
  public Tensor make(String dtype, long[] shape) {
    try (TensorOptions options = new TensorOptions(typeOf(dtype))) {
      return torch.ones(shape, options);
    }
  }

  @Override
  public long locate(Object export) {
    if (export instanceof Indexer indexer) {
      Pointer data = indexer.pointer();
      return (data != null ? data : new Pointer(indexer.buffer())).address();
    }
    return ((Pointer) export).address();
  }

  @Override
  public AutoCloseable openScope() {
    return new PointerScope();
  }

  @Override
  public Tensor view(Tensor tensor) {
    return tensor.alias();
  }

  @Override
  public Layout describe(Tensor tensor) {
    long[] shape = tensor.shape();
    long[] strides = new long[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      strides[axis] = tensor.stride(axis);
    }
    try (Pointer data = tensor.data_ptr()) {
      long address = data == null ? 0 : data.address();
      return new Layout(address, nameOf(tensor.scalar_type().intern()), shape, strides);
    }
  }

  @Override
  public long count() {
    return Pointer.totalCount();
  }

  private Tensor fromBlob(Layout blob, LongConsumer deleter) {
    ScalarType type = typeOf(blob.dtype());
    sharedDeleter.expect(blob.address(), deleter);
    try (TensorOptions options = new TensorOptions(type)) {
      Pointer data = new Address(blob.address());
      return torch.from_blob(data, blob.shape(), blob.strides(), sharedDeleter, options, null);
    } catch (RuntimeException refusal) {
      sharedDeleter.stopAwaiting(deleter);
      throw refusal;
    }
  }

  private static Tensor create(Object array, String dtype, long[] shape) {
    return switch (dtype) {
      case "bool" -> Tensor.create((boolean[]) array, shape);
      case "int8", "uint8" -> Tensor.create((byte[]) array, dtype.equals("int8"), shape);
      case "int16" -> Tensor.create((short[]) array, shape);
      case "int32" -> Tensor.create((int[]) array, shape);
      case "int64" -> Tensor.create((long[]) array, shape);
      case "float32" -> Tensor.create((float[]) array, shape);
      case "float64" -> Tensor.create((double[]) array, shape);
      default -> throw new UnsupportedOperationException("Tensor.create takes no " + dtype);
    };
  }

  private static ScalarType typeOf(String dtype) {
    ScalarType type = TYPES.get(dtype);
    if (type == null) {
      throw new UnsupportedOperationException("the adapter knows no " + dtype);
    }
    return type;
  }

  private static String nameOf(ScalarType type) {
    for (Map.Entry<String, ScalarType> entry : TYPES.entrySet()) {
      if (entry.getValue() == type) {
        return entry.getKey();
      }
    }
    throw new UnsupportedOperationException("the adapter knows no " + type);
  }
}
