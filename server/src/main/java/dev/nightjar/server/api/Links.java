package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;
import dev.nightjar.connectors.Route;
import java.util.List;

/** The state of bridges and routes. */
final class Links {
    private final Admin admin;
    private final List<Route> routes;

    Links(Admin admin, List<Route> routes) {
        this.admin = admin;
        this.routes = routes;
    }

    List<Operation> operations() {
        return List.of(
                Operation.view(
                        "/api/v5/bridges",
                        call -> Json.array(admin.bridges().stream().map(Links::write))),
                Operation.view(
                        "/api/v5/routes", call -> Json.array(routes.stream().map(route -> write(route.status())))));
    }

    private static ObjectNode write(BridgeInfo bridge) {
        return Json.object()
                .put("name", bridge.name())
                .put("address", bridge.address())
                .put("connected", bridge.connected())
                .put("problem", bridge.problem())
                .put("queued", bridge.queued())
                .put("dead_letters", bridge.deadLetters());
    }

    private static ObjectNode write(Route.Status route) {
        ObjectNode json = Json.object()
                .put("name", route.name())
                .put("address", route.address())
                .put("state", route.problem() == null ? "running" : "waiting")
                .put("problem", route.problem())
                .put("queued", route.queued())
                .put("delivered", route.delivered())
                .put("dead_letters", route.deadLetters())
                .put("failed_attempts", route.failedAttempts());
        route.filters().forEach(json.putArray("filters")::add);
        return json;
    }
}
