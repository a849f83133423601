package dev.nightjar.server.http;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** Collects the API's operations. Requests are matched against them in the order in which they were added. */
public final class Operations {
    private final List<Operation> all = new ArrayList<>();

    /** Adds an operation whose handler runs on the event loop, and completes later. */
    public void async(
            String method, String path, Permission permission, Function<Call, CompletableFuture<Reply>> handler) {
        all.add(new Operation(method, path, permission, handler));
    }

    /** Adds an operation whose handler runs on the event loop, and must not block. */
    public void instant(String method, String path, Permission permission, Function<Call, Reply> handler) {
        async(method, path, permission, call -> CompletableFuture.completedFuture(handler.apply(call)));
    }

    /** Adds an operation whose handler runs on a worker thread. */
    public void blocking(String method, String path, Permission permission, Function<Call, Reply> handler) {
        async(
                method,
                path,
                permission,
                call -> call.onWorker(
                        () -> permission == Permission.ADMINISTER ? AuditLog.run(call, handler) : handler.apply(call)));
    }

    /** Adds a viewer's GET, whose result is written as JSON. */
    public void view(String path, Function<Call, Object> handler) {
        blocking("GET", path, Permission.VIEW, call -> {
            Object result = handler.apply(call);
            call.rejectUnusedParameters();
            return Reply.json(200, result);
        });
    }

    /** Adds an administrator's operation that takes only these query parameters, and is answered with 204. */
    public void change(String method, String path, Consumer<Call> action, String... parameters) {
        blocking(method, path, Permission.ADMINISTER, call -> {
            call.allowOnly(parameters);
            action.accept(call);
            return Reply.empty(204);
        });
    }

    public List<Operation> toList() {
        return List.copyOf(all);
    }
}
