package dev.nightjar.server;

import static dev.nightjar.testing.Packets.property;
import static io.netty.handler.codec.mqtt.MqttMessageType.AUTH;
import static io.netty.handler.codec.mqtt.MqttProperties.AUTHENTICATION_DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.ongres.scram.client.ScramClient;
import com.ongres.scram.common.exception.ScramException;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against an independent SCRAM client. */
class ScramTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a,n=n | pass=word | 0",
                "a,n=n | wrong | 135",
                "nobody | pass=word | 135",
                "plain | pass=word | 135"
            })
    void onlyTheRightPasswordOfAScramUserPasses(String user, String password, int code)
            throws IOException, ScramException {
        byte[] right = "pass=word".getBytes(UTF_8);
        Files.write(
                directory.resolve("passwd"),
                List.of(
                        "a,n=n:" + PasswordHash.create(right, 4096, true).text(),
                        "plain:" + PasswordHash.create(right, 10, false).text()));
        ScramClient scram = ScramClient.builder()
                .advertisedMechanisms(List.of("SCRAM-SHA-256"))
                .username(user)
                .password(password.toCharArray())
                .build();
        try (var server = new TestServer(directory, "password_file = 'passwd'");
                var client = new TestClient(new SocketPipe(server.broker.port()))) {
            client.send(Hello.of("c")
                    .authentication("SCRAM-SHA-256", scram.clientFirstMessage().toString())
                    .build());
            scram.serverFirstMessage(data(client.expect(AUTH)));
            client.send(Packets.auth(
                    0x18, "SCRAM-SHA-256", scram.clientFinalMessage().toString()));

            assertThat(client.expectConnack()).isEqualTo(code);
            if (code == 0) {
                assertThat(scram.serverFinalMessage(data(client.connack())).isError())
                        .isFalse();
                assertThat(server.login(Hello.of("plainly").user(user, password)))
                        .isZero();
            }
        }
    }

    private static String data(MqttMessage packet) {
        return new String((byte[]) property(packet, AUTHENTICATION_DATA), UTF_8);
    }
}
