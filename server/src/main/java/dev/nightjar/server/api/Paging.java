package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.JsonRows;
import dev.nightjar.server.http.ApiError;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** The page of a list that a caller asks for. */
record Paging(Call call, long page, int limit) {
    private static final int MAX_LIMIT = 10_000;
    static final int MAX_BYTES = 16 << 20;

    static Paging of(Call call) {
        return new Paging(call, call.number("page", 1, Integer.MAX_VALUE, 1), limit(call));
    }

    static int limit(Call call) {
        return (int) call.number("limit", 1, MAX_LIMIT, 100);
    }

    long offset() {
        return (page - 1) * limit;
    }

    /** Takes the page from a whole list, counting on to its end if asked. */
    <T> ObjectNode cut(Stream<T> all, boolean counting, Function<List<T>, Stream<ObjectNode>> write) {
        var items = new ArrayList<T>();
        long seen = 0;
        for (Iterator<T> rest = all.iterator(); (counting || items.size() <= limit) && rest.hasNext(); seen++) {
            T item = rest.next();
            if (seen >= offset() && items.size() <= limit) {
                items.add(item);
            }
        }
        ObjectNode json = wrap(write.apply(items));
        return counting ? counted(json, seen) : json;
    }

    /** Takes the page from a list that begins with it. */
    ObjectNode wrap(Stream<ObjectNode> fromHere) {
        JsonRows rows = call.rows();
        Iterator<ObjectNode> items = fromHere.iterator();
        while (rows.array().size() < limit && items.hasNext()) {
            if (!rows.tryAdd(items.next(), MAX_BYTES)) {
                throw ApiError.badRequest("the page would exceed 16 MiB, or what this heap allows; a limit of "
                        + rows.array().size() + " fits");
            }
        }
        ObjectNode json = Json.object().set("data", rows.array());
        json.putObject("meta").put("page", page).put("limit", limit).put("hasnext", items.hasNext());
        return json;
    }

    static ObjectNode counted(ObjectNode json, long count) {
        json.withObjectProperty("meta").put("count", count);
        return json;
    }
}
