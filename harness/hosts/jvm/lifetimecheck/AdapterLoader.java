package lifetimecheck;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Finds and constructs the adapter. */
final class AdapterLoader {
  /** Its message is all that the user needs to read. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    Failure(String message) {
      super(message);
    }
  }

  private AdapterLoader() {}

  /** Takes a jar that is on the class path, or the name of a class. */
  static Adapter<?> load(String subject) throws ClassNotFoundException {
    Class<?> type = subject.endsWith(".jar") ? findIn(subject) : uninitialised(subject);
    try {
      Constructor<?> constructor = type.getDeclaredConstructor();
      constructor.setAccessible(true);
      return (Adapter<?>) constructor.newInstance();
    } catch (NoSuchMethodException missing) {
      throw new Failure(type.getName() + " has no constructor without arguments; add one");
    } catch (ReflectiveOperationException | LinkageError thrown) {
      Throwable cause = thrown;
      while (cause.getCause() != null && cause.getMessage() == null) {
        cause = cause.getCause();
      }
      boolean lacksCode = cause instanceof LinkageError || cause instanceof TypeNotPresentException;
      String mend = lacksCode ? "; --lib must hold all jars that it needs" : "";
      throw new Failure("constructing " + type.getName() + " threw " + inOneLine(cause) + mend);
    }
  }

  /** Some libraries follow the message with a backtrace. */
  static String inOneLine(Throwable thrown) {
    return thrown.toString().lines().findFirst().orElse("");
  }

  private static Class<?> uninitialised(String name) throws ClassNotFoundException {
    return Class.forName(name, false, AdapterLoader.class.getClassLoader());
  }

  private static Class<?> findIn(String jar) throws ClassNotFoundException {
    List<String> found = new ArrayList<>();
    String unloadable = null;
    for (String name : classesIn(jar)) {
      try {
        Class<?> type = uninitialised(name);
        if (Adapter.class.isAssignableFrom(type) && !Modifier.isAbstract(type.getModifiers())) {
          found.add(name);
        }
      } catch (ClassNotFoundException | LinkageError error) {
        unloadable = name + " does not load: " + inOneLine(error);
      }
    }
    if (found.size() > 1) {
      throw new Failure("it holds several adapters, " + String.join(" and ", found) + "; keep one");
    }
    if (found.isEmpty()) {
      throw new Failure(
          "no class in it implements lifetimecheck.Adapter"
              + (unloadable == null
                  ? "; add one, as docs/reference.md#java-and-c-adapters shows"
                  : ", and " + unloadable + "; check --lib, and the version of the JDK"));
    }
    return uninitialised(found.get(0));
  }

  private static List<String> classesIn(String jar) {
    List<String> names = new ArrayList<>();
    try (JarFile file = new JarFile(jar)) {
      for (JarEntry entry : Collections.list(file.entries())) {
        String path = entry.getName();
        // A dash marks module-info, package-info and META-INF.
        if (path.endsWith(".class") && !path.contains("-")) {
          names.add(path.substring(0, path.lastIndexOf('.')).replace('/', '.'));
        }
      }
    } catch (IOException error) {
      throw new Failure("it is not a jar (" + error.getMessage() + "); make it with `jar cf`");
    }
    Collections.sort(names);
    return names;
  }
}
