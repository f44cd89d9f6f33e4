import java.util.concurrent.atomic.AtomicInteger;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.pytorch.PointerConsumer;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** Shows the findings on JavaCPP's PyTorch without the harness, as lines of NAME VALUE. */
final class JavacppFaults {
  private static final AtomicInteger deleterCalls = new AtomicInteger();

  private static final class Deleter extends PointerConsumer {
    @Override
    public void call(Pointer data) {
      deleterCalls.incrementAndGet();
    }
  }

  private JavacppFaults() {}

  public static void main(String[] arguments) {
    try (Tensor tensor = Tensor.create(new float[4], 4);
        FloatPointer data = new FloatPointer(4);
        Deleter deleter = new Deleter()) {
      printObjectsLeft("Tensor.create", () -> Tensor.create(new float[4], 4).close());
      printObjectsLeft("createBuffer", tensor::createBuffer);
      printObjectsLeft("createIndexer", () -> tensor.createIndexer().close());
      long huge = 1L << 40;
      fail("negative-extent", () -> torch.from_blob(data, of(-1), of(1), deleter));
      fail("overflow", () -> torch.from_blob(data, of(huge, huge), of(0, 0), deleter));
      // Last, since it may end the process.
      fail("negative-stride", () -> torch.from_blob(data, of(4), of(-1), deleter));
    }
  }

  private static long[] of(long... extents) {
    return extents;
  }

  private static void printObjectsLeft(String name, Runnable call) {
    int calls = 1000;
    call.run();
    long before = Pointer.totalCount();
    for (int i = 0; i < calls; i++) {
      call.run();
    }
    System.out.println(name + " " + (double) (Pointer.totalCount() - before) / calls);
  }

  /** Prints how often a call that fails has called the deleter. */
  private static void fail(String name, Runnable call) {
    deleterCalls.set(0);
    try {
      call.run();
    } catch (RuntimeException refusal) {
      System.out.println(name + " " + deleterCalls.get());
    }
  }
}
