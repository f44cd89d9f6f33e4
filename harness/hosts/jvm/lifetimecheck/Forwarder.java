package lifetimecheck;

import java.nio.Buffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import lifetimecheck.Message.Field;

/** Turns the engine's requests into calls of one adapter, and numbers tensors and exports. */
final class Forwarder<T> {
  private final Adapter<T> adapter;
  private final List<String> declarations = new ArrayList<>();
  private final List<Adapter.ArrayImport<T>> arrayImports;
  private final List<Adapter.BlobImport<T>> blobImports;
  private final List<Function<T, Object>> exporters;
  private final List<Consumer<T>> operations;
  private final boolean locates;
  private final Map<Long, T> tensors = new ConcurrentHashMap<>();
  private final Map<Long, Object> exports = new ConcurrentHashMap<>();
  private final Deque<AutoCloseable> scopes = new ArrayDeque<>();
  private final AtomicLong lastNumber = new AtomicLong();
  private final Heap heap = new Heap();

  Forwarder(Adapter<T> adapter) throws NoSuchMethodException {
    this.adapter = adapter;
    declarations.add("host jvm");
    declarations.add("host-version Java " + System.getProperty("java.version"));
    declarations.add("name " + adapter.name());
    declarations.add("version " + adapter.version());
    blobImports = declare(adapter.blobImports(), name -> "blob");
    arrayImports = declare(adapter.arrayImports(), name -> "array");
    Set<String> bound = adapter.exportsThatEndWithTensor();
    exporters =
        declare(adapter.exports(), name -> bound.contains(name) ? "bound-export" : "export");
    operations = declare(adapter.operations(), name -> "operation");
    locates = isOverridden("locate", Object.class);
    if (!exporters.isEmpty() && !isOverridden("describe", Object.class)) {
      throw new AdapterLoader.Failure("its adapter has exports, which need describe; add that");
    }
    declareIfOverridden("make", String.class, long[].class);
    declareIfOverridden("openScope");
    declareIfOverridden("view", Object.class);
    declareIfOverridden("describe", Object.class);
    declareIfOverridden("count");
    if (adapter.isThreadSafe()) {
      declarations.add("can share");
    }
  }

  void perform(Message message) throws Exception {
    int index = (int) message.get(Field.VALUE);
    long number = message.get(Field.TENSOR);
    long key = message.get(Field.KEY);
    switch (message.request()) {
      case OPEN -> message.set(Field.VALUE, declarations.size());
      case DECLARATION -> message.setText(declarations.get(index));
      case IMPORT_ARRAY -> {
        Adapter.Layout values = message.layout();
        Object array = heap.lend(key, values);
        T made = arrayImports.get(index).apply(array, values.dtype(), values.shape());
        keep(message, tensors, made);
        message.set(Field.ADDRESS, Engine.addressOf(array));
      }
      case IMPORT_BLOB -> {
        Adapter.BlobImport<T> entry = blobImports.get(index);
        keep(message, tensors, entry.apply(message.layout(), data -> Engine.release(data, key)));
      }
      case VIEW -> keep(message, tensors, adapter.view(tensors.get(number)));
      case OPERATE -> operations.get(index).accept(tensors.get(number));
      case DROP -> adapter.drop(tensors.remove(number));
      case DESCRIBE -> message.setLayout(describe(number));
      case FIND_ARRAY -> message.set(Field.ADDRESS, heap.find(key));
      case COLLECT -> {
        adapter.sync();
        message.set(Field.VALUE, heap.collect(index != 0) ? 1 : 0);
        message.set(Field.KEY, heap.liveBytes());
      }
      case COUNT -> message.set(Field.VALUE, adapter.count());
      case MAKE -> {
        Adapter.Layout wanted = message.layout();
        keep(message, tensors, adapter.make(wanted.dtype(), wanted.shape()));
      }
      case EXPORT -> keep(message, exports, export(index, tensors.get(number)));
      case RELEASE -> close(exports.remove(number));
      case FORGET -> tensors.remove(number);
      case ENTER_SCOPE -> scopes.push(adapter.openScope());
      case LEAVE_SCOPE -> scopes.pop().close();
    }
  }

  private Object export(int entry, T tensor) throws Exception {
    Object export = exporters.get(entry).apply(tensor);
    if (export == null || export instanceof Long || isDirectBuffer(export) || locates) {
      return export;
    }
    close(export);
    throw new UnsupportedOperationException("the adapter has no locate for " + export.getClass());
  }

  private Adapter.Layout describe(long number) {
    Object export = exports.get(number);
    return export == null
        ? adapter.describe(tensors.get(number))
        : new Adapter.Layout(locate(export), "uint8", new long[0], new long[0]);
  }

  private long locate(Object export) {
    if (export instanceof Long address) {
      return address;
    }
    return isDirectBuffer(export)
        ? Engine.startOf(((Buffer) export).slice())
        : adapter.locate(export);
  }

  private static boolean isDirectBuffer(Object export) {
    return export instanceof Buffer buffer && buffer.isDirect();
  }

  private static void close(Object export) throws Exception {
    if (export instanceof AutoCloseable closeable) {
      closeable.close();
    }
  }

  private <V> void keep(Message message, Map<Long, V> numbered, V made) {
    if (made == null) {
      throw new IllegalStateException("it returned null");
    }
    long number = lastNumber.incrementAndGet();
    numbered.put(number, made);
    message.set(Field.TENSOR, number);
  }

  /** Sorted, since Map.of has another order in every process. */
  private <V> List<V> declare(Map<String, V> byName, UnaryOperator<String> keywordOf) {
    Map<String, V> sorted = new TreeMap<>(byName);
    for (String name : sorted.keySet()) {
      declarations.add(keywordOf.apply(name) + " " + name);
    }
    return new ArrayList<>(sorted.values());
  }

  private void declareIfOverridden(String method, Class<?>... parameters)
      throws NoSuchMethodException {
    if (isOverridden(method, parameters)) {
      declarations.add("can " + method);
    }
  }

  private boolean isOverridden(String method, Class<?>... parameters) throws NoSuchMethodException {
    return adapter.getClass().getMethod(method, parameters).getDeclaringClass() != Adapter.class;
  }
}
