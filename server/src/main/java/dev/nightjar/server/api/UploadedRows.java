package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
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
import java.util.Locale;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Reads a table from a request: a JSON array or CSV with a header, as the body or as the file of a form. */
final class UploadedRows {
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
                .readerFor(JsonNode.class)
                .with(CsvSchema.emptySchema().withHeader())
                .withFeatures(
                        CsvParser.Feature.TRIM_SPACES,
                        CsvParser.Feature.SKIP_EMPTY_LINES,
                        CsvParser.Feature.EMPTY_STRING_AS_NULL);
        int number = 1;
        try (MappingIterator<JsonNode> rows = reader.readValues(text)) {
            for (; rows.hasNextValue(); number++) {
                action.accept(rows.nextValue(), "row " + number);
            }
        } catch (IOException e) {
            // The parser's message may quote a password.
            throw ApiError.badRequest("row " + number + " is not CSV in UTF-8, or has more values than the header");
        }
    }
}
