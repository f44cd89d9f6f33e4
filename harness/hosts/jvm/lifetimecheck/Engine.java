package lifetimecheck;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The engine's side of the bridge, in jvm_entry.cpp. */
final class Engine {
  private Engine() {}

  /** Sends requests to the worker's {@code perform}. Returns only if the JVM is to shut down. */
  static native void serve(Class<?> worker);

  /** Where the elements of a primitive array lie at this moment. */
  static native long addressOf(Object array);

  /** Where a direct buffer's memory begins. */
  static native long startOf(Buffer buffer);

  static native void release(long data, long context);

  private static native ByteBuffer buffer(long address, long size);

  static ByteBuffer memory(long address, long size) {
    return buffer(address, size).order(ByteOrder.nativeOrder());
  }
}
