package dev.nightjar;

import static dev.nightjar.testing.Packets.message;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Login;
import dev.nightjar.api.Message;
import dev.nightjar.api.Verdict;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListenerTest {
    private final BlockingQueue<Login> logins = new LinkedBlockingQueue<>();
    private final Authenticator recording = login -> {
        logins.add(login);
        return Verdict.allowAnonymously();
    };

    private static Nightjar start(Listener listener) {
        return Nightjar.builder().inMemory().listener(listener).start();
    }

    private static String upgrade(int port, String target, String headers) {
        var pipe = new SocketPipe(port);
        pipe.write(("GET " + target
                        + " HTTP/1.1\r\nHost: evil.example\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                        + "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n" + headers + "\r\n")
                .getBytes(UTF_8));
        String answer = new String(pipe.read(true), UTF_8);
        pipe.close();
        return answer;
    }

    @ParameterizedTest
    @CsvSource({
        "anonymous, , 101", "anonymous, http://localhost:5173, 101", "anonymous, http://[::1], 101",
                "anonymous, https://evil.example, 403", "anonymous, http://localhost.evil.example, 403",
        "anonymous, null, 403", "mixed, https://evil.example, 403", "login, https://evil.example, 101",
                "listed, https://app.example, 101", "listed, https://evil.example, 403"
    })
    void aForeignPageReachesOnlyListenersThatNeedCredentialsOrAllowIt(String kind, String origin, int status) {
        Listener listener = switch (kind) {
            case "mixed" -> Listener.webSocket(0).authenticator(recording).allowAnonymous();
            case "login" -> Listener.webSocket(0).authenticator(recording);
            case "listed" -> Listener.webSocket(0).allowedOrigins(List.of("https://app.example"));
            default -> Listener.webSocket(0);
        };
        try (var broker = start(listener)) {
            assertThat(upgrade(
                            broker.port(),
                            "/mqtt",
                            "Sec-WebSocket-Protocol: mqtt\r\nUser-Agent: Mozilla/5.0\r\n"
                                    + (origin == null ? "" : "Origin: " + origin + "\r\n")))
                    .startsWith("HTTP/1.1 " + status);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "https://evil.example:80, Python/3, 101",
        "http://evil.example, , 101",
        "https://other.example, Python/3, 403",
        "http://evil.example, Mozilla/5.0 (X11), 403"
    })
    void aLibraryMayNameTheBrokerAsItsOriginButAReboundPageMayNot(String origin, String agent, int status) {
        try (var broker = start(Listener.webSocket(0))) {
            assertThat(upgrade(
                            broker.port(),
                            "/any/path",
                            "Sec-WebSocket-Protocol: mqtt\r\nOrigin: " + origin + "\r\n"
                                    + (agent == null ? "" : "User-Agent: " + agent + "\r\n")))
                    .startsWith("HTTP/1.1 " + status);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "/?token=s3cret | chat, mqttv3.1 | sec-websocket-protocol: mqttv3.1",
                "/other?token=s3cret | mqtt | 101",
                "/?token=s3cret | chat | 400",
                "/?token=s3cret%zz | mqtt | 400"
            })
    void theRequestIsCheckedAndItsUrlNeverLogged(String target, String subprotocols, String expected) {
        try (var logs = new Logs();
                var broker = start(Listener.webSocket(0))) {
            assertThat(upgrade(broker.port(), target, "Sec-WebSocket-Protocol: " + subprotocols + "\r\n"))
                    .contains(expected);
            assertThat(logs.lines()).noneMatch(line -> line.contains("s3cret"));
        }
    }

    @Test
    void v5_6_0_0_1_2_binaryFramesAreOneStreamAndATextFrameEndsIt() throws InterruptedException {
        try (var broker = start(Listener.webSocket(0).authenticator(recording))) {
            var closed = new CompletableFuture<Integer>();
            var received = new LinkedBlockingQueue<Message>();
            broker.subscribe("t", received::add);
            WebSocket socket = HttpClient.newHttpClient()
                    .newWebSocketBuilder()
                    .subprotocols("mqtt")
                    .buildAsync(URI.create(broker.uri() + "?token=a%20b"), new WebSocket.Listener() {
                        @Override
                        public CompletionStage<?> onClose(WebSocket unused, int status, String reason) {
                            closed.complete(status);
                            return null;
                        }
                    })
                    .join();
            byte[] bytes =
                    new TestClient(null).encode(Hello.of("c").build(), Packets.publish(message("t", "m", 0), 0, false));
            for (int at = 0; at < bytes.length; at += 5) {
                socket.sendBinary(ByteBuffer.wrap(bytes, at, Math.min(5, bytes.length - at)), at % 2 == 0)
                        .join();
            }
            socket.sendBinary(ByteBuffer.allocate(0), true).join();
            assertThat(received.take().text()).isEqualTo("m");
            assertThat(logins.take().query()).isEqualTo(Map.of("token", List.of("a b")));
            socket.sendText("hello", true).join();
            assertThat(closed.join()).isEqualTo(1000);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aTrustedProxyNamesTheClientsAddress(int version) throws InterruptedException {
        try (var broker = start(Listener.tcp(0).authenticator(recording).trustedProxies(List.of("127.0.0.0/8")));
                var client = new TestClient(new SocketPipe(broker.port()))) {
            client.send(proxyHeader(version));
            client.connected(Hello.of("c")).ping();
            assertThat(logins.take().address()).hasToString("/192.0.2.7:4000");
        }
    }

    private static byte[] proxyHeader(int version) {
        return version == 1
                ? "PROXY TCP4 192.0.2.7 192.0.2.1 4000 1883\r\n".getBytes(UTF_8)
                : HexFormat.of().parseHex("0d0a0d0a000d0a515549540a2111000cc0000207c00002010fa0075b");
    }

    @Test
    void aHeaderFromAnyoneElseOrNoneFromAProxyEndsTheConnection() {
        try (var broker = Nightjar.builder()
                        .inMemory()
                        .listener(Listener.tcp(0).trustedProxies(List.of("192.0.2.1", "2001:db8::/32")))
                        .listener(Listener.tcp(0).trustedProxies(List.of("127.0.0.1")))
                        .start();
                var untrusted = new TestClient(new SocketPipe(broker.port()));
                var proxy =
                        new TestClient(new SocketPipe(broker.addresses().get(1).getPort()))) {
            untrusted.send(proxyHeader(1));
            untrusted.expectClosed();
            proxy.send(Hello.of("c").user("ann", "line\r\nbreak").build());
            proxy.expectClosed();
            TestClient.connect(broker.port(), Hello.of("direct")).disconnect();
        }
    }
}
