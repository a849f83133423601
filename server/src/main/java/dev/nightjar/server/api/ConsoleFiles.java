package dev.nightjar.server.api;

import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.util.Map;

/** The console's pages and scripts, from the jar. They hold no data, so they need no key. */
final class ConsoleFiles {
    private static final String HTML = "text/html; charset=utf-8";
    private static final String ROOT = "/dev/nightjar/server/console/";
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final Map<String, String> WEBJARS =
            Map.of("uplot.js", UPLOT + "uPlot.esm.js", "uplot.css", UPLOT + "uPlot.min.css");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript; charset=utf-8", "css", "text/css; charset=utf-8", "svg", "image/svg+xml");

    private ConsoleFiles() {}

    static void addTo(Operations api) {
        api.blocking("GET", "/", Permission.NOTHING, call -> Reply.resource(ROOT + "index.html", HTML));
        api.blocking("GET", "/console/:file", Permission.NOTHING, call -> file(call.path("file")));
    }

    private static Reply file(String name) {
        String resource = WEBJARS.getOrDefault(name, ROOT + name);
        String type = TYPES.get(name.replaceFirst("^[a-z-]+\\.", ""));
        if (type == null || ConsoleFiles.class.getResource(resource) == null) {
            throw ApiError.notFound("the console has no such file");
        }
        return Reply.resource(resource, type);
    }
}
