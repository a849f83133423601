package dev.nightjar.server.http;

import dev.nightjar.api.Sender;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

/** Serves operations on threads of its own, so that a large body never delays MQTT. */
public final class HttpService implements AutoCloseable {
    /** A worker may have a few copies of the largest message in hand, so a small heap has fewer. */
    private static final int WORKERS =
            (int) Math.max(2, Math.min(8, Runtime.getRuntime().maxMemory() / (128 << 20)));

    /**
     * What to serve, and where.
     *
     * @param senders makes one thread's way into the broker, given that thread
     */
    public record Plan(
            List<HttpListener> doors,
            long maxConnections,
            List<Operation> operations,
            ApiAuth auth,
            HttpBudget budget,
            Function<Executor, Sender> senders) {}

    private final Plan plan;
    private final Vertx vertx;
    private final List<HttpVerticle> loops = new CopyOnWriteArrayList<>();

    public HttpService(Plan plan) {
        this.plan = plan;
        int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(threads)
                .setWorkerPoolSize(WORKERS)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));
        var connections = new AtomicInteger();
        Supplier<HttpVerticle> newLoop = () -> {
            var loop = new HttpVerticle(plan, connections);
            loops.add(loop);
            return loop;
        };
        try {
            vertx.deployVerticle(newLoop, new DeploymentOptions().setInstances(threads))
                    .await();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    public Plan plan() {
        return plan;
    }

    /** Returns the port that each door got. */
    public List<Integer> ports() {
        return loops.get(0).servers.stream().map(server -> server.actualPort()).toList();
    }

    /** Takes up certificates that have been reloaded. */
    public void renewCertificates() {
        for (int i = 0; i < plan.doors().size(); i++) {
            HttpListener listener = plan.doors().get(i);
            if (listener.keys() != null) {
                loops.get(0)
                        .servers
                        .get(i)
                        .updateSSLOptions(listener.options().getSslOptions(), true)
                        .await();
            }
        }
    }

    @Override
    public void close() {
        vertx.close().await();
    }
}
