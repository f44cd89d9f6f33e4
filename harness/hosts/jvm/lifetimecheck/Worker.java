package lifetimecheck;

import lifetimecheck.Message.Reply;

/** The worker's main class. Its arguments are the engine, and the adapter's jar or class. */
final class Worker {
  private static String subject;
  private static Forwarder<?> forwarder;

  private Worker() {}

  @SuppressWarnings("restricted")
  public static void main(String[] arguments) {
    System.load(arguments[0]);
    subject = arguments[1];
    Engine.serve(Worker.class);
    // The target's own threads must not keep the JVM waiting.
    System.exit(0);
  }

  /** Called by the engine, which no exception may reach. */
  static int perform(long address) {
    Message message = new Message(address);
    try {
      if (forwarder == null) {
        forwarder = new Forwarder<>(AdapterLoader.load(subject));
      }
      forwarder.perform(message);
      return Reply.DONE.ordinal();
    } catch (AdapterLoader.Failure failure) {
      message.setText(failure.getMessage());
      return Reply.FAILED.ordinal();
    } catch (Throwable thrown) {
      message.setText(AdapterLoader.inOneLine(thrown));
      boolean isUnsupported = thrown instanceof UnsupportedOperationException;
      return (isUnsupported ? Reply.UNSUPPORTED : Reply.FAILED).ordinal();
    }
  }
}
