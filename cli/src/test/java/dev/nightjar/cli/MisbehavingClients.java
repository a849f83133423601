package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Clients that behave as badly as real ones do. Each method cleans up after itself. */
final class MisbehavingClients {
    private static final int MAX_PACKET_BYTES = 16 << 20;

    private final int port;

    MisbehavingClients(int port) {
        this.port = port;
    }

    /** Connects with wills and subscriptions, takes each session over, and vanishes. */
    void reconnect(int clients, int times) {
        var open = new ArrayList<TestClient>();
        for (int i = 0; i < clients * times; i++) {
            String id = "storm" + i % clients;
            Hello hello = i % 2 == 0 ? Hello.durable(id).expiry(2) : Hello.of(id);
            open.add(TestClient.connect(port, hello.will(Packets.message("wills/" + id, "gone", 1), 0))
                    .subscribe("storm/" + id + "/#", 1));
        }
        open.forEach(TestClient::close);
    }

    /** Subscribes and never reads, while something else happens. */
    void stall(int clients, String filter, Eventually.Check meanwhile) throws Exception {
        List<TestClient> open = IntStream.range(0, clients)
                .mapToObj(i -> TestClient.connect(port, Hello.of("stalled" + i)).subscribe(filter, i % 2))
                .toList();
        meanwhile.run();
        open.forEach(TestClient::close);
    }

    /** Begins a largest packet on each connection. One in a hundred gets half way. */
    void halfSend(int clients) {
        byte[] header = {0x30, (byte) 0xF0, (byte) 0xFF, (byte) 0xFF, 0x07, 0, 1, 't', 0};
        var open = new ArrayList<SocketPipe>();
        for (int i = 0; i < clients; i++) {
            var pipe = new SocketPipe(port);
            open.add(pipe);
            assertThat(new TestClient(pipe).connect(Hello.of("half" + i))).isZero();
            try {
                pipe.write(Arrays.copyOf(header, i % 100 == 0 ? MAX_PACKET_BYTES / 2 : 64 << 10));
            } catch (UncheckedIOException evicted) {
                pipe.close();
            }
        }
        open.forEach(SocketPipe::close);
    }

    /** Holds silent sockets open, while something else happens. */
    void holdIdleSockets(int sockets, Eventually.Check meanwhile) throws Exception {
        var open = new ArrayList<SocketChannel>();
        try {
            for (int i = 0; i < sockets; i++) {
                SocketChannel socket = SocketChannel.open();
                open.add(socket);
                socket.configureBlocking(false);
                socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            }
            meanwhile.run();
        } finally {
            for (SocketChannel socket : open) {
                socket.close();
            }
        }
    }
}
