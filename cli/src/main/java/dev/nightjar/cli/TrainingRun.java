package dev.nightjar.cli;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import dev.nightjar.server.Server;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.config.ServerConfig;
import dev.nightjar.server.config.Setting;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import org.rocksdb.util.Environment;
import org.slf4j.LoggerFactory;

/**
 * Prepares the launcher's build directory for a fast start. It unpacks RocksDB's native library and briefly runs a
 * server, so that the JVM can archive the loaded classes. HTTP is left out: its classes would cost every broker 5 MB.
 */
public final class TrainingRun {
    private TrainingRun() {}

    public static void main(String[] args) throws IOException {
        Main.commandLine("serve").parseArgs("serve", "--port", "0");
        SighupHandler.onSignal(() -> {});
        Path build = Path.of(args[0]);
        String library = Environment.getJniLibraryFileName("rocksdb");
        try (InputStream packed = requireNonNull(TrainingRun.class.getResourceAsStream("/" + library), library)) {
            Files.copy(packed, build.resolve(library));
        }
        Map<Setting<?>, String> flags =
                Map.of(Keys.PORT, "0", Keys.DATA_DIR, build.resolve("training").toString());

        try (var server = new Server(ServerConfig.read(Configuration.load(null, Map.of(), flags)));
                var socket = new Socket(
                        server.broker().address().getAddress(), server.broker().port())) {
            Nightjar broker = server.broker();
            Main.commandLine("pub")
                    .execute("pub", "-p", Integer.toString(broker.port()), "-t", "training", "-m", "x", "-q", "1");
            broker.subscribe("training/#", message -> {});
            broker.publish(Message.to("training/run").payload("x").retain(true).build())
                    .join();
            socket.getOutputStream().write(HexFormat.of().parseHex("100d00044d5154540402003c000178"));
            socket.getInputStream().readNBytes(4);
            LoggerFactory.getLogger(TrainingRun.class).info("The training run has ended");
        }
    }
}
