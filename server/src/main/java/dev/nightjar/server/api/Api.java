package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import dev.nightjar.connectors.Route;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists every operation. A test holds {@code openapi.json} to this list. */
public final class Api {
    private Api() {}

    /** Paths are tried in order, so the busiest come first. */
    public static List<Operation> operations(
            Nightjar broker, List<Route> routes, @Nullable Cluster cluster, ApiAuth auth) {
        Admin admin = broker.admin();
        var clients = new ClientApi(broker);
        var nodes = new Nodes(admin, cluster);
        var queues = new QueueApi(admin);
        return Stream.of(
                        PublishApi.operations(),
                        List.of(RawPublishApi.operation(), RequestApi.operation()),
                        new StatusApi(broker).operations(),
                        clients.operations(),
                        queues.operations("/api/v5/clients/:clientid", call -> Optional.of(clients.find(call))),
                        queues.operations(
                                "/api/v5/bridges/:name", call -> admin.session(Admin.bridgeId(call.path("name")))),
                        queues.operations(
                                "/api/v5/routes/:name", call -> admin.session(Admin.feedId(call.path("name")))),
                        new PendingMessageApi(admin, clients).operations(),
                        DeadLetterApi.operations("/api/v5/bridges/:name", admin::deadLettersOfBridge),
                        DeadLetterApi.operations(
                                "/api/v5/routes/:name",
                                name -> routes.stream()
                                        .filter(route -> route.name().equals(name))
                                        .map(Route::deadLetters)
                                        .findFirst()),
                        new RetainedApi(admin).operations(),
                        new Links(admin, routes).operations(),
                        new TraceApi(admin).operations(),
                        new WorkbenchApi(broker).operations(),
                        LoginApi.operations(auth),
                        ConsoleFiles.operations(),
                        List.of(
                                SubscriptionApi.operation(admin),
                                GrowingQueues.operation(admin),
                                Topics.operation(admin),
                                nodes.operation(),
                                new PrometheusMetrics(broker, routes, nodes).operation(),
                                Operation.instant(
                                        HttpMethod.GET,
                                        "/api/v5/openapi.json",
                                        Permission.ANY_KEY,
                                        call -> Reply.resource("/dev/nightjar/server/api/openapi.json", Reply.JSON))))
                .flatMap(List::stream)
                .toList();
    }
}
