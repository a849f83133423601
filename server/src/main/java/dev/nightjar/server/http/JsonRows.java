package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A JSON array whose memory is reserved as it grows. Each row is serialized at once, so that its size is known. */
public final class JsonRows {
    /** The rows, the buffer that they are written to, and the response that is copied from it. */
    private static final int COPIES = 3;

    @JsonValue
    private final List<RawValue> rows = new ArrayList<>();

    private final MemoryLease memory;
    private long bytes;

    JsonRows(MemoryLease memory) {
        this.memory = memory;
    }

    /** Adds a row, unless the array would exceed a size or could never fit into memory. */
    public boolean tryAdd(Object row, long maxBytes) {
        byte[] text = Json.bytes(row);
        boolean fits = bytes + text.length <= Math.min(maxBytes, memory.maxListBytes());
        if (fits) {
            memory.add((long) COPIES * text.length);
            bytes += text.length;
            rows.add(new RawValue(new String(text, UTF_8)));
        }
        return fits;
    }

    /** Adds all rows, or throws. */
    public JsonRows addAll(Stream<?> all) {
        if (!all.allMatch(row -> tryAdd(row, Long.MAX_VALUE))) {
            throw ApiError.unavailable(
                    "the response would exceed " + memory.maxListBytes() + " bytes, which is too much for this heap");
        }
        return this;
    }

    public int size() {
        return rows.size();
    }
}
