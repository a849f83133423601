package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.stream.Stream;

/** A JSON array that is charged to its call. Rows are kept as text, which takes a fraction of what their trees would. */
public final class JsonRows {
    /** The rows, the buffer that they are written to, and the answer that is copied from it. */
    private static final int COPIES = 3;

    private final ArrayNode array = Json.array();
    private final MemoryLease memory;
    private long bytes;

    JsonRows(MemoryLease memory) {
        this.memory = memory;
    }

    /** Adds a row, unless the list would exceed a size or could never fit into memory. */
    public boolean tryAdd(JsonNode row, long maxBytes) {
        byte[] text = Json.bytes(row);
        boolean fits = bytes + text.length <= Math.min(maxBytes, memory.budget.maxListBytes());
        if (fits) {
            memory.add((long) COPIES * text.length);
            bytes += text.length;
            array.addRawValue(new RawValue(new String(text, UTF_8)));
        }
        return fits;
    }

    /** Adds all rows, or throws. */
    public ArrayNode addAll(Stream<? extends JsonNode> rows) {
        rows.forEachOrdered(row -> {
            if (!tryAdd(row, Long.MAX_VALUE)) {
                throw ApiError.unavailable("the answer would exceed " + memory.budget.maxListBytes()
                        + " bytes, which is too much for this heap");
            }
        });
        return array;
    }

    public ArrayNode array() {
        return array;
    }
}
