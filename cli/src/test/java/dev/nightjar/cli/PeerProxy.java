package dev.nightjar.cli;

import dev.nightjar.testing.Eventually;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The network between nodes. Each node resolves the others' names to a loopback address of its own, where a proxy waits. */
final class PeerProxy implements AutoCloseable {
    /** The peer port of the node whose traffic is blocked, or 0. */
    volatile int isolated;

    private final List<ServerSocket> proxies = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    /** Makes the nodes dial each other through here. */
    void wire(List<NodeProcess> nodes, Path directory) throws IOException {
        for (NodeProcess node : nodes) {
            String address = "127.0.1." + (1 + nodes.indexOf(node));
            var hosts = new ArrayList<>(List.of("127.0.0.1 localhost " + node.name));
            for (NodeProcess other : nodes) {
                if (other != node) {
                    hosts.add(address + " " + other.name);
                    listen(address, node.peerPort, other.peerPort);
                }
            }
            node.host = node.name;
            node.jvmOptions.add("-Djdk.net.hosts.file=" + Files.write(directory.resolve(node.name + ".hosts"), hosts));
        }
    }

    @SuppressWarnings("AddressSelection") // It is a literal.
    private void listen(String address, int from, int to) throws IOException {
        var proxy = new ServerSocket(to, 50, InetAddress.getByName(address));
        proxies.add(proxy);
        attempt(() -> {
            while (true) {
                Socket caller = proxy.accept();
                attempt(() -> {
                    try (caller;
                            var called = new Socket(InetAddress.getLoopbackAddress(), to)) {
                        attempt(() -> carry(caller, called, from, to));
                        carry(called, caller, from, to);
                    }
                });
            }
        });
    }

    private void carry(Socket source, Socket target, int from, int to) throws Exception {
        try (target) {
            target.setTcpNoDelay(true);
            byte[] buffer = new byte[64 << 10];
            for (int count; (count = source.getInputStream().read(buffer)) >= 0; ) {
                while (isolated == from || isolated == to) {
                    Thread.sleep(20);
                }
                target.getOutputStream().write(buffer, 0, count);
            }
        }
    }

    /** Nodes die all the time here, and their connections with them. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void attempt(Eventually.Check work) {
        threads.submit(() -> {
            work.run();
            return null;
        });
    }

    @Override
    public void close() throws IOException {
        for (ServerSocket proxy : proxies) {
            proxy.close();
        }
        threads.shutdownNow();
    }
}
