package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonRows;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page of a list that a caller asks for. */
record Paging(Call call, long page, int limit) {
    private static final int MAX_LIMIT = 10_000;
    static final int MAX_BYTES = 16 << 20;

    record Page(JsonRows data, Meta meta) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Meta(
            long page, int limit, boolean hasnext, @Nullable Long count) {}

    static Paging of(Call call) {
        return new Paging(call, call.number("page", 1, Integer.MAX_VALUE, 1), limit(call));
    }

    static int limit(Call call) {
        return (int) call.number("limit", 1, MAX_LIMIT, 100);
    }

    long offset() {
        return (page - 1) * limit;
    }

    /** Takes the page from a whole list. Counting reads the list to its end. */
    <T> Page cut(Stream<T> all, boolean counting, Function<List<T>, Stream<?>> toJson) {
        var items = new ArrayList<T>();
        long seen = 0;
        for (Iterator<T> rest = all.iterator(); (counting || items.size() <= limit) && rest.hasNext(); seen++) {
            T item = rest.next();
            if (seen >= offset() && items.size() <= limit) {
                items.add(item);
            }
        }
        return page(toJson.apply(items), counting ? seen : null);
    }

    /** Takes the page from a list whose earlier pages have been skipped. The count is null if it is not known. */
    Page page(Stream<?> fromOffset, @Nullable Long count) {
        JsonRows rows = call.rows();
        Iterator<?> items = fromOffset.iterator();
        while (rows.size() < limit && items.hasNext()) {
            if (!rows.tryAdd(items.next(), MAX_BYTES)) {
                throw ApiError.badRequest(
                        "the page would exceed 16 MiB, or what this heap allows; a limit of " + rows.size() + " fits");
            }
        }
        return new Page(rows, new Meta(page, limit, items.hasNext(), count));
    }
}
