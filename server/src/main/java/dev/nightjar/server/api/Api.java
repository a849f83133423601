package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.cluster.Cluster;
import dev.nightjar.server.config.JsonSettings;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.routes.Routes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Assembles the HTTP API. A test checks {@code openapi.json} against its operations. */
public final class Api {
    private static final String OPENAPI = "/dev/nightjar/server/api/openapi.json";

    private Api() {}

    /** Paths are tried in order, so the busiest come first. */
    public static List<Operation> operations(
            Nightjar broker,
            Routes routes,
            @Nullable Cluster cluster,
            ApiAuth auth,
            JsonSettings settings,
            int passwordIterations) {
        Admin admin = broker.admin();
        var api = new Operations();
        var clients = new ClientApi(broker);
        var status = new StatusApi(broker, cluster);
        PublishApi.addTo(api);
        RawPublishApi.addTo(api);
        RequestApi.addTo(api);
        status.addTo(api);
        clients.addTo(api);
        new QueueApi(admin, clients).addTo(api);
        new PendingMessageApi(admin, clients).addTo(api);
        new DeadLetterApi(admin, routes).addTo(api);
        new UserApi(admin.users(), passwordIterations).addTo(api);
        new UserImportApi(admin.users(), passwordIterations).addTo(api);
        new RuleApi(admin).addTo(api);
        new BanApi(admin.bans()).addTo(api);
        new DefinitionApi(new BridgeResource(admin, settings)).addTo(api);
        new DefinitionApi(new RouteResource(admin.definitions(), routes, settings)).addTo(api);
        new RetainedApi(admin).addTo(api);
        new TraceApi(admin).addTo(api);
        new WorkbenchApi(broker).addTo(api);
        new SubscriptionApi(admin).addTo(api);
        new TopicApi(admin).addTo(api);
        new PrometheusMetrics(broker, routes, status::nodes).addTo(api);
        new LoginApi(auth).addTo(api);
        ConsoleFiles.addTo(api);
        api.instant("GET", "/api/v5/openapi.json", Permission.ANY_KEY, call -> Reply.resource(OPENAPI, Reply.JSON));
        return api.toList();
    }
}
