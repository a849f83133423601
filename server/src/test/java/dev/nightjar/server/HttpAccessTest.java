package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Need;
import dev.nightjar.server.http.Operation;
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
    Path folder;

    @Test
    void theDocumentNamesExactlyTheOperationsAndEachRefusesWhomItSays() throws IOException {
        try (var served = Served.withHttp(folder, "")) {
            var documented = new ArrayList<String>();
            Http.DOCUMENT
                    .get("paths")
                    .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> documented.add(
                            method + " " + path + " " + operation.get("x-needs").asText())));
            List<Operation> operations = served.server.httpPlan().operations().stream()
                    .filter(operation -> !operation.path().matches("/|/console/.*"))
                    .toList();
            assertThat(operations)
                    .map(operation -> operation.method().name().toLowerCase(Locale.ROOT) + " "
                            + operation.path().replaceAll(":(\\w+)", "{$1}") + " "
                            + operation.need().name().toLowerCase(Locale.ROOT))
                    .containsExactlyInAnyOrderElementsOf(documented);
            assertThat(served.http("reader").get("openapi.json").json()).isEqualTo(Http.DOCUMENT);

            for (Operation operation : operations) {
                Function<Http, Integer> status =
                        http -> http.send(operation.method().name(), operation.path(), new byte[0])
                                .join()
                                .status();
                Need need = operation.need();
                boolean open = need == Need.NOTHING;
                assertThat(status.apply(new Http(served.httpAddress(), null)) == 401)
                        .as("%s", operation)
                        .isEqualTo(!open);
                assertThat(status.apply(served.http("reader")) == 403)
                        .isEqualTo(need == Need.PUBLISH || need == Need.ADMINISTER);
                assertThat(status.apply(served.http("writer")) == 403)
                        .isEqualTo(need == Need.VIEW || need == Need.ADMINISTER);
                assertThat(status.apply(served.http("root"))).isNotIn(401, 403, 500);
            }
        }
    }

    @Test
    void theFirstStartWritesAPrivateAdministratorKeyAndLaterOnesKeepIt() throws IOException {
        String toml = "http_port = 0\ndata_dir = \"data\"\n";
        new Served(folder, toml).close();
        Path file = folder.resolve("data/api-keys");
        String line = Files.readString(file).strip();
        assertThat(line).matches("admin:[0-9a-f]{40}:administrator");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        try (var served = new Served(folder, toml)) {
            String pair = line.substring(0, line.lastIndexOf(':'));
            for (String header : List.of(Http.basic(pair), "Bearer " + pair, "bearer " + pair.substring(6))) {
                assertThat(new Http(served.httpAddress(), header).get("clients").status())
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
        try (var served = Served.withHttp(folder, "")) {
            Http.Answer answer = new Http(served.httpAddress(), header).get("clients");
            assertThat(answer.status()).isEqualTo(401);
            assertThat(answer.json().get("code").asText()).isEqualTo(code);
            assertThat(answer.headers().firstValue("www-authenticate")).hasValue("Basic realm=\"Nightjar\"");
        }
    }

    @Test
    void keysReloadFromAnUntidyFileAndABrokenOneNamesItsLineButNoSecret() throws IOException {
        try (var served = Served.withHttp(folder, "")) {
            Path file = folder.resolve("keys");
            Files.writeString(file, Served.untidy("# Schlüssel\nnew : new-secret : viewer"));
            served.reload();
            assertThat(served.http("root").get("clients").status()).isEqualTo(401);
            assertThat(served.http("new").get("clients").status()).isEqualTo(200);
            Files.writeString(file, "a:b\nc:hunter:2\n");
            assertThatThrownBy(() -> new ApiKeys(file))
                    .hasMessageContaining("keys:2")
                    .hasMessageNotContaining("hunter");
        }
    }

    @Test
    void pagesOfOtherSitesAreRefusedEvenWithAKey() throws IOException {
        try (var served = Served.withHttp(folder, "")) {
            for (String[] header : new String[][] {{"Origin", "http://localhost:1"}, {"Sec-Fetch-Site", "same-site"}}) {
                assertThat(served.http("root")
                                .send("POST", "/mqtt/messages?topic=t", new byte[1], header)
                                .join()
                                .status())
                        .isEqualTo(403);
            }
        }
    }

    @Test
    void sizeAndNestingAreLimited() throws IOException {
        try (var served = Served.withHttp(folder, "packet_bytes = \"1MiB\"\n")) {
            Http http = served.http("writer");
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
        var authority = new Authority(folder);
        authority.issue("server");
        try (var served =
                Served.withHttp(folder, "https_port = 0\ncertificate = \"server.crt\"\nkey = \"server.key\"\n")) {
            URI ready = URI.create(
                    "https://127.0.0.1:" + served.server.httpAddresses().get(1).getPort() + "/health/ready");
            Callable<Object> certificate = () -> HttpClient.newBuilder()
                    .sslContext(ClientTls.trusting(folder.resolve("ca.crt")))
                    .build()
                    .send(HttpRequest.newBuilder(ready).build(), HttpResponse.BodyHandlers.discarding())
                    .sslSession()
                    .orElseThrow()
                    .getPeerCertificates()[0];
            Object first = certificate.call();
            authority.issue("server");
            served.reload();
            assertThat(certificate.call()).isNotEqualTo(first);
        }
    }
}
