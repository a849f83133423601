package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Reply;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.multipart.DefaultHttpDataFactory;
import io.netty.handler.codec.http.multipart.FileUpload;
import io.netty.handler.codec.http.multipart.HttpPostMultipartRequestDecoder;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Reads a table of users from a request: a JSON array or CSV with a header, as the body or as the file of a form. */
final class UploadedRows {
    private static final String NAME_COLUMN = "user_id";

    private UploadedRows() {}

    /** Passes on each row as an object, with its place for error messages. */
    static void forEach(Call call, BiConsumer<JsonNode, String> action) {
        String type = Objects.requireNonNullElse(call.header("content-type"), "");
        switch (type.replaceFirst(";.*", "").strip().toLowerCase(Locale.ROOT)) {
            case "text/csv" -> readCsv(call.body(), action);
            case "multipart/form-data" -> readForm(call, type, action);
            case Reply.JSON -> readJson(call.json(), action);
            default ->
                throw new ApiError(
                        415,
                        "UNSUPPORTED_MEDIA_TYPE",
                        "the Content-Type must be application/json, text/csv or multipart/form-data");
        }
    }

    private static void readForm(Call call, String type, BiConsumer<JsonNode, String> action) {
        call.reserve(3L * call.body().length);
        var request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1, HttpMethod.POST, "/", Unpooled.wrappedBuffer(call.body()));
        request.headers().set("content-type", type);
        try {
            var form = new HttpPostMultipartRequestDecoder(new DefaultHttpDataFactory(false), request);
            try {
                if (form.getBodyHttpDatas().size() != 1
                        || !(form.getBodyHttpDatas().getFirst() instanceof FileUpload file)) {
                    throw ApiError.badRequest("the form must have one file, and nothing else");
                }
                if (file.getFilename().toLowerCase(Locale.ROOT).endsWith(".json")) {
                    readJson(Json.parse(file.get(), "the file", call::reserve), action);
                } else {
                    readCsv(file.get(), action);
                }
            } finally {
                form.destroy();
            }
        } catch (DecoderException | IOException e) {
            throw ApiError.badRequest("the body is not a valid form");
        }
    }

    private static void readJson(JsonNode rows, BiConsumer<JsonNode, String> action) {
        if (!rows.isArray()) {
            throw ApiError.badRequest("the JSON must be an array of objects");
        }
        for (int i = 0; i < rows.size(); i++) {
            action.accept(rows.get(i), "[" + i + "]");
        }
    }

    private static void readCsv(byte[] text, BiConsumer<JsonNode, String> action) {
        ObjectReader reader = new CsvMapper()
                .readerForListOf(String.class)
                .withFeatures(CsvParser.Feature.WRAP_AS_ARRAY, CsvParser.Feature.TRIM_SPACES);
        String decoded = Encodings.utf8(text)
                .orElseThrow(() -> ApiError.badRequest("the file is not UTF-8 text; save it as CSV in UTF-8"));
        List<String> header = null;
        int line = 1;
        try (MappingIterator<List<String>> rows = reader.readValues(decoded.replaceFirst("^\\uFEFF", ""))) {
            for (; rows.hasNextValue(); line++) {
                List<String> values = rows.nextValue();
                if (values.stream().allMatch(String::isEmpty)) {
                    continue;
                }
                if (header == null) {
                    header = checkHeader(values);
                } else {
                    action.accept(toObject(header, values, "line " + line), "line " + line);
                }
            }
        } catch (IOException e) {
            // The parser's message may quote a password.
            throw ApiError.badRequest("line " + line + " has a quotation mark that is out of place or not closed");
        }
    }

    private static List<String> checkHeader(List<String> names) {
        if (!names.contains(NAME_COLUMN)) {
            throw ApiError.badRequest(
                    "the first line must name the columns, such as " + NAME_COLUMN + ", with commas between them");
        }
        return names;
    }

    /** Spreadsheets add empty columns, and write booleans in capitals. */
    private static JsonNode toObject(List<String> header, List<String> values, String place) {
        ObjectNode row = JsonNodeFactory.instance.objectNode();
        for (int i = 0; i < values.size(); i++) {
            String value = values.get(i);
            if (value.isEmpty()) {
                continue;
            }
            if (i >= header.size() || row.has(header.get(i))) {
                throw ApiError.badRequest(place + " has a value without a column of its own");
            }
            row.put(header.get(i), header.get(i).startsWith("is_") ? value.toLowerCase(Locale.ROOT) : value);
        }
        return row;
    }
}
