package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.MockHttpService;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpAuthenticatorTest {
    @TempDir
    Path directory;

    private TestServer serve(MockHttpService service, int patienceSeconds) throws IOException {
        return new TestServer(
                directory,
                "auth_url = '" + service.url() + "'\nauth_headers = ['X-Key: k']\nauth_timeout_seconds = "
                        + patienceSeconds);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            204 | '' | 0
            200 | {"result":"allow"} | 0
            200 | {"result":"deny"} | 135
            200 | {"result":"ignore"} | 135
            200 | allow | 135
            200 | '' | 135
            200 | {"result":"allow","acl":7} | 135
            200 | {"result":"allow","expire_at":1} | 134
            302 | {"result":"allow"} | 135
            500 | {"result":"allow"} | 135
            0 | no answer | 135
            """)
    void onlyAClearYesAdmits(int status, String body, int code) throws IOException {
        try (var service = new MockHttpService(
                        request -> status == 0 ? null : new MockHttpService.Response(status, body));
                var server = serve(service, status == 0 ? 1 : 9)) {
            assertThat(server.login(Hello.of("c").user("ann", "x"))).isEqualTo(code);
        }
    }

    @ParameterizedTest
    @CsvSource({"1048576, 0", "1048577, 135"})
    void anAnswerMayHaveOneMebibyte(int bytes, int code) throws IOException {
        String allow = "{\"result\":\"allow\"}";
        try (var service = new MockHttpService(request ->
                        new MockHttpService.Response(200, allow + " ".repeat(bytes - allow.length())));
                var server = serve(service, 9)) {
            assertThat(server.login(Hello.of("c").user("ann", "x"))).isEqualTo(code);
        }
    }

    @Test
    void theServiceGetsTheLoginAsJsonAndMayAnswerWithRules() throws IOException {
        var requests = new CopyOnWriteArrayList<String>();
        try (var service = new MockHttpService(request -> {
                    requests.add(request);
                    return new MockHttpService.Response(
                            200,
                            "{\"result\":\"allow\",\"acl\":[{\"permission\":\"allow\",\"action\":\"publish\",\"topic\":\"a\"}]}");
                });
                var server = serve(service, 9);
                var client = server.client(Hello.of("c").user("a\",\"x", "p"))) {
            assertThat(requests)
                    .singleElement()
                    .asString()
                    .startsWith(
                            "k {\"clientid\":\"c\",\"username\":\"a\\\",\\\"x\",\"password\":\"p\",\"peerhost\":\"127.0.0.1\"");
            assertThat(List.of(client.publish("a", "", 1), client.publish("b", "", 1)))
                    .containsExactly(0x10, 0x87);
        }
    }
}
