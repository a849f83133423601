package dev.nightjar.cli;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.ServerConfig;
import java.nio.file.Path;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "check", description = "Check a configuration file and every file that it names.")
final class CheckCommand implements Runnable {
    @Parameters(paramLabel = "FILE", description = "The TOML file.")
    Path file = Path.of("");

    @Override
    public void run() {
        Configuration configuration = Configuration.load(file, System.getenv(), Map.of());
        ServerConfig.read(configuration);
        System.out.println(file + " is valid");
        for (Configuration.Endpoint listener : configuration.endpoints()) {
            System.out.println("  " + listener.protocol() + " on " + listener.host() + " port " + listener.port());
        }
    }
}
