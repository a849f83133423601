package dev.nightjar.cli;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.server.Server;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.util.Logging;
import io.netty.util.NetUtil;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs the broker until the process is told to stop. */
@Command(
        name = "serve",
        description = "Run the broker.",
        sortOptions = false,
        abbreviateSynopsis = true,
        modelTransformer = SettingFlags.class)
final class ServeCommand implements Callable<Integer> {
    private static final long WATCH_MILLIS = 500;

    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A TOML file. Environment variables and flags override it.")
    @Nullable
    Path file;

    @Spec
    @Nullable
    CommandSpec command;

    @Override
    public Integer call() throws InterruptedException {
        Configuration configuration =
                Configuration.load(file, System.getenv(), SettingFlags.given(requireNonNull(command)));
        var config = ServerConfig.read(configuration);
        var signals = new Semaphore(0);
        SighupHandler.onSignal(signals::release);
        var server = new Server(config);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server), "nightjar-stop"));
        announce(server, configuration);
        while (server.failure().isEmpty()) {
            server.reload(signals.tryAcquire(WATCH_MILLIS, TimeUnit.MILLISECONDS));
        }
        throw server.failure().orElseThrow();
    }

    private static void announce(Server server, Configuration configuration) {
        Nightjar broker = server.broker();
        var lines = new StringBuilder();
        String hint = "";
        for (int i = 0; i < broker.addresses().size(); i++) {
            String protocol = configuration.endpoints().get(i).protocol();
            String address = NetUtil.toSocketAddressString(broker.addresses().get(i));
            lines.append("Nightjar is listening on " + address + " (" + protocol + ")\n");
            if (hint.isEmpty() && protocol.equals("mqtt")) {
                hint = "Try: mosquitto_sub -h " + broker.uris().get(i).getHost().replaceAll("[\\[\\]]", "") + " -p "
                        + broker.uris().get(i).getPort() + " -t 'demo/#' -v\n";
            }
        }
        for (URI address : server.http().map(http -> http.addresses()).orElse(List.of())) {
            Path keys = configuration.apiKeysFile().toAbsolutePath();
            lines.append("The console and the HTTP API are at " + address + ", and their keys are in " + keys + "\n");
        }
        // The link is a credential, so it is shown only on a terminal and never written to a log.
        if (Boolean.getBoolean("nightjar.terminal")) {
            server.http()
                    .flatMap(http -> http.oneTimeLink())
                    .ifPresent(
                            link -> lines.append("Open the console with this link, which works once: " + link + "\n"));
        }
        Optional<String> store =
                configuration.storeDirectory().map(path -> path.toAbsolutePath().toString());
        System.out.print(lines + "Its state is in " + store.orElse("memory") + "\n" + hint);
        System.out.flush();
    }

    private static void stop(Server server) {
        server.close();
        Logging.flush();
        // A signal is the normal way to stop a server, so the exit status is 0, not 128 plus the signal's number.
        Runtime.getRuntime().halt(server.failure().isEmpty() ? 0 : 1);
    }
}
