package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.NightjarBuilder;
import io.netty.util.NetUtil;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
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

    @Option(names = "--data-dir", paramLabel = "DIR", description = "Folder for the stored state.")
    @Nullable
    Path dataDirectory;

    @Option(names = "--in-memory", description = "Store nothing: sessions and retained messages end with the process.")
    boolean inMemory;

    @Option(names = "--threads", paramLabel = "N", description = "Event loops. Default: one for each processor.")
    @Nullable
    Integer threads;

    @Override
    public Integer call() throws InterruptedException {
        NightjarBuilder builder = Nightjar.builder().port(port).bind(bind);
        if (allowAnonymous) {
            builder.allowAnonymous();
        }
        if (threads != null) {
            builder.threads(threads);
        }
        Nightjar broker = builder.inMemory().start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(broker), "nightjar-stop"));
        System.out.println("Nightjar is listening on " + NetUtil.toSocketAddressString(broker.address())
                + ", with its state in memory");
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
