package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import java.io.IOException;
import java.net.Socket;
import java.util.HexFormat;

/** Does briefly what a server does, so that the launcher can archive the classes that this loads. */
public final class TrialRun {
    private TrialRun() {}

    public static void main(String[] args) throws IOException {
        Main.commandLine().parseArgs("serve", "--port", "0", "--data-dir", args[0]);
        try (Nightjar broker = Nightjar.builder().port(0).inMemory().start();
                var socket = new Socket(broker.address().getAddress(), broker.port())) {
            broker.subscribe("trial/#", message -> {});
            broker.publish(Message.to("trial/run").payload("x").retain(true).build())
                    .join();
            socket.getOutputStream().write(HexFormat.of().parseHex("100d00044d5154540402003c000178"));
            socket.getInputStream().readNBytes(4);
        }
    }
}
