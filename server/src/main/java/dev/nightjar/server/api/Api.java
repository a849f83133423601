package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.http.Guard;
import dev.nightjar.server.http.Need;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.route.Route;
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
            Nightjar broker, List<Route> routes, @Nullable Cluster cluster, Guard guard) {
        Admin admin = broker.admin();
        var clients = new Clients(broker);
        var nodes = new Nodes(admin, cluster);
        var queues = new Queues(admin);
        return Stream.of(
                        Publishes.operations(),
                        List.of(RawPublishes.operation(), Asking.operation()),
                        new Health(broker).operations(),
                        clients.operations(),
                        queues.operations("/api/v5/clients/:clientid", call -> Optional.of(clients.find(call))),
                        queues.operations(
                                "/api/v5/bridges/:name", call -> admin.session(Admin.bridgeId(call.path("name")))),
                        queues.operations(
                                "/api/v5/routes/:name", call -> admin.session(Admin.feedId(call.path("name")))),
                        new PendingMessages(admin, clients).operations(),
                        DeadLetterLists.operations("/api/v5/bridges/:name", admin::deadLettersOfBridge),
                        DeadLetterLists.operations(
                                "/api/v5/routes/:name",
                                name -> routes.stream()
                                        .filter(route -> route.name().equals(name))
                                        .map(Route::deadLetters)
                                        .findFirst()),
                        new RetainedMessages(admin).operations(),
                        new Links(admin, routes).operations(),
                        new Traces(admin).operations(),
                        new Workbenches(broker).operations(),
                        SigningIn.operations(guard),
                        ConsoleFiles.operations(),
                        List.of(
                                SubscriptionList.operation(admin),
                                GrowingQueues.operation(admin),
                                Topics.operation(admin),
                                nodes.operation(),
                                new Prometheus(broker, routes, nodes).operation(),
                                Operation.instant(
                                        HttpMethod.GET,
                                        "/api/v5/openapi.json",
                                        Need.ANY_KEY,
                                        call -> Reply.resource("/dev/nightjar/server/api/openapi.json", Reply.JSON))))
                .flatMap(List::stream)
                .toList();
    }
}
