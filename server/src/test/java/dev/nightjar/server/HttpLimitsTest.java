package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The API's limits at their last allowed value, and one past it. */
class HttpLimitsTest {
    @TempDir
    Path directory;

    private TestServer server;
    private ApiClient http;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.withHttp(directory, "");
        http = server.http("root");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({"100000, 202", "100001, 400"})
    void messagesInABulk(int count, int status) throws Exception {
        String body =
                Collections.nCopies(count, "{\"topic\":\"t\",\"payload\":\"\"}").toString();
        assertThat(status("POST /api/v5/publish/bulk", "Content-Type: application/json\r\n", body))
                .isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"32700, 200", "32800, 414"})
    void requestLine(int bytes, int status) throws Exception {
        assertThat(status("GET /api/v5/clients?clientid=" + "x".repeat(bytes), "", ""))
                .isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"32600, 200", "32800, 431"})
    void headers(int bytes, int status) throws Exception {
        assertThat(status("GET /api/v5/clients", "Padding: " + "x".repeat(bytes) + "\r\n", ""))
                .isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"10000, 200", "10001, 400"})
    void rowsInAPage(int limit, int status) {
        assertThat(http.get("clients?limit=" + limit).status()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"seconds, 3600", "max_events, 10000"})
    void traces(String field, int max) {
        assertThat(http.post("traces", "{'topic':'#','" + field + "':" + max + "}")
                        .status())
                .isLessThan(300);
        assertThat(http.post("traces", "{'topic':'#','" + field + "':" + (max + 1) + "}")
                        .text())
                .contains("BAD_REQUEST", field);
    }

    @ParameterizedTest
    @CsvSource({"timeout_ms, 600000", "max_replies, 100000"})
    void requests(String field, int max) {
        String start = "{'topic':'nobody','payload':'','" + field + "':";
        assertThat(http.post("request", start + max + "}").status()).isEqualTo(503);
        assertThat(http.post("request", start + (max + 1) + "}").text()).contains("BAD_REQUEST", field);
    }

    @ParameterizedTest
    @CsvSource({"16, must be", "17, nesting depth"})
    void levelsOfJson(int levels, String complaint) {
        assertThat(http.post("publish/bulk", "[".repeat(levels) + "]".repeat(levels))
                        .text())
                .contains(complaint);
    }

    @ParameterizedTest
    @CsvSource({"2000000, must be", "2000001, Token count"})
    void tokensOfJson(int tokens, String complaint) {
        assertThat(http.post("publish", Collections.nCopies(tokens - 2, 0).toString())
                        .text())
                .contains(complaint);
    }

    @Test
    void connections() throws IOException {
        server.close();
        server = TestServer.withHttp(directory, "http_max_connections = 1\n");
        try (Socket first = open()) {
            assertThat(status(first, "GET /health/live", "", "")).isEqualTo(200);
            try (Socket second = open()) {
                assertThatThrownBy(() -> status(second, "GET /api/v5/clients", "", ""))
                        .isInstanceOf(IOException.class);
            }
        }
    }

    private Socket open() throws IOException {
        return new Socket(InetAddress.getLoopbackAddress(), server.httpAddress().getPort());
    }

    private int status(String line, String headers, String body) throws IOException {
        try (Socket socket = open()) {
            return status(socket, line, headers, body);
        }
    }

    private static int status(Socket socket, String line, String headers, String body) throws IOException {
        String request =
                "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer root-secret\r\nContent-Length: %d\r\n%s\r\n%s"
                        .formatted(line, body.length(), headers, body);
        socket.getOutputStream().write(request.getBytes(UTF_8));
        byte[] start = new byte[12];
        new DataInputStream(socket.getInputStream()).readFully(start);
        return Integer.parseInt(new String(start, UTF_8).substring(9));
    }
}
