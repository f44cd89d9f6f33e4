package lifetimecheck;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import lifetimecheck.Message.Field;

/** Turns the engine's requests into calls of one adapter, and numbers its tensors. */
final class Forwarder<T> {
  private final Adapter<T> adapter;
  private final List<String> declarations = new ArrayList<>();
  private final List<Adapter.ArrayImport<T>> arrayImports;
  private final List<Adapter.BlobImport<T>> blobImports;
  private final List<Consumer<T>> operations;
  private final Map<Long, T> tensors = new ConcurrentHashMap<>();
  private final AtomicLong lastTensor = new AtomicLong();
  private final Heap heap = new Heap();

  Forwarder(Adapter<T> adapter) throws NoSuchMethodException {
    this.adapter = adapter;
    declarations.add("host jvm");
    declarations.add("host-version Java " + System.getProperty("java.version"));
    declarations.add("name " + adapter.name());
    declarations.add("version " + adapter.version());
    blobImports = declare("blob", adapter.blobImports());
    arrayImports = declare("array", adapter.arrayImports());
    operations = declare("operation", adapter.operations());
    declareIfOverridden("view", Object.class);
    declareIfOverridden("describe", Object.class);
    declareIfOverridden("count");
    if (adapter.isThreadSafe()) {
      declarations.add("can share");
    }
  }

  void perform(Message message) {
    int index = (int) message.get(Field.VALUE);
    long number = message.get(Field.TENSOR);
    long key = message.get(Field.KEY);
    switch (message.request()) {
      case OPEN -> message.set(Field.VALUE, declarations.size());
      case DECLARATION -> message.setText(declarations.get(index));
      case IMPORT_ARRAY -> {
        Adapter.Layout values = message.layout();
        Object array = heap.lend(key, values);
        keep(message, arrayImports.get(index).apply(array, values.dtype(), values.shape()));
        message.set(Field.ADDRESS, Engine.addressOf(array));
      }
      case IMPORT_BLOB -> {
        Adapter.BlobImport<T> entry = blobImports.get(index);
        keep(message, entry.apply(message.layout(), data -> Engine.release(data, key)));
      }
      case VIEW -> keep(message, adapter.view(tensors.get(number)));
      case OPERATE -> operations.get(index).accept(tensors.get(number));
      case DROP -> adapter.drop(tensors.remove(number));
      case DESCRIBE -> message.setLayout(adapter.describe(tensors.get(number)));
      case FIND_ARRAY -> message.set(Field.ADDRESS, heap.find(key));
      case COLLECT -> {
        adapter.sync();
        message.set(Field.VALUE, heap.collect(index != 0) ? 1 : 0);
      }
      case COUNT -> message.set(Field.VALUE, adapter.count());
    }
  }

  private void keep(Message message, T tensor) {
    if (tensor == null) {
      throw new IllegalStateException("it returned null");
    }
    long number = lastTensor.incrementAndGet();
    tensors.put(number, tensor);
    message.set(Field.TENSOR, number);
  }

  /** Sorted, since Map.of has another order in every process. */
  private <V> List<V> declare(String keyword, Map<String, V> byName) {
    Map<String, V> sorted = new TreeMap<>(byName);
    for (String name : sorted.keySet()) {
      declarations.add(keyword + " " + name);
    }
    return new ArrayList<>(sorted.values());
  }

  private void declareIfOverridden(String method, Class<?>... parameters)
      throws NoSuchMethodException {
    if (adapter.getClass().getMethod(method, parameters).getDeclaringClass() != Adapter.class) {
      declarations.add("can " + method);
    }
  }
}
