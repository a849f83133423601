package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.mosquitto.MosquittoImport;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "import-mosquitto",
        description = "Print the TOML for a mosquitto.conf, and list on standard error what is left out.")
final class ImportMosquittoCommand implements Runnable {
    @Parameters(
            paramLabel = "FILE",
            description = "The mosquitto.conf. Run this in the directory that Mosquitto runs in.")
    Path file = Path.of("");

    @Override
    public void run() {
        var imported = new MosquittoImport(file);
        Configuration.parse("the imported TOML", imported.toml());
        System.out.writeBytes(imported.toml().getBytes(UTF_8));
        System.out.flush();
        imported.notes().forEach(System.err::println);
    }
}
