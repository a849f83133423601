package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Eventually;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Lints and renders the chart, and starts a process for each pod from what was rendered. Each pod's mounts become
 * directories, and its wildcard address becomes a loopback address of its own, to which its name resolves.
 */
@EnabledOnOs(OS.LINUX)
class HelmChartTest {
    private static final String CHART =
            Path.of("../dist/helm/nightjar").toAbsolutePath().toString();

    @TempDir
    Path directory;

    private final List<ChildProcess> pods = new ArrayList<>();

    @AfterEach
    void stop() {
        pods.forEach(ChildProcess::close);
    }

    private String helm(int status, String arguments) throws Exception {
        String[] command = Stream.concat(Stream.of(("helm " + arguments).split(" ")), Stream.of(CHART))
                .toArray(String[]::new);
        try (ChildProcess helm = ChildProcess.tool(directory, command)) {
            String output = String.join("\n", helm.output());
            assertThat(helm.status()).as("%s%s", output, helm.errors()).isEqualTo(status);
            return status == 0 ? output : helm.errors().toString();
        }
    }

    /** Returns the objects by their kinds and names. */
    private Map<String, JsonNode> render(String values) throws Exception {
        helm(0, "lint --strict --set " + values);
        List<JsonNode> objects = new YAMLMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(helm(0, "template mqtt --namespace plant --set " + values))
                .readAll();
        return objects.stream()
                .collect(Collectors.toMap(
                        object -> object.get("kind").asText() + " "
                                + object.at("/metadata/name").asText(),
                        object -> object));
    }

    @Test
    void valuesThatCannotWorkAreRefused() throws Exception {
        assertThat(helm(1, "template mqtt")).contains("set auth.secret");
        assertThat(helm(1, "template mqtt --set auth.secret=users,replicas=2")).contains("replicas");
    }

    @Test
    void aSingleNodeHasNothingOfACluster() throws Exception {
        Map<String, JsonNode> objects = render("replicas=1,auth.allowAnonymous=true,tlsSecret=site");
        assertThat(objects.keySet()).noneMatch(name -> name.matches(".*(peer-certificates|Budget|Monitor).*"));
        assertThat(objects.get("StatefulSet mqtt-nightjar").toString())
                .contains("NIGHTJAR_TLS_PORT")
                .doesNotContain("NIGHTJAR_PEERS", "NIGHTJAR_PORT");
    }

    @Test
    void threePodsFormAClusterFromTheRenderedObjects() throws Exception {
        Map<String, JsonNode> objects =
                new HashMap<>(render("auth.secret=users,serviceMonitor.enabled=true,config=snapshot_bytes=1000000"));
        JsonNode set = objects.get("StatefulSet mqtt-nightjar").get("spec");
        JsonNode peers = objects.get("Service " + set.get("serviceName").asText());
        assertThat(set.get("podManagementPolicy").asText()).isEqualTo("Parallel");
        assertThat(peers.at("/spec/publishNotReadyAddresses").asBoolean()).isTrue();
        assertThat(objects.get("PodDisruptionBudget mqtt-nightjar")
                        .at("/spec/maxUnavailable")
                        .asInt())
                .isOne();

        try (ChildProcess passwd = NightjarCommand.start(directory, "passwd", "passwd", "alice")) {
            passwd.process.outputWriter().append("secret\n").close();
            assertThat(passwd.status()).isZero();
        }
        objects.put(
                "Secret users",
                ApiClient.JSON.valueToTree(
                        Map.of("stringData", Map.of("passwd", Files.readString(directory.resolve("passwd"))))));
        List<String> addresses = List.of("127.0.2.1", "127.0.2.2", "127.0.2.3");
        Files.write(
                directory.resolve("hosts"),
                IntStream.range(0, 3)
                        .mapToObj(i -> "%s mqtt-nightjar-%d.%s.plant.svc.cluster.local"
                                .formatted(
                                        addresses.get(i),
                                        i,
                                        set.get("serviceName").asText()))
                        .toList());
        JsonNode pod = set.at("/template/spec");
        for (int i = 0; i < set.get("replicas").asInt(); i++) {
            start("mqtt-nightjar-" + i, addresses.get(i), pod, objects);
        }

        JsonNode credentials =
                objects.get("ServiceMonitor mqtt-nightjar").at("/spec/endpoints/0/authorization/credentials");
        String token = filesOf(objects.get("Secret " + credentials.get("name").asText()))
                .get(credentials.get("key").asText());
        for (String address : addresses) {
            var http = new ApiClient(URI.create("http://" + address + ":18083"), "Bearer " + token);
            for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
                String path = pod.at("/containers/0/" + probe + "/httpGet/path").asText();
                Eventually.holds(() -> assertThat(http.get(path).status()).isEqualTo(200));
            }
            assertThat(http.get("/metrics").text()).contains("nightjar_node_up");
        }
        String login = " -u alice -P secret -q 1 -t kept --url mqtt://";
        NightjarCommand.run(0, directory, ("pub -r -m replicated" + login + addresses.getFirst()).split(" "));
        assertThat(NightjarCommand.run(0, directory, ("sub -C 1" + login + addresses.getLast()).split(" ")))
                .anyMatch(line -> line.contains("replicated"));
    }

    private void start(String name, String address, JsonNode pod, Map<String, JsonNode> objects) throws IOException {
        JsonNode container = pod.at("/containers/0");
        Path root = directory.resolve(name);
        for (JsonNode mount : container.get("volumeMounts")) {
            Path target = Files.createDirectories(
                    Path.of(root + mount.get("mountPath").asText()));
            for (JsonNode volume : pod.get("volumes")) {
                if (volume.get("name").equals(mount.get("name")) && volume.has("secret")) {
                    JsonNode secret = objects.get(
                            "Secret " + volume.at("/secret/secretName").asText());
                    for (Map.Entry<String, String> file : filesOf(secret).entrySet()) {
                        Files.writeString(target.resolve(file.getKey()), file.getValue());
                    }
                }
            }
        }
        UnaryOperator<String> local = text -> text.startsWith("/") ? root + text : text.replace("0.0.0.0", address);
        var environment = new ArrayList<>(List.of("env"));
        var arguments = new ArrayList<>(
                List.of("-Djdk.net.hosts.file=" + directory.resolve("hosts"), "-Djava.io.tmpdir=" + root + "/tmp"));
        for (JsonNode variable : container.get("env")) {
            boolean isPodName =
                    variable.at("/valueFrom/fieldRef/fieldPath").asText().equals("metadata.name");
            String value = isPodName ? name : local.apply(variable.get("value").asText());
            if (variable.get("name").asText().equals("JAVA_OPTS")) {
                arguments.addAll(List.of(value.split(" ")));
            } else {
                environment.add(variable.get("name").asText() + "=" + value);
            }
        }
        container.get("args").forEach(argument -> arguments.add(local.apply(argument.asText())));
        pods.add(NightjarCommand.startThrough(environment, root, arguments.toArray(String[]::new)));
    }

    private static Map<String, String> filesOf(JsonNode secret) {
        var files = new HashMap<String, String>();
        secret.path("stringData")
                .properties()
                .forEach(file -> files.put(file.getKey(), file.getValue().asText()));
        secret.path("data")
                .properties()
                .forEach(file -> files.put(
                        file.getKey(),
                        new String(Base64.getDecoder().decode(file.getValue().asText()), UTF_8)));
        return files;
    }
}
