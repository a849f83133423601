package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.util.JSONObjectUtils;
import dev.nightjar.Nightjar;
import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.api.Events;
import dev.nightjar.api.Message;
import dev.nightjar.cli.client.BrokerFlags;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Cable;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ClientCommandsTest {
    private final Semaphore subscriptions = new Semaphore(0);
    private final Nightjar broker = Nightjar.builder()
            .port(0)
            .inMemory()
            .policy(client -> Rules.builder()
                    .deny(Action.ALL, "forbidden")
                    .allowEverywhere(Action.ALL)
                    .build())
            .events(new Events() {
                @Override
                public void subscribed(Client client, String filter, int qos) {
                    subscriptions.release();
                }
            })
            .start();

    @TempDir
    Path directory;

    @AfterEach
    void stop() {
        broker.close();
    }

    private ChildProcess run(String line) throws IOException {
        return NightjarCommand.start(
                directory, line.replaceFirst(" ", " -p " + broker.port() + " ").split(" ", -1));
    }

    private void succeeds(String line, byte[] input) throws Exception {
        try (var command = run(line)) {
            try (OutputStream in = command.process.getOutputStream()) {
                in.write(input);
            }
            assertThat(command.status()).as("%s", command.errors()).isZero();
        }
    }

    @Test
    void everyPropertyReachesJsonLines() throws Exception {
        try (var sub = run("sub -t t -q 2 -C 1 --json --subscription-id 7 --retain-as-published")) {
            subscriptions.acquire();
            succeeds(
                    "pub -t t -q 2 -r -s --content-type c -e r --user-property k=1=2 -D publish user-property k 3 -D publish correlation-data d",
                    new byte[] {0, -1});
            assertThat(sub.output()).containsExactly("""
                    {"topic":"t","payload_base64":"AP8=","qos":2,"retain":true,"content_type":"c","response_topic":"r",\
                    "correlation_data":"d","user_properties":[["k","3"],["k","1=2"]],"subscription_ids":[7]}""");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "mqttv311", "31"})
    void aKeptSessionIsReadInPartsWithoutLoss(String version) throws Exception {
        String sub = "sub -t t -q 1 -c -i reader -v -V " + version;
        TestClient.connect(broker.port(), Hello.durable("reader"))
                .subscribe("t", 1)
                .disconnect();
        succeeds("pub -t t -q 1 -l -V " + version, "\none\r\nthree\nfour".getBytes(UTF_8));
        try (var one = run(sub + " -C 2")) {
            assertThat(one.output()).containsExactly("t ", "t one");
        }
        try (var other = run(sub + " -C 2")) {
            assertThat(other.output()).containsExactly("t three", "t four");
        }
    }

    @Test
    void aValueMayLookLikeAFlagAndASubscriberReconnects() throws Exception {
        try (var cable = new Cable()) {
            cable.leadTo(broker.port());
            try (var sub = NightjarCommand.start(directory, "sub", "-p", "" + cable.port(), "-t", "t", "-C", "2")) {
                subscriptions.acquire();
                succeeds("pub -t t -m -r -u ann -P -secret", new byte[0]);
                assertThat(sub.line()).isEqualTo("-r");
                cable.cut();
                cable.leadTo(broker.port());
                subscriptions.acquire();
                succeeds("pub -t t -m --help", new byte[0]);
                assertThat(sub.output()).containsExactly("--help");
                assertThat(sub.status()).isZero();
            }
        }
    }

    @Test
    void port8883MeansTls() {
        assertThat(CommandLine.populateCommand(new BrokerFlags(), "-p", "8883").remote())
                .hasToString("mqtts://localhost:8883");
    }

    @Test
    void aRequestOverMqtt311TakesTheNextMatchingMessageOnItsReplyTopic() throws Exception {
        broker.publish(Packets.retained("stat", "{\"id\":7,\"old\":1}", 1)).join();
        broker.subscribe(
                "cmd",
                request -> Stream.of("{\"id\":6}", "{\"id\":7}")
                        .map(reply -> Packets.message("stat", reply, 0))
                        .forEach(reply -> broker.publish(reply).join()));
        try (var request = run("request -V 311 -t cmd -m {\"id\":7} --reply-topic stat --match-field id")) {
            assertThat(request.output()).containsExactly("{\"id\":7}");
        }
    }

    @Test
    void aCommandAnswersARequest() throws Exception {
        try (var respond = run("respond -t ask -C 1 -- tr a-z A-Z")) {
            subscriptions.acquire();
            try (var request = run("request -t ask -m quiet")) {
                assertThat(request.output()).containsExactly("QUIET");
            }
            assertThat(respond.status()).isZero();
        }
    }

    @Test
    void aReplyWithOtherCorrelationDataIsPassedOver() throws Exception {
        broker.subscribe(
                "ask",
                request -> Stream.of(
                                "wrong".getBytes(UTF_8),
                                request.correlationData().orElseThrow())
                        .forEach(data -> broker.publish(
                                        Message.to(request.responseTopic().orElseThrow())
                                                .correlationData(data)
                                                .payload(data)
                                                .build())
                                .join()));
        try (var request = run("request -t ask -n --correlation-data mine")) {
            assertThat(request.output()).containsExactly("mine");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pub -t forbidden -q 1 -n | 1 | not authorized (0x87)
            sub -t forbidden | 1 | not authorized (0x87)
            pub -t t -n -i $bridge/x -V 311 | 1 | client identifier not valid (0x85)
            request -t nobody -n -q 1 -W 3 | 27 | nobody subscribes
            pub -t a/# -n | 2 | wildcard
            pub -t t -n -k hunter2 | 2 | --keepalive
            pub -t t -n -u ann -P my hunter2 | 2 | belongs to no flag
            pub -t t -n -u ann -P my --hunter2 | 2 | belongs to no flag
            pub -t t -n -Zhunter2 | 2 | "-Z"
            pub -t t -n --utf8=hunter2 | 2 | --utf8
            pub -t t -n -V 311 --expiry 1 | 2 | properties need MQTT 5
            pub -t t -n -D publish receive-maximum 1 | 2 | cannot carry
            """)
    void aFailureIsOneLineThatNamesItsCause(String line, int status, String words) throws Exception {
        try (var command = run(line)) {
            assertThat(command.status()).isEqualTo(status);
            assertThat(command.errors())
                    .singleElement()
                    .asString()
                    .contains(words)
                    .doesNotContain("hunter2");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--shape all --subscribers 3 -q 2 --properties --persistent",
                "--shape shared -q 1 --rate 2000 --topics 9 --filters 9 --churn 9"
            })
    void theBenchmarkAccountsForEveryMessage(String load) throws Exception {
        try (var bench = run("bench --json --warmup 0 --seconds 1 --publishers 2 " + load)) {
            Map<String, Object> result = JSONObjectUtils.parse(bench.line());
            assertThat(JSONObjectUtils.getLong(result, "delivered"))
                    .isPositive()
                    .isEqualTo(JSONObjectUtils.getLong(result, "sent") * (load.contains("all") ? 3 : 1));
            assertThat(bench.status()).isZero();
        }
    }

    @Test
    void theBenchmarkFailsOnLoss() throws Exception {
        try (var elsewhere = Nightjar.builder().port(0).inMemory().start();
                var bench = run("bench --json --warmup 0 --seconds 1 --window 7 --subscriber-url " + elsewhere.uri())) {
            assertThat(JSONObjectUtils.parse(bench.line())).containsEntry("lost", 7L);
            assertThat(bench.status()).isOne();
        }
    }
}
