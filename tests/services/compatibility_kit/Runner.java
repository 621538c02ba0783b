// In Iceberg's package, as the kit's utilities are not public.
package org.apache.iceberg.rest;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the two classes of RESTCompatibilityKitSuite, and writes their outcomes as JSON. Arguments: FILE PATTERN */
public final class Runner implements TestExecutionListener {
  private static final String PREFIX = ".*(RESTCompatibilityKit|\\$)";

  static final class CatalogTests extends RESTCompatibilityKitCatalogTests {
    /** The kit's own is under /tmp, which runs would share. */
    @Override
    protected String baseTableLocation(TableIdentifier table) {
      return "file:" + System.getProperty("java.io.tmpdir") + "/" + table.namespace() + "/" + table.name();
    }

    /** The published kit is older than this setting. */
    @Override
    protected boolean supportsVariant() {
      return Boolean.getBoolean("rck.supports-variant");
    }
  }

  private final Map<String, Map<String, String>> outcomes = new LinkedHashMap<>();

  public static void main(String[] arguments) throws IOException {
    var wanted = Pattern.compile(arguments[1]);
    PostDiscoveryFilter filter =
        test -> FilterResult.includedIf(wanted.matcher(name(test.getSource().orElse(null), test.getUniqueId())).find());
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(
                DiscoverySelectors.selectClass(CatalogTests.class),
                DiscoverySelectors.selectClass(RESTCompatibilityKitViewCatalogTests.class))
            .filters(filter)
            .build();
    var runner = new Runner();
    LauncherFactory.create().execute(request, runner);
    new ObjectMapper().writeValue(new File(arguments[0]), runner.outcomes);
    System.exit(0); // the tests leave clients open
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    note(test, "skipped", reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    switch (result.getStatus()) {
      case SUCCESSFUL -> {
        if (test.isTest()) {
          note(test, "passed", "");
        } else if (test.getSource().orElse(null) instanceof ClassSource) {
          purge();
        }
      }
      case ABORTED -> note(test, "skipped", result.getThrowable().map(Throwable::getMessage).orElse(""));
      case FAILED -> note(test, "failed", describe(result.getThrowable().orElseThrow()));
    }
  }

  /** A class leaves what its last test made, and the next class would refuse to start on that. */
  private static void purge() {
    try (var catalog = RCKUtils.initCatalogClient()) {
      RCKUtils.purgeCatalogTestEntries(catalog);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private void note(TestIdentifier test, String status, String message) {
    outcomes.put(
        name(test.getSource().orElse(null), test.getUniqueIdObject()),
        Map.of("status", status, "message", message.strip()));
  }

  private static String name(TestSource source, UniqueId id) {
    String last = id.getLastSegment().getValue();
    return switch (source) {
      case MethodSource method ->
          method.getClassName().replaceFirst(PREFIX, "")
              + "."
              + method.getMethodName()
              + (last.startsWith("#") ? last : "");
      case ClassSource type -> type.getClassName().replaceFirst(PREFIX, "");
      case null, default -> last;
    };
  }

  private static String describe(Throwable failure) {
    // AssertJ puts whole stack traces into its messages.
    var text = new StringBuilder(failure.toString().replaceAll("\\R\\s+at \\S+\\(.*", "").strip());
    Arrays.stream(failure.getStackTrace())
        .filter(frame -> frame.getClassName().contains("CatalogTests"))
        .limit(3)
        .forEach(frame -> text.append("\n  at ").append(frame));
    for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
      text.append("\ncaused by ").append(cause);
    }
    return text.toString();
  }
}
