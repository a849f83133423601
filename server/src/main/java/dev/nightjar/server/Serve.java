package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Limit;
import io.netty.util.NetUtil;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the broker until the process is told to stop. */
@Command(name = "serve", description = "Run the broker.", sortOptions = false)
final class Serve implements Callable<Integer> {
    @Option(names = "--port", paramLabel = "N", description = "TCP port; 0 picks a free one. Default: 1883.")
    int port = 1883;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "Address to listen on. Default: 127.0.0.1.")
    String bind = "127.0.0.1";

    @Option(names = "--allow-anonymous", description = "Listen beyond loopback without authentication.")
    boolean allowAnonymous;

    @Mixin
    DataFolderOption data = new DataFolderOption();

    @Option(names = "--in-memory", description = "Store nothing: sessions and retained messages end with the process.")
    boolean inMemory;

    @Option(names = "--threads", paramLabel = "N", description = "Event loops. Default: one for each processor.")
    @Nullable
    Integer threads;

    @Option(
            names = "--store-bytes",
            paramLabel = "N",
            description = "Size at which the store is full. Default: the whole disk.")
    long storeBytes;

    @Option(
            names = "--queued-messages-per-session",
            paramLabel = "N",
            description = "Drop what exceeds this. Default: no cap.")
    long queuedMessages;

    @Override
    public Integer call() throws InterruptedException {
        NightjarBuilder builder = Nightjar.builder().port(port).bind(bind);
        if (allowAnonymous) {
            builder.allowAnonymous();
        }
        if (threads != null) {
            builder.threads(threads);
        }
        builder.limit(Limit.STORE_BYTES, storeBytes).limit(Limit.QUEUED_MESSAGES_PER_SESSION, queuedMessages);
        Nightjar broker = (inMemory ? builder.inMemory() : builder.dataDirectory(data.folder)).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(broker), "nightjar-stop"));
        System.out.println("Nightjar is listening on " + NetUtil.toSocketAddressString(broker.address())
                + ", with its state in " + (inMemory ? "memory" : data.folder.toAbsolutePath()));
        System.out.println(
                "Try: mosquitto_sub -h " + broker.uri().getHost() + " -p " + broker.port() + " -t 'demo/#' -v");
        Thread.currentThread().join();
        return 0;
    }

    private static void stop(Nightjar broker) {
        broker.close();
        Logging.flush();
        // Being told to stop is how a server ends, so the status is 0 rather than the signal's.
        Runtime.getRuntime().halt(0);
    }
}
