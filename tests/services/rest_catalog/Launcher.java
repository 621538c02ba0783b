// In Iceberg's package, as the adapter's entry points are not public.
package org.apache.iceberg.rest;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.iceberg.Files;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.responses.ErrorResponse;

/** Serves Iceberg's reference REST catalog on loopback. Arguments: PORT [PROPERTY=VALUE]... */
public final class Launcher {
  public static void main(String[] arguments) throws IOException {
    var properties = new HashMap<String, String>();
    for (int i = 1; i < arguments.length; i++) {
      String[] pair = arguments[i].split("=", 2);
      properties.put(pair[0], pair[1]);
    }
    var catalog = new JdbcCatalog(Storage::new, null, true);
    catalog.initialize("rest", properties);
    var adapter = new RESTCatalogAdapter(catalog);
    var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 128);
    server.createContext("/", exchange -> serve(adapter, exchange));
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
  }

  private static void serve(RESTCatalogAdapter adapter, HttpExchange exchange) throws IOException {
    var method = HTTPRequest.HTTPMethod.valueOf(exchange.getRequestMethod());
    String path = exchange.getRequestURI().getRawPath().substring(1);
    byte[] content = exchange.getRequestBody().readAllBytes();
    var error = new AtomicReference<ErrorResponse>();
    try {
      var match = Route.from(method, path);
      if (match == null) {
        throw new IllegalArgumentException("No route for " + method + " " + path);
      }
      Route route = match.first();
      Object body =
          route.requestClass() == null ? null : RESTObjectMapper.mapper().readValue(content, route.requestClass());
      String query = exchange.getRequestURI().getRawQuery();
      Map<String, String> parameters = query == null || query.isEmpty() ? Map.of() : RESTUtil.decodeFormData(query);
      var headers = new HashMap<String, String>();
      exchange.getRequestHeaders().forEach((name, values) -> headers.put(name, values.get(0)));
      var request = adapter.buildRequest(method, path, parameters, headers, body);
      Object result =
          adapter.execute(
              request, route.responseClass(), error::set, more -> more.forEach(exchange.getResponseHeaders()::set));
      answer(exchange, result != null ? 200 : route == Route.LOAD_TABLE ? 304 : 204, result);
    } catch (IOException | RuntimeException | LinkageError failure) {
      if (error.get() == null) { // the adapter never saw the request, or lacks a class
        failure.printStackTrace();
        error.set(
            ErrorResponse.builder()
                .responseCode(failure instanceof LinkageError ? 500 : 400)
                .withType(failure.getClass().getSimpleName())
                .withMessage(failure.getMessage())
                .build());
      }
      answer(exchange, error.get().code(), error.get());
    } finally {
      exchange.close();
    }
  }

  private static void answer(HttpExchange exchange, int status, Object body) throws IOException {
    if (body == null || exchange.getRequestMethod().equals("HEAD")) {
      exchange.sendResponseHeaders(status, -1);
      return;
    }
    byte[] content = RESTObjectMapper.mapper().writeValueAsBytes(body);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, content.length);
    exchange.getResponseBody().write(content);
  }

  /** Hadoop's FileIO would leave .crc files beside local ones. */
  private static final class Storage implements FileIO {
    private final Map<String, String> properties;
    private S3FileIO s3;

    Storage(Map<String, String> properties) {
      this.properties = properties;
    }

    private synchronized FileIO s3() {
      if (!properties.containsKey("s3.endpoint")) { // or the SDK would turn to AWS
        throw new IllegalArgumentException("This catalog was started without MinIO");
      }
      if (s3 == null) {
        s3 = new S3FileIO();
        s3.initialize(properties);
      }
      return s3;
    }

    private static boolean isLocal(String location) {
      return location.startsWith("file:") || location.startsWith("/");
    }

    @Override
    public InputFile newInputFile(String location) {
      return isLocal(location) ? new LocalFile(location) : s3().newInputFile(location);
    }

    @Override
    public OutputFile newOutputFile(String location) {
      return isLocal(location) ? new LocalFile(location) : s3().newOutputFile(location);
    }

    @Override
    public void deleteFile(String location) {
      if (isLocal(location)) {
        new LocalFile(location).file().delete();
      } else {
        s3().deleteFile(location);
      }
    }

    @Override
    public Map<String, String> properties() {
      return Map.of();
    }
  }

  /** Iceberg's own local files drop the scheme from their location. */
  private record LocalFile(String location) implements InputFile, OutputFile {
    java.io.File file() {
      return new java.io.File(location.replaceFirst("^file:", ""));
    }

    @Override
    public long getLength() {
      return file().length();
    }

    @Override
    public boolean exists() {
      return file().exists();
    }

    @Override
    public SeekableInputStream newStream() {
      return Files.localInput(file()).newStream();
    }

    @Override
    public PositionOutputStream create() {
      return output().create();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return output().createOrOverwrite();
    }

    @Override
    public InputFile toInputFile() {
      return this;
    }

    private OutputFile output() {
      file().getParentFile().mkdirs(); // Iceberg fails if another thread makes the folder first
      return Files.localOutput(file());
    }
  }
}
