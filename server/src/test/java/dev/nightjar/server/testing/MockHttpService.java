package dev.nightjar.server.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Function;

/** An HTTP service on loopback. It sees each request as its X-Key header and its body. */
public final class MockHttpService implements AutoCloseable {
    public record Response(int status, String body) {}

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    /** A null answer leaves the request unanswered. */
    public MockHttpService(Function<String, Response> answers) throws IOException {
        server.createContext("/", exchange -> {
            Response answer = answers.apply(exchange.getRequestHeaders().getFirst("X-Key") + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            if (answer != null) {
                exchange.sendResponseHeaders(answer.status, answer.status == 204 ? -1 : 0);
                exchange.getResponseBody().write(answer.body.getBytes(UTF_8));
                exchange.close();
            }
        });
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/";
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
