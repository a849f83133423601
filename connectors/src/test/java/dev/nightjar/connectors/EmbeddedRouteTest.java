package dev.nightjar.connectors;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Message;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;

/** A route in an embedding application, without the server. The server's tests cover the webhook's behaviour. */
class EmbeddedRouteTest {
    private static RouteConfig route(String url, String filter) throws NoSuchAlgorithmException {
        SSLContext tls = SSLContext.getDefault();
        var webhook = new WebhookConfig(
                url,
                WebhookConfig.Mode.BINARY,
                1,
                URI.create("test"),
                List.of(new Enrichment("via", "${mqtt.message.topicName}")),
                Map.of("X-Key", "s3cret"),
                "s3cret",
                Duration.ofSeconds(5),
                () -> tls);
        return new RouteConfig("out", List.of(filter), false, "dead/out", Duration.ofSeconds(1), webhook, false);
    }

    @Test
    void aRouteIsBuiltFromRecordsAndDelivers() throws Exception {
        var received = new CompletableFuture<String>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            exchange.sendResponseHeaders(204, -1);
            received.complete(exchange.getRequestHeaders().getFirst("ce-via") + " " + body);
        });
        server.start();
        NightjarBuilder builder = Nightjar.builder().port(0).inMemory();
        RouteConfig config = route("http://127.0.0.1:" + server.getAddress().getPort(), "a/#")
                .addTo(builder);
        try (Nightjar broker = builder.start();
                var route = new Route(config, broker)) {
            broker.publish(Message.to("a/b").payload("hello").qos(1).build()).join();
            assertThat(received.get()).isEqualTo("a/b hello");
            assertThat(route.status().problem()).isNull();
        } finally {
            server.stop(0);
        }
    }

    @Test
    void aRouteCannotConsumeItsOwnDeadLetters() {
        assertThatThrownBy(() -> route("http://127.0.0.1:1", "dead/#").addTo(Nightjar.builder()))
                .hasMessageContaining("its own dead letters");
    }

    @Test
    void theSettingsPrintNoSecret() throws Exception {
        assertThat(route("http://127.0.0.1:1/s3cret", "a").toString()).doesNotContain("s3cret");
    }
}
