package dev.nightjar.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.mosquitto.Import;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "import-mosquitto",
        description = "Print the TOML for a mosquitto.conf, and list on standard error what is left out.")
final class ImportMosquitto implements Runnable {
    @Parameters(paramLabel = "FILE", description = "The mosquitto.conf. Run this in the folder that Mosquitto runs in.")
    Path file = Path.of("");

    @Override
    public void run() {
        var imported = new Import(file);
        Configuration.parse("the imported TOML", imported.toml());
        System.out.writeBytes(imported.toml().getBytes(UTF_8));
        System.out.flush();
        imported.notes().forEach(System.err::println);
    }
}
