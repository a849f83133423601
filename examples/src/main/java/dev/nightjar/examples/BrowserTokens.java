package dev.nightjar.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.nightjar.Listener;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Login;
import dev.nightjar.api.Message;
import dev.nightjar.api.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** A web page stays subscribed although its tokens expire, by bringing a fresh one each time it connects. */
public final class BrowserTokens implements AutoCloseable {
    final Nightjar broker;

    private final Map<String, Instant> expiries = new ConcurrentHashMap<>();
    private final HttpServer site = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    BrowserTokens(Duration tokenLifetime) throws IOException {
        byte[] library = resource("/mqtt.min.js");
        broker = Nightjar.builder()
                .inMemory()
                .listener(Listener.webSocket(0).authenticator(this::admit))
                .start();
        site.createContext("/", exchange -> send(exchange, "text/html", resource("page.html")));
        site.createContext("/mqtt.js", exchange -> send(exchange, "text/javascript", library));
        // A real site would check its own login here.
        site.createContext("/ticket", exchange -> {
            String token = UUID.randomUUID().toString();
            expiries.values().removeIf(Instant.now()::isAfter);
            expiries.put(token, Instant.now().plus(tokenLifetime));
            send(exchange, "text/plain", (broker.uri() + "?token=" + token).getBytes(UTF_8));
        });
        site.start();
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        try (var example = new BrowserTokens(Duration.ofSeconds(10))) {
            System.out.println("Open " + example.page() + ", and stop this with Ctrl-C");
            while (true) {
                example.broker
                        .publish(Message.to("clock")
                                .payload(Instant.now().toString())
                                .build())
                        .join();
                Thread.sleep(1000);
            }
        }
    }

    String page() {
        return "http://127.0.0.1:" + site.getAddress().getPort() + "/";
    }

    /** The broker disconnects the client when the verdict's time is up. */
    private Verdict admit(Login login) {
        Instant expiry =
                expiries.get(login.query().getOrDefault("token", List.of("")).getFirst());
        return expiry == null || expiry.isBefore(Instant.now())
                ? Verdict.deny()
                : Verdict.allowAs("visitor").until(expiry);
    }

    private static byte[] resource(String name) throws IOException {
        try (InputStream in = requireNonNull(
                BrowserTokens.class.getResourceAsStream(name), name + " is missing; see examples/README.md")) {
            return in.readAllBytes();
        }
    }

    private static void send(HttpExchange exchange, String type, byte[] body) throws IOException {
        try (exchange) {
            exchange.getResponseHeaders().set("Content-Type", type + "; charset=utf-8");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        site.stop(0);
        broker.close();
    }
}
