package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.api.Message;
import dev.nightjar.cluster.Peers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host names such as Docker Compose gives, which the broker's JVM finds in a hosts file. */
class UnderscoreTest {
    @TempDir
    Path folder;

    @Test
    void bridgesRoutesCallbacksAndCommandsReachSuchHosts() throws Exception {
        String hosts =
                "-Djdk.net.hosts.file=" + Files.writeString(folder.resolve("hosts"), "127.0.0.1 localhost web_app\n");
        try (var hook = new Hook();
                var service = new Service(request -> new Service.Answer(204, ""));
                var hub = Served.withHttp(folder, "ws_port = 0\n")) {
            var arrived = new LinkedBlockingQueue<Message>();
            hub.broker.subscribe("t", arrived::add);
            Files.writeString(
                    folder.resolve("edge.toml"),
                    ("port = 0\nin_memory = true\nauth_url = '" + service.url() + "'\n" + hook.route("filter = 't'")
                                    + "[[bridge]]\nname = 'b'\naddress = '" + hub.broker.uri()
                                    + "'\n[[bridge.topic]]\npattern = 't'")
                            .replace("127.0.0.1", "web_app"));
            try (var edge = Program.nightjar(folder, hosts, "serve", "-c", "edge.toml");
                    var pub = Program.nightjar(
                            folder,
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
                    var trace = Program.nightjar(
                            folder,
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
                assertThat(hook.next().headers().getFirst("Host")).startsWith("web_app:");
            }
        }
    }

    @Test
    void aClustersPeerIsRefusedWithTheReason() {
        assertThatThrownBy(() -> new Peers(List.of("a=node_a:7001"), null)).hasMessageContaining("underscore");
    }
}
