package dev.nightjar.server.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A webhook on loopback that remembers each request. */
public final class MockWebhook implements AutoCloseable {
    public record Post(Headers headers, byte[] body, int status, long atNanos) {
        public JsonNode json() {
            return ApiClient.read(new String(body, UTF_8));
        }
    }

    public volatile Function<String, Integer> status = body -> 204;
    public volatile String retryAfter = "0";

    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final BlockingQueue<Post> posts = new LinkedBlockingQueue<>();

    public MockWebhook() throws IOException {
        server.createContext("/", exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            int answer = status.apply(new String(body, UTF_8));
            exchange.getResponseHeaders().set("Retry-After", retryAfter);
            posts.add(new Post(exchange.getRequestHeaders(), body, answer, System.nanoTime()));
            exchange.sendResponseHeaders(answer, -1);
            exchange.close();
        });
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/secret";
    }

    public boolean hasMore() {
        return !posts.isEmpty();
    }

    /** Returns a table for a route to here. */
    public String route(String settings) {
        return "[[route]]\nname = \"r\"\nurl = \"" + url() + "\"\n" + settings + "\n";
    }

    public Post next() throws InterruptedException {
        return requireNonNull(posts.poll(60, TimeUnit.SECONDS), "no request came");
    }

    /** Returns the next events that were taken, from batches. */
    public List<JsonNode> taken(int count) throws InterruptedException {
        var events = new ArrayList<JsonNode>();
        while (events.size() < count) {
            Post post = next();
            if (post.status < 300) {
                post.json().forEach(events::add);
            }
        }
        return events;
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
