package dev.nightjar.cli;
import dev.nightjar.server.Server;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.util.Logging;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.Section;
import io.netty.util.NetUtil;
import java.net.URI;
import java.nio.file.Path;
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
        var assembly = new ServerConfig(configuration);
        var signals = new Semaphore(0);
        SighupHandler.onSignal(signals::release);
        var server = new Server(assembly);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server), "nightjar-stop"));
        announce(server, assembly, configuration);
        while (server.failure().isEmpty()) {
            server.reload(signals.tryAcquire(WATCH_MILLIS, TimeUnit.MILLISECONDS));
        }
        throw server.failure().orElseThrow();
    }

    private static void announce(Server server, ServerConfig assembly, Configuration configuration) {
        Nightjar broker = server.broker;
        var lines = new StringBuilder();
        String hint = "";
        for (int i = 0; i < broker.addresses().size(); i++) {
            String protocol = configuration.listeners().get(i).get(Keys.PROTOCOL);
            lines.append("Nightjar is listening on ")
                    .append(NetUtil.toSocketAddressString(broker.addresses().get(i)))
                    .append(" (")
                    .append(protocol)
                    .append(")\n");
            if (hint.isEmpty() && protocol.equals("mqtt")) {
                hint = "Try: mosquitto_sub -h " + broker.uris().get(i).getHost().replaceAll("[\\[\\]]", "") + " -p "
                        + broker.uris().get(i).getPort() + " -t 'demo/#' -v\n";
            }
        }
        for (URI address : server.httpAddresses()) {
            lines.append("The console and the HTTP API are at " + address + ", and their keys are in "
                    + requireNonNull(assembly.http).keyFile.toAbsolutePath() + "\n");
        }
        // A log may be read by others, and a terminal is not.
        if (Boolean.getBoolean("nightjar.terminal")) {
            server.httpAddresses().stream()
                    .findFirst()
                    .ifPresent(address -> server.httpPlan()
                            .auth()
                            .oneTimeCode()
                            .ifPresent(code -> lines.append("Open the console with this link, which works once: "
                                    + address + "/#code=" + code + "\n")));
        }
        Section top = configuration.top();
        System.out.print(lines + "Its state is in "
                + (top.get(Keys.IN_MEMORY) ? "memory" : top.get(Keys.DATA_DIR).toAbsolutePath()) + "\n" + hint);
        System.out.flush();
    }

    private static void stop(Server server) {
        server.close();
        Logging.flush();
        // Being told to stop is how a server ends, so the status is 0 rather than the signal's.
        Runtime.getRuntime().halt(server.failure().isEmpty() ? 0 : 1);
    }
}
