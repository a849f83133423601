package dev.nightjar.server.http;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Limit;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServer;
import java.net.URI;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Supplier;

/** Serves operations on threads of its own, so that a large body never delays MQTT. */
public final class HttpService implements AutoCloseable {
    /** A worker may hold a few copies of the largest message, so a small heap gets fewer workers. */
    private static final int WORKERS = Math.clamp(Runtime.getRuntime().maxMemory() / (128 << 20), 2, 8);

    private final HttpVerticle.Shared shared;
    private final Vertx vertx;
    private final List<HttpVerticle> loops = new CopyOnWriteArrayList<>();

    public HttpService(HttpConfig config, List<Operation> operations, ApiAuth auth, Nightjar broker) {
        var budget = new HttpBudget(
                broker.limit(Limit.PACKET_BYTES), Runtime.getRuntime().maxMemory());
        shared = new HttpVerticle.Shared(
                config, operations, auth, budget, new AtomicInteger(), loop -> broker.sender("http_api", loop));
        int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(threads)
                .setWorkerPoolSize(WORKERS)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false)));

        Supplier<HttpVerticle> newLoop = () -> {
            var loop = new HttpVerticle(shared);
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

    public List<Operation> operations() {
        return shared.operations();
    }

    /** Returns a link that logs in to the console once, if there is an administrator's key. */
    public Optional<String> oneTimeLink() {
        return shared.auth().oneTimeCode().map(code -> addresses().getFirst() + "/#code=" + code);
    }

    /** Returns where each listener is bound, such as {@code http://127.0.0.1:18083}. */
    public List<URI> addresses() {
        var addresses = new ArrayList<URI>();
        forEachListener((listener, server) -> addresses.add(listener.uri(server.actualPort())));
        return addresses;
    }

    /** Applies certificates that have been reloaded. */
    public void renewCertificates() {
        forEachListener((listener, server) -> {
            if (listener.keys() != null) {
                server.updateSSLOptions(listener.options().getSslOptions(), true)
                        .await();
            }
        });
    }

    private void forEachListener(BiConsumer<HttpListener, HttpServer> action) {
        Iterator<HttpServer> servers = loops.getFirst().servers.iterator();
        shared.config().listeners().forEach(listener -> action.accept(listener, servers.next()));
    }

    @Override
    public void close() {
        vertx.close().await();
    }
}
