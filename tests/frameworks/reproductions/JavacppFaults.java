import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.indexer.FloatIndexer;
import org.bytedeco.pytorch.PointerConsumer;
import org.bytedeco.pytorch.Tensor;
import org.bytedeco.pytorch.global.torch;

/** Shows the findings on JavaCPP's PyTorch without the harness, as lines of NAME VALUE. */
final class JavacppFaults {
  private static final int LENGTH = 1000;
  private static final AtomicInteger deleterCalls = new AtomicInteger();

  private static final class Deleter extends PointerConsumer {
    @Override
    public void call(Pointer data) {
      deleterCalls.incrementAndGet();
    }
  }

  private JavacppFaults() {}

  public static void main(String[] arguments) throws InterruptedException {
    printDangling("createBuffer", tensor -> {
      FloatBuffer buffer = tensor.createBuffer();
      return () -> buffer.get(LENGTH / 2);
    });
    printDangling("createIndexer", tensor -> {
      FloatIndexer indexer = tensor.createIndexer();
      return () -> indexer.get(LENGTH / 2);
    });
    printDangling("data_ptr", tensor -> {
      FloatPointer data = new FloatPointer(tensor.data_ptr());
      return () -> data.get(LENGTH / 2);
    });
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

  /** Prints whether a view of a tensor of ones reads other values once that tensor is gone. */
  private static void printDangling(String name, Function<Tensor, DoubleSupplier> export)
      throws InterruptedException {
    for (boolean closes : new boolean[] {false, true}) {
      // Several, since the allocator need not hand out any one block again.
      List<DoubleSupplier> views = new ArrayList<>();
      List<Tensor> neighbours = new ArrayList<>();
      for (int i = 0; i < 20; i++) {
        views.add(viewOfOnes(export, closes));
        neighbours.add(filled(7));
      }
      System.gc();
      // JavaCPP frees on a thread of its own.
      Thread.sleep(500);
      for (int i = 0; i < 2000; i++) {
        neighbours.add(filled(7));
      }
      boolean dangles = views.stream().anyMatch(view -> view.getAsDouble() != 1);
      System.out.println(name + (closes ? "-closed " : "-collected ") + (dangles ? 1 : 0));
      neighbours.forEach(Tensor::close);
    }
    // What is still to be freed would lower the later counts.
    System.gc();
    Thread.sleep(500);
  }

  private static DoubleSupplier viewOfOnes(
      Function<Tensor, DoubleSupplier> export, boolean closes) {
    Tensor ones = filled(1);
    DoubleSupplier view = export.apply(ones);
    if (closes) {
      ones.close();
    }
    return view;
  }

  private static Tensor filled(float value) {
    float[] values = new float[LENGTH];
    Arrays.fill(values, value);
    return Tensor.create(values, LENGTH);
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
