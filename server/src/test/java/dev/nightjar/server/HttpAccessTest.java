package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.server.tls.ClientTls;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpAccessTest {
    @TempDir
    Path directory;

    @Test
    void theDocumentNamesExactlyTheOperationsAndEachRefusesWhomItSays() throws IOException {
        try (var server = TestServer.withHttp(directory, "")) {
            var documented = new ArrayList<String>();
            ApiClient.DOCUMENT
                    .get("paths")
                    .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> documented.add(
                            method + " " + path + " " + operation.get("x-needs").asText())));
            List<Operation> operations = server.running.http().orElseThrow().operations().stream()
                    .filter(operation -> !operation.path().matches("/|/console/.*"))
                    .toList();
            assertThat(operations)
                    .map(operation -> operation.method().toLowerCase(Locale.ROOT) + " "
                            + operation.path().replaceAll(":(\\w+)", "{$1}") + " "
                            + operation.permission().name().toLowerCase(Locale.ROOT))
                    .containsExactlyInAnyOrderElementsOf(documented);
            assertThat(server.http("reader").get("openapi.json").json()).isEqualTo(ApiClient.DOCUMENT);

            for (Operation operation : operations) {
                Function<ApiClient, Integer> status =
                        http -> http.send(operation.method(), operation.path(), new byte[0])
                                .join()
                                .status();
                Permission permission = operation.permission();
                boolean open = permission == Permission.NOTHING;
                assertThat(status.apply(new ApiClient(server.httpAddress(), null)) == 401)
                        .as("%s", operation)
                        .isEqualTo(!open);
                assertThat(status.apply(server.http("reader")) == 403)
                        .isEqualTo(permission == Permission.PUBLISH || permission == Permission.ADMINISTER);
                assertThat(status.apply(server.http("writer")) == 403)
                        .isEqualTo(permission == Permission.VIEW || permission == Permission.ADMINISTER);
                assertThat(status.apply(server.http("root"))).isNotIn(401, 403, 500);
            }
        }
    }

    @Test
    void theFirstStartWritesAPrivateAdministratorKeyAndLaterOnesKeepIt() throws IOException {
        String toml = "http_port = 0\ndata_dir = \"data\"\n";
        new TestServer(directory, toml).close();
        Path file = directory.resolve("data/api-keys");
        String line = Files.readString(file).strip();
        assertThat(line).matches("admin:[0-9a-f]{40}:administrator");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        try (var server = new TestServer(directory, toml)) {
            String pair = line.substring(0, line.lastIndexOf(':'));
            for (String header : List.of(ApiClient.basic(pair), "Bearer " + pair, "bearer " + pair.substring(6))) {
                assertThat(new ApiClient(server.httpAddress(), header)
                                .get("clients")
                                .status())
                        .isEqualTo(200);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "Basic !!!, AUTHORIZATION_HEADER_ERROR",
        "Digest x, AUTHORIZATION_HEADER_ERROR",
        "Basic cm9vdDp3cm9uZw==, BAD_API_KEY_OR_SECRET",
        "Basic cm9vdC1zZWNyZXQ=, BAD_API_KEY_OR_SECRET",
        "Bearer root, BAD_API_KEY_OR_SECRET"
    })
    void aBadLoginIsChallenged(String header, String code) throws IOException {
        try (var server = TestServer.withHttp(directory, "")) {
            ApiClient.Response answer = new ApiClient(server.httpAddress(), header).get("clients");
            assertThat(answer.status()).isEqualTo(401);
            assertThat(answer.json().get("code").asText()).isEqualTo(code);
            assertThat(answer.headers().firstValue("www-authenticate")).hasValue("Basic realm=\"Nightjar\"");
        }
    }

    @Test
    void keysReloadFromAnUntidyFileAndABrokenOneNamesItsLineButNoSecret() throws IOException {
        try (var server = TestServer.withHttp(directory, "")) {
            Path file = directory.resolve("keys");
            Files.writeString(file, TestServer.untidy("# Schlüssel\nnew : new-secret : viewer"));
            server.reload();
            assertThat(server.http("root").get("clients").status()).isEqualTo(401);
            assertThat(server.http("new").get("clients").status()).isEqualTo(200);
            Files.writeString(file, "a:b\nc:hunter:2\n");
            assertThatThrownBy(() -> new ApiKeys(file))
                    .hasMessageContaining("keys:2")
                    .hasMessageNotContaining("hunter");
        }
    }

    @Test
    void pagesOfOtherSitesAreRefusedEvenWithAKey() throws IOException {
        try (var server = TestServer.withHttp(directory, "")) {
            for (String[] header : new String[][] {{"Origin", "http://localhost:1"}, {"Sec-Fetch-Site", "same-site"}}) {
                assertThat(server.http("root")
                                .send("POST", "/mqtt/messages?topic=t", new byte[1], header)
                                .join()
                                .status())
                        .isEqualTo(403);
            }
        }
    }

    @Test
    void sizeAndNestingAreLimited() throws IOException {
        try (var server = TestServer.withHttp(directory, "packet_bytes = \"1MiB\"\n")) {
            ApiClient http = server.http("writer");
            String message = "{'topic':'t','payload':''}";
            assertThat(http.post("publish", message + " ".repeat((2 << 20) - message.length()))
                            .status())
                    .isEqualTo(202);
            assertThat(http.post("publish", message + " ".repeat((2 << 20) - message.length() + 1))
                            .status())
                    .isEqualTo(413);
            assertThat(http.post("publish/bulk", "[".repeat(16) + "]".repeat(16))
                            .text())
                    .contains("[0] must be a JSON object");
            assertThat(http.post("publish/bulk", "[".repeat(17) + "]".repeat(17))
                            .text())
                    .contains("nesting");
            assertThat(http.post("publish/bulk", "[" + "0,".repeat(100_000) + "0]")
                            .text())
                    .contains("at most 100,000");
            assertThat(http.get("/nothing").status()).isEqualTo(404);
            assertThat(http.get("publish").status()).isEqualTo(405);
        }
    }

    @Test
    void httpsServesARenewedCertificate() throws Exception {
        var authority = new TestAuthority(directory);
        authority.issue("server");
        try (var server = TestServer.withHttp(
                directory, "https_port = 0\ncertificate = \"server.crt\"\nkey = \"server.key\"\n")) {
            URI ready = URI.create("https://127.0.0.1:"
                    + server.running.http().orElseThrow().addresses().get(1).getPort() + "/health/ready");
            Callable<Object> certificate = () -> HttpClient.newBuilder()
                    .sslContext(ClientTls.trusting(directory.resolve("ca.crt")))
                    .build()
                    .send(HttpRequest.newBuilder(ready).build(), HttpResponse.BodyHandlers.discarding())
                    .sslSession()
                    .orElseThrow()
                    .getPeerCertificates()[0];
            Object first = certificate.call();
            authority.issue("server");
            server.reload();
            assertThat(certificate.call()).isNotEqualTo(first);
        }
    }
}
