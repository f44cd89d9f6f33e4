import java.util.Map;
import java.util.function.Consumer;
import lifetimecheck.Adapter;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** JavaCPP's PyTorch with each call in a PointerScope, which closes what the call leaves open. */
final class ScopedAdapter implements Adapter<Tensor> {
  ScopedAdapter() {
    // Here, since unpacking the native libraries can take longer than a step may.
    Loader.load(torch.class);
  }

  @Override
  public String name() {
    return "scoped";
  }

  @Override
  public Map<String, ArrayImport<Tensor>> arrayImports() {
    return Map.of("Tensor.create", ScopedAdapter::create);
  }

  @Override
  public Map<String, Consumer<Tensor>> operations() {
    return Map.of(
        "createBuffer", scoped(Tensor::createBuffer),
        "createIndexer", scoped(Tensor::createIndexer));
  }

  @Override
  public void drop(Tensor tensor) {
    tensor.close();
  }

  @Override
  public long count() {
    return Pointer.totalCount();
  }

  private static Tensor create(Object array, String dtype, long[] shape) {
    if (!(array instanceof float[] floats)) {
      throw new UnsupportedOperationException("only float32");
    }
    try (PointerScope scope = new PointerScope()) {
      // The scope gives up its own reference when it lets go of the tensor.
      Tensor tensor = Tensor.create(floats, shape).retainReference();
      scope.detach(tensor);
      return tensor;
    }
  }

  @SuppressWarnings("try")
  private static Consumer<Tensor> scoped(Consumer<Tensor> operation) {
    return tensor -> {
      try (PointerScope scope = new PointerScope()) {
        operation.accept(tensor);
      }
    };
  }
}
