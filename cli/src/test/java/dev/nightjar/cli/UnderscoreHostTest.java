package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.Message;
import dev.nightjar.cluster.Peers;
import dev.nightjar.server.testing.MockHttpService;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.server.testing.TestServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host names such as Docker Compose gives, which the broker's JVM finds in a hosts file. */
class UnderscoreHostTest {
    @TempDir
    Path directory;

    @Test
    void bridgesRoutesAuthServicesAndCommandsReachSuchHosts() throws Exception {
        String hosts = "-Djdk.net.hosts.file="
                + Files.writeString(directory.resolve("hosts"), "127.0.0.1 localhost web_app\n");
        try (var webhook = new MockWebhook();
                var service = new MockHttpService(request -> new MockHttpService.Response(204, ""));
                var hub = TestServer.withHttp(directory, "ws_port = 0\n")) {
            var arrived = new LinkedBlockingQueue<Message>();
            hub.broker.subscribe("t", arrived::add);
            Files.writeString(
                    directory.resolve("edge.toml"),
                    ("port = 0\nin_memory = true\nauth_url = '" + service.url() + "'\n" + webhook.route("filter = 't'")
                                    + "[[bridge]]\nname = 'b'\naddress = '" + hub.broker.uri()
                                    + "'\n[[bridge.topic]]\npattern = 't'")
                            .replace("127.0.0.1", "web_app"));
            try (var edge = NightjarCommand.start(directory, hosts, "serve", "-c", "edge.toml");
                    var pub = NightjarCommand.start(
                            directory,
                            hosts,
                            "pub",
                            "-h",
                            "web_app",
                            "-p",
                            "" + edge.port(),
                            "-u",
                            "ann",
                            "-t",
                            "t",
                            "-m",
                            "m",
                            "-q",
                            "1");
                    var trace = NightjarCommand.start(
                            directory,
                            hosts,
                            "trace",
                            "-t",
                            "t",
                            "--seconds",
                            "1",
                            "--api-keys-file",
                            "keys",
                            "--url",
                            "http://web_app:" + hub.httpAddress().getPort())) {
                assertThat(List.of(pub.status(), trace.status()))
                        .as("%s %s", pub.errors(), trace.errors())
                        .containsOnly(0);
                assertThat(arrived.take().text()).isEqualTo("m");
                assertThat(webhook.next().headers().getFirst("Host")).startsWith("web_app:");
            }
        }
    }

    @Test
    void aClustersPeerIsRefusedWithTheReason() {
        assertThatThrownBy(() -> new Peers(List.of("a=node_a:7001"), null)).hasMessageContaining("underscore");
    }
}
